"""A file's bytes and text, within a limit on its size."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from mcexp.errors import McexpError

SHEET_FORMATS = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".xlsx": "workbook",
    ".parquet": "parquet",
    ".jsonl": "json",
    ".json": "json",
}
MAX_BYTES = 4 * 10**9
MAX_TEXT_BYTES = 20 * 10**6


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Report a failure to read or decode `path` in one line."""
    try:
        yield
    except OSError as error:
        raise McexpError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise McexpError(f"{path} is not UTF-8 text; save it as UTF-8 (in Excel: CSV UTF-8)") from None


def known_suffix(path: str | Path, suffixes: Collection[str]) -> str:
    """The suffix in lower case. It alone tells the format."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise McexpError(f"cannot tell the format of {path}; end its name in one of {', '.join(suffixes)}")
    return suffix


def read_bytes(path: str | Path) -> bytes:
    file = Path(path).expanduser()
    with reading(path):
        if file.stat().st_size > MAX_BYTES:
            raise McexpError(f"{path} is larger than the limit of {MAX_BYTES // 10**9} GB; split it")
        return file.read_bytes()


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise McexpError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB; use CSV or NumPy")
    return path.read_text(encoding="utf-8-sig")
