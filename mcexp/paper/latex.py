"""Tables for LaTeX. They need only booktabs, and compile under pdflatex whatever the names hold."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

from mcexp.paper.tables import MEAN, Line, TextTable
from mcexp.text import shortened

MOST_LINES = 36  # in one float, which cannot break across pages
TEXT_LETTERS = 86  # what a 345 pt line holds in \footnotesize

_SPECIAL = {
    **{letter: f"\\{letter}" for letter in "&%$#"},
    **{letter: f"{{{letter}}}" for letter in "[]*-`'"},  # could extend the \\ before them, or form ligatures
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
    floats = [_float(table, part, first=index == 0) for table in tables for index, part in enumerate(_parts(table))]
    return "% Needs \\usepackage{booktabs}\n" + "\n".join(floats)


def escaped(text: str) -> str:
    return "".join(map(_letter, unicodedata.normalize("NFC", text)))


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
    used, (room, stacked) = 0, _shape(table)
    for heading, lines in table.sections:
        for index, line in enumerate(lines):
            if used >= MOST_LINES:
                yield part
                part, used = [], 0
            if heading and (index == 0 or not part):
                part.append(heading)
                used += 2
            part.append(line)
            used += max(1 + stacked, 1 + min(len(line.cells[0]), 200) // room)
    yield part


def _shape(table: TextTable) -> tuple[int, bool]:
    """How many letters are left for the names, and whether intervals must go below their means for that."""
    names, *columns = zip(table.header, *(line.cells for _, lines in table.sections for line in lines), strict=True)

    def room(pieces: Callable[[str], list[str]]) -> int:
        widths = ([len(part) + part.count("-") for cell in column for part in pieces(cell)] for column in columns)
        return TEXT_LETTERS - sum(max(width) + 2 for width in widths)

    if (beside := room(lambda cell: [cell])) >= min(max(map(len, names)), 40):
        return beside, False
    return max(room(lambda cell: cell.split(" [")), 14), True


def _float(table: TextTable, part: list[str | Line], first: bool) -> str:
    (room, stacked), columns = _shape(table), len(table.header)
    body = []
    for entry in part:
        if isinstance(entry, str):
            heading = _boxed(entry, TEXT_LETTERS - 6)
            body += [r"\midrule", f"\\multicolumn{{{columns}}}{{@{{}}l@{{}}}}{{\\itshape {heading}}} \\\\"]
        else:
            cells = enumerate(entry.cells[1:], start=1)
            numbers = [_number(cell, stacked, bold=entry.bold and column == MEAN) for column, cell in cells]
            body += [r"\midrule"] * (not body) + [" & ".join([_boxed(entry.cells[0], room), *numbers]) + r" \\"]
    caption = _breakable(table.caption) if first else "Continued from the table before."
    lines = [
        r"\begin{table*}[tp]",
        r"\centering",
        f"\\caption{{{caption}}}",
        r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        f"\\begin{{tabular}}{{@{{}}l{'r' * (columns - 1)}@{{}}}}",
        r"\toprule",
        " & ".join(_two_lines(*_split(name.replace("%", r"\%")), stacked) for name in table.header) + r" \\",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table*}",
    ]
    return "\n".join(lines) + "\n"


def _boxed(name: str, room: int) -> str:
    """A name, in a paragraph of its own if it is longer than `room` letters."""
    if len(name) <= room:
        return escaped(name)
    return f"\\parbox[t]{{{0.48 * room:.1f}em}}{{\\raggedright {_breakable(shortened(name, 200))}\\strut}}"


def _breakable(text: str) -> str:
    """Long words may break after `=`, `_`, `.` or `/`, and anywhere if there is none."""

    def word(letters: str) -> str:
        pieces = re.findall(r".{1,15}?(?:[=_./]|$)|.{1,16}", letters) if len(letters) > 16 else [letters]
        return r"\allowbreak{}".join(map(escaped, pieces))

    return " ".join(map(word, text.split(" ")))


def _number(cell: str, stacked: bool, bold: bool) -> str:
    signed = re.sub(r"(?<!e)-", "$-$", cell).replace("<", "$<$")
    mean, interval = _split(signed.replace(" †", r"\rlap{$^\dagger$}").replace(" ‡", r"$^\ddagger$"))
    return _two_lines(f"\\textbf{{\\boldmath {mean}}}" if bold else mean, interval, stacked)


def _split(cell: str) -> tuple[str, str]:
    mean, bracket, interval = cell.partition(" [")
    return mean, bracket.strip() + interval


def _two_lines(upper: str, lower: str, stacked: bool) -> str:
    if not (stacked and lower):
        return f"{upper} {lower}".rstrip()
    return f"\\begin{{tabular}}[t]{{@{{}}r@{{}}}}{upper}\\\\{{\\scriptsize {lower}}}\\end{{tabular}}"
