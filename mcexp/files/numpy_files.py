"""NumPy's .npy and .npz files. Nothing is pickled, so none can run code."""

import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.files.opening import reading

NUMPY_SUFFIXES = (".npy", ".npz")
MAX_STORED_GB = 32
MAX_INPUT_GB = 2


def read_arrays(path: Path, most_gb: int = MAX_STORED_GB, content: BinaryIO | None = None) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz file by name, or that of an .npy file under the name "".

    `content` is the .npz file's, if that has been read already.
    """
    too_large = McexpError(f"{path} unpacks to over the limit of {most_gb} GB; use smaller or sparse arrays")
    if path.suffix.lower() == ".npy":
        if path.stat().st_size > most_gb * 2**30:
            raise too_large
        with path.open("rb") as file:
            return {"": np.lib.format.read_array(file, allow_pickle=False)}
    with zipfile.ZipFile(content or path) as archive:
        if sum(member.file_size for member in archive.infolist()) > most_gb * 2**30:
            raise too_large
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def input_arrays(path: Path, content: BinaryIO | None = None) -> dict[str, NDArray[Any]]:
    """`read_arrays` for a file that the user made, and so can mend."""
    with reading(path):
        try:
            return read_arrays(path, MAX_INPUT_GB, content)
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
