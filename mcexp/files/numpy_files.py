"""NumPy's .npy and .npz files. Nothing is pickled, so none can run code."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.files.opening import reading

NUMPY_SUFFIXES = (".npy", ".npz")
MAX_STORED_GB = 32
MAX_INPUT_GB = 2


def read_arrays(path: Path, most_gb: int = MAX_STORED_GB) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz file by name, or that of an .npy file under the name ""."""
    if path.suffix.lower() == ".npy":
        _check_size(path, path.stat().st_size, most_gb)
        with path.open("rb") as file:
            return {"": np.lib.format.read_array(file, allow_pickle=False)}
    with zipfile.ZipFile(path) as archive:
        return {name: read() for name, read in readers(archive, path, most_gb).items()}


def readers(archive: zipfile.ZipFile, path: Path | str, most_gb: int) -> dict[str, Callable[[], NDArray[Any]]]:
    """For each array of an .npz file, a function that reads it."""

    def read(name: str) -> NDArray[Any]:
        return np.lib.format.read_array(archive.open(name), allow_pickle=False)

    _check_size(path, sum(member.file_size for member in archive.infolist()), most_gb)
    return {name.removesuffix(".npy"): partial(read, name) for name in archive.namelist()}


def _check_size(path: Path | str, size: int, most_gb: int) -> None:
    if size > most_gb * 2**30:
        raise McexpError(f"{path} unpacks to over the limit of {most_gb} GB; use smaller or sparse arrays")


def input_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """`read_arrays` for a file that the user made, and so can mend."""
    with unpacking(path):
        return read_arrays(path, MAX_INPUT_GB)


@contextmanager
def unpacking(path: Path | str) -> Iterator[None]:
    with reading(path):
        try:
            yield
        except McexpError:
            raise
        except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
            raise McexpError(
                f"{path} is damaged or holds pickled objects; save plain arrays, making sparse matrices dense"
            ) from None


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any] | None], compress: bool = True) -> None:
    """`np.savez_compressed`, but at the fastest level of compression."""
    with zipfile.ZipFile(
        path, "w", zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED, compresslevel=1
    ) as archive:
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def array_bytes(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()
