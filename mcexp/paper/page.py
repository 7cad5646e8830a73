"""Tables as Markdown, and the whole report as one page that needs no other file and runs no script."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from mcexp.paper.tables import MEAN, Line, TextTable

STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #222; background: white; margin: 2rem auto;
  max-width: 68rem; padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin-bottom: 0 } h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; border-block: 2px solid #222; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; text-align: right; white-space: nowrap; vertical-align: top }
th:first-child, td:first-child { text-align: left; white-space: normal; min-width: 12rem }
tbody { border-top: 1px solid #222 }
tbody th { font-weight: normal; font-style: italic; background: #f4f4f4 }
.caption, figcaption { color: #555; font-size: 13px; max-width: 50rem }
figure { display: inline-block; vertical-align: top; margin: 1rem 1.2rem 1rem 0; max-width: 100% }
img { width: 100% }
"""
ALLOWED = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
PIXELS_PER_INCH = 150


@dataclass(frozen=True)
class Illustration:
    name: str
    caption: str
    png: bytes
    inches: float


@dataclass(frozen=True)
class Chapter:
    title: str
    tables: Sequence[TextTable] = ()
    illustrations: Sequence[Illustration] = ()
    notes: Sequence[str] = ()


def markdown(tables: Sequence[TextTable]) -> str:
    blocks = []
    for table in tables:
        blocks.append(_plain(table.caption))
        for heading, lines in table.sections:
            rows = [table.header, ["---", *["---:"] * (len(table.header) - 1)]]
            rows += [_emphasised([_plain(line.cells[0]), *line.cells[1:]], line, "**{}**") for line in lines]
            blocks += [f"### {_plain(heading)}"] * bool(heading)
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return "\n\n".join(blocks) + "\n"


def _plain(text: str) -> str:
    """Markdown's own signs as text. An underscore inside a word is none of them."""
    signs = r"[\\`*\[\]|#$~&]|(?<![^\W_])_|_(?![^\W_])|:(?=//)"
    return re.sub(signs, r"\\\g<0>", text).replace("<", "&lt;").replace(">", "&gt;")


def _emphasised(cells: list[str], line: Line, bold: str) -> list[str]:
    return [bold.format(cell) if line.bold and index == MEAN else cell for index, cell in enumerate(cells)]


def page(title: str, introduction: str, chapters: Sequence[Chapter]) -> str:
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{ALLOWED}">
<title>{escape(title)}</title>
<style>{STYLE}</style>
<h1>{escape(title)}</h1>
<p>{escape(introduction)}</p>
{"".join(map(_chapter, chapters))}
</html>
"""


def _chapter(chapter: Chapter) -> str:
    notes = "".join(f"<li>{escape(note)}</li>" for note in chapter.notes)
    parts = [
        f"<h2>{escape(chapter.title)}</h2>",
        f"<ul>{notes}</ul>" if notes else "",
        *map(_table, chapter.tables),
        *map(_figure, chapter.illustrations),
    ]
    return "\n".join(parts) + "\n"


def _table(table: TextTable) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>\n"

    bodies = []
    for heading, lines in table.sections:
        top = f'<tr><th colspan="{len(table.header)}">{escape(heading)}</th></tr>\n' if heading else ""
        rows = [row(_emphasised([*map(escape, line.cells)], line, "<b>{}</b>"), "td") for line in lines]
        bodies.append(f"<tbody>{top}{''.join(rows)}</tbody>")
    head = row([*map(escape, table.header)], "th")
    return (
        f'<div class="table"><table><thead>{head}</thead>{"".join(bodies)}</table></div>\n'
        f'<p class="caption">{escape(table.caption)}</p>'
    )


def _figure(illustration: Illustration) -> str:
    name, caption = escape(illustration.name), escape(illustration.caption)
    return (
        f'<figure style="width: {illustration.inches * PIXELS_PER_INCH:.0f}px">'
        f'<img alt="{caption}" src="data:image/png;base64,{base64.b64encode(illustration.png).decode()}">'
        f"<figcaption>{caption} <code>{name}.pdf</code></figcaption></figure>"
    )
