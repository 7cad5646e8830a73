"""Tables for LaTeX. They need only booktabs, and compile under pdflatex whatever the names hold."""

import math
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mcexp.paper.maths import letters, pieces
from mcexp.paper.tables import MEAN, Line, TextTable
from mcexp.text import shortened

MOST_LINES = 36  # in one float, which cannot break across pages
PAGE_LETTERS, COLUMN_LETTERS = 86, 56  # what lines of 345 and 229 pt hold in \footnotesize
SMALLER = 0.94  # \scriptsize against \footnotesize
SHORTEST_NAME = 14  # letters; longer names may be broken over lines

_SPECIAL = {
    **{letter: f"\\{letter}" for letter in "&%$#"},
    **{letter: f"{{{letter}}}" for letter in "[]*`"},  # could extend the \\ before them, or form ligatures
    "_": r"\_",
    "{": r"\{",
    "}": r"\}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "…": r"\dots{}",
    "–": "--",
    "—": "---",
    "−": "$-$",
    "×": r"$\times$",
    "√": r"$\surd$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
}
_ACCENTS = {
    "\u0300": "`",
    "\u0301": "'",
    "\u0302": "^",
    "\u0303": "~",
    "\u0308": '"',
    "\u030a": "r",
    "\u030c": "v",
    "\u0327": "c",
}


def latex(tables: Sequence[TextTable]) -> str:
    floats, taken = [], Counter[str]()
    for table in tables:
        name = re.sub(r"[^A-Za-z0-9]+", "_", table.name)
        taken[name] += 1
        label = f"tab:{name}" + f"_{taken[name]}" * (taken[name] > 1)
        floats += [_float(table, part, "" if index else label) for index, part in enumerate(_parts(table))]
    return "% Needs \\usepackage{booktabs}, and amsmath and amssymb for some of your own formulas\n" + "\n".join(floats)


def paragraph(text: str) -> str:
    return textwrap.fill(_breakable(text), 110, break_long_words=False, break_on_hyphens=False) + "\n"


def escaped(text: str) -> str:
    parts = pieces(unicodedata.normalize("NFC", text))
    return "".join(_formula(part) if n % 2 else _text(part) for n, part in enumerate(parts))


def _text(text: str) -> str:
    """Two hyphens or apostrophes are kept apart, or they would be set as one sign."""
    return "{}".join("".join(map(_letter, run)) for run in re.split(r"(?<=[-–—])(?=[-–—])|(?<=')(?=')", text))


def _formula(text: str) -> str:
    signs = re.sub(r"(?<!\\)[%#&]", r"\\\g<0>", text)
    return "".join(letter if letter.isascii() else f"\\mbox{{{_letter(letter)}}}" for letter in signs)


def _letter(letter: str) -> str:
    if letter in _SPECIAL or letter.isascii():
        return _SPECIAL.get(letter, letter)
    parts = unicodedata.normalize("NFD", letter)
    base, accent = parts[0], parts[1:]
    if base.isascii() and base.isalpha() and accent in _ACCENTS:
        return f"\\{_ACCENTS[accent]}{{{base}}}"
    if "α" <= letter <= "ω" and letter not in "ος":
        return f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
    return f"{{[}}U+{ord(letter):04X}{{]}}"


def _parts(table: TextTable) -> Iterator[list[str | Line]]:
    """Headings and lines, a float's worth at a time. A block that is cut gets its heading again."""
    part: list[str | Line] = []
    used, (_, room, stacked) = 0, shape(table)
    for heading, lines in table.sections:
        for index, line in enumerate(lines):
            if used >= MOST_LINES:
                yield part
                part, used = [], 0
            if heading and (index == 0 or not part):
                part.append(heading)
                used += 2
            part.append(line)
            used += max(
                1 + stacked, sum(1 + min(len(text), 200) // room for text in (line.cells[0], line.detail) if text)
            )
    yield part


class Shape(NamedTuple):
    width: int  # in letters
    room: int  # how many of them are left for the names
    stacked: bool  # intervals go below their means


def shape(table: TextTable) -> Shape:
    """A column's width if it fits there, and else the page's."""
    lines = [line for _, lines in table.sections for line in lines]
    _, *columns = zip(table.header, *(line.cells for line in lines), strict=True)
    longest = max(letters(text) for line in lines for text in (table.header[0], line.cells[0], line.detail))

    def taken(width: Callable[[str], float]) -> int:
        return math.ceil(sum(max(map(width, column)) + 2 for column in columns))

    beside = taken(lambda cell: _width(cell) + 1)  # for bold
    stacked = taken(lambda cell: max(_width(_split(cell)[0]) + 1, SMALLER * _width(_split(cell)[1])))
    for width in (COLUMN_LETTERS, PAGE_LETTERS):
        if width - beside >= min(longest, 40):
            return Shape(width, width - beside, False)
        if width - stacked >= max(min(longest, SHORTEST_NAME), longest / 2):
            return Shape(width, width - stacked, True)
    return Shape(PAGE_LETTERS, max(PAGE_LETTERS - stacked, SHORTEST_NAME), True)


def _width(number: str) -> float:
    """In letters."""
    return sum(0.58 if sign in ".,[] " else 1.6 if sign in "-<%" else 1.04 for sign in number)


def _float(table: TextTable, part: list[str | Line], label: str) -> str:
    (width, room, stacked), columns = shape(table), len(table.header)
    body, kind = [], "table" if width == COLUMN_LETTERS else "table*"
    for entry in part:
        if isinstance(entry, str):
            heading = _boxed(entry, width - 6)
            body += [r"\midrule", f"\\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{\\itshape {heading}}} \\\\"]
        else:
            cells = zip(table.header[1:], entry.cells[1:], strict=True)
            numbers = [_number(cell, stacked, bold=entry.bold and column == MEAN) for column, cell in cells]
            name = _two_lines(_boxed(entry.cells[0], room), _boxed(entry.detail, room), stacked=True, side="l")
            body += [r"\midrule"] * (not body) + [" & ".join([name, *numbers]) + r" \\"]
    lines = [
        f"\\begin{{{kind}}}[tp]",
        r"\centering",
        f"\\caption{{{_breakable(table.caption)}}}\\label{{{label}}}"
        if label
        else r"\caption{Continued from the table before.}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        f"\\begin{{tabular}}{{@{{}}l{'r' * (columns - 1)}@{{}}}}",
        r"\toprule",
        " & ".join(_two_lines(*_split(name.replace("%", r"\%")), stacked) for name in table.header) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        f"\\end{{{kind}}}",
    ]
    return "\n".join(lines) + "\n"


def _boxed(name: str, room: int) -> str:
    """A name, in a paragraph of its own if it is longer than `room` letters."""
    if letters(name) <= room:
        return escaped(name)
    text = _breakable(shortened(name, 200)).replace(" = ", "~=~")
    return f"\\parbox[t]{{{0.48 * room:.1f}em}}{{\\raggedright {text}\\strut}}"


def _breakable(text: str) -> str:
    """Long words may break after `=`, `_`, `.` or `/`, and anywhere if there is none."""

    def word(whole: str) -> str:
        parts = re.findall(r".{1,15}?(?:[=_/]|\.(?!\d)|$)|.{1,16}", whole) if len(whole) > 16 else [whole]
        return r"\allowbreak{}".join(map(escaped, parts))

    return "".join(
        escaped(part) if n % 2 else " ".join(map(word, part.split(" "))) for n, part in enumerate(pieces(text))
    )


def _number(cell: str, stacked: bool, bold: bool) -> str:
    signed = re.sub(r"(?<!e)-", "$-$", cell).replace("<", "$<$")
    for mark, command in ((" †", r"\rlap{$^\dagger$}"), (" ‡", r"$^\ddagger$"), (" §", r"\rlap{$^\S$}")):
        signed = signed.replace(mark, command)
    mean, interval = _split(signed)
    return _two_lines(f"\\textbf{{\\boldmath {mean}}}" if bold else mean, interval, stacked)


def _split(cell: str) -> tuple[str, str]:
    mean, bracket, interval = cell.partition(" [")
    return mean, bracket.strip() + interval


def _two_lines(upper: str, lower: str, stacked: bool, side: str = "r") -> str:
    if not (stacked and lower):
        return f"{upper} {lower}".rstrip()
    return f"\\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{upper}\\\\{{\\scriptsize {lower}}}\\end{{tabular}}"
