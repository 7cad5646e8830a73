"""Mathematics in names. Only a `$...$` that the user gave in `rename` is typeset; any other dollar stays text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

from mcexp.errors import McexpError

_FORMULA, _COMMAND = re.compile(r"\$[^$]+\$"), re.compile(r"\\[A-Za-z]+")
_formulas: ContextVar[frozenset[str]] = ContextVar("formulas", default=frozenset())


@contextmanager
def formulas_of(names: Iterable[str]) -> Iterator[None]:
    names = list(names)
    for name in (name for name in names if re.search(r"\$.*\\[A-Za-z]", _FORMULA.sub("", name))):
        raise McexpError(f"the formula in {name!r} has no end; close it with a dollar sign")
    token = _formulas.set(frozenset(_checked(formula) for name in names for formula in _FORMULA.findall(name)))
    try:
        yield
    finally:
        _formulas.reset(token)


def _checked(formula: str) -> str:
    """Matplotlib knows only symbols, so what it accepts can make LaTeX do nothing else."""
    commands = [name for name in _COMMAND.findall(formula) if name not in (r"\left", r"\right", r"\middle")]
    if "^^" in formula or None in [_glyphs(formula), *(_glyphs(f"${name}{{1}}{{1}}$") for name in commands)]:
        raise McexpError(f"{formula} is not mathematics that Matplotlib can set; mend it, or drop the dollar signs")
    return formula


@cache
def _glyphs(formula: str) -> str | None:
    try:
        return "".join(chr(glyph[2]) for glyph in MathTextParser("path").parse(formula).glyphs)
    except ValueError:
        return None


def pieces(text: str) -> list[str]:
    """Text and formulas in turn, beginning with text."""
    known = sorted(_formulas.get(), key=len, reverse=True)
    return re.split(f"({'|'.join(map(re.escape, known))})", text) if known else [text]


def plain(text: str) -> str:
    """For a page that runs no script: symbols become letters, and the rest stays as it was typed."""

    def symbol(command: re.Match[str]) -> str:
        glyphs = _glyphs(f"${command[0]}$")
        return glyphs if glyphs and glyphs.isprintable() else command[0]

    return "".join(_COMMAND.sub(symbol, piece[1:-1]) if n % 2 else piece for n, piece in enumerate(pieces(text)))


def letters(text: str) -> int:
    """About how many it takes up, once set."""
    return sum(len(_glyphs(piece) or piece) + 1 if n % 2 else len(piece) for n, piece in enumerate(pieces(text)))


def typeset(figure: Figure) -> Figure:
    for text in figure.findobj(Text) if _formulas.get() else ():
        if len(parts := pieces(text.get_text())) > 1:
            text.set_text("".join(part if n % 2 else part.replace("$", r"\$") for n, part in enumerate(parts)))
            text.set_parse_math(True)
    return figure
