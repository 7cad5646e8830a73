"""The pieces of a one-line message about a file: where the fault lies, and the user's own words."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mcexp.errors import McexpError


@contextmanager
def about(place: object) -> Iterator[None]:
    """Say in which file, or where in it, the errors raised inside lie."""
    try:
        yield
    except McexpError as error:
        raise McexpError(f"{place}: {error}") from None


def quoted(text: str) -> str:
    """The user's text, fit for a one-line message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def listed(names: Iterable[str], most: int = 12) -> str:
    shown = [quoted(name) for name in names if name]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
