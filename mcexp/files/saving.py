"""Writing files so that they stay inside their folder, and a crash leaves all or nothing."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath

from mcexp.errors import McexpError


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
