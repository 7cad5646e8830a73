"""Point at the user's line when their code fails."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.files.places import is_library, is_mcexp


@contextmanager
def blamed(doing: str) -> Iterator[None]:
    """Turn an error in the user's code into one line that points at it."""
    try:
        yield
    except McexpError:
        raise
    except SyntaxError as error:
        raise McexpError(f"{error.filename}, line {error.lineno}: {error.msg}; correct that line") from error
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if _is_theirs(f.filename)]
        if not frames:
            raise
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise McexpError(f"{frames[-1].filename}, line {frames[-1].lineno}: {cause} (while {doing})") from error


def _is_theirs(file: str) -> bool:
    return Path(file).is_file() and not (is_mcexp(file) or is_library(file))
