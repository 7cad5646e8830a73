"""Writing files so that a crash leaves all or nothing, and reading files that someone else wrote."""

import errno
import io
import os
import shutil
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray

from mcexp.errors import McexpError

MAX_ARCHIVE_BYTES = 32 * 2**30  # unpacked


def inside(folder: Path, name: str) -> Path:
    """The file `name` of `folder`, refused if the name or a link leads elsewhere."""
    path = folder / name
    parsed = PureWindowsPath(name)  # splits at both kinds of slash
    if parsed.anchor or ".." in parsed.parts or not path.resolve().is_relative_to(folder.resolve()):
        raise McexpError(f"{name!r} leads outside {folder}: ask its author for a fresh export")
    return path


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        path = inside(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A temporary name for a file or folder, which becomes `target` if the block succeeds."""
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield draft
        draft.replace(target)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        elif draft.exists():
            draft.unlink()


@contextmanager
def writing(place: Path) -> Iterator[None]:
    """Report a failure to write under `place` in one line."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        mend = "free some disk space" if full else "choose a folder that can be written"
        cause = os.strerror(error.errno) if error.errno else error
        raise McexpError(f"cannot write to {place} ({cause}): {mend} and run the command again") from None


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any] | None]) -> None:
    """`np.savez_compressed`, but at the fastest level of compression."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, array, allow_pickle=False)


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_ARCHIVE_BYTES:
            raise ValueError(f"{path.name} unpacks to more than {MAX_ARCHIVE_BYTES >> 30} GB")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def array_bytes(array: NDArray[Any]) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def yaml_bytes(data: Any) -> bytes:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, encoding="utf-8")


def read_yaml(path: Path) -> Any:
    """Plain data: `${...}` stays text, and aliases, with which a few lines can fill memory, are refused."""
    text = path.read_bytes()
    if b"*" in text and any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
        raise ValueError(f"{path.name} holds YAML aliases")
    return yaml.safe_load(text)
