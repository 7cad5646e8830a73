"""Tables as Markdown, and the whole report as one page that needs no other file and runs no script."""

import base64
import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap

from mcexp.paper.maths import plain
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
nav { display: flex; flex-wrap: wrap; gap: .2rem 1.2rem }
small { display: block; color: #555 }
@media (max-width: 50rem) {
  table, tbody, tr, tbody th { display: block } thead { display: none } figure { margin-right: 0 }
  tr { padding: .3rem 0; border-bottom: 1px solid #ddd }
  td { display: flex; justify-content: space-between; gap: 1rem; white-space: normal } td:empty { display: none }
  td:first-child { display: block; font-weight: 600 }
  td + td::before { content: attr(data-column); color: #555; text-align: left }
}
"""
ALLOWED = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
PIXELS_PER_INCH = 150


@dataclass(frozen=True)
class Illustration:
    name: str  # of its files, if it has any
    caption: str
    png: bytes
    inches: float


@dataclass(frozen=True)
class Chapter:
    title: str
    tables: Sequence[TextTable] = ()
    illustrations: Sequence[Illustration] = ()
    notes: Sequence[str] = ()
    text: str = ""


def markdown(tables: Sequence[TextTable]) -> str:
    blocks = []
    for table in tables:
        blocks.append(in_markdown(table.caption))
        for heading, lines in table.sections:
            rows = [table.header, ["---", *["---:"] * (len(table.header) - 1)]]
            rows += [
                [in_markdown(_with_detail(line)), *_emphasised(table, line.cells, line, "**{}**")[1:]] for line in lines
            ]
            blocks += [f"### {in_markdown(heading)}"] * bool(heading)
            blocks.append("\n".join(f"| {' | '.join(row)} |" for row in rows))
    return "\n\n".join(blocks) + "\n"


def in_markdown(text: str) -> str:
    """Markdown's own signs as text. An underscore inside a word is none of them."""
    signs = r"[\\`*\[\]|#$~&]|(?<![^\W_])_|_(?![^\W_])|:(?=//)"
    return re.sub(signs, r"\\\g<0>", plain(text)).replace("<", "&lt;").replace(">", "&gt;")


def _with_detail(line: Line) -> str:
    return f"{line.cells[0]} ({line.detail})" if line.detail else line.cells[0]


def _emphasised(table: TextTable, cells: list[str], line: Line, bold: str) -> list[str]:
    columns = zip(table.header, cells, strict=True)
    return [bold.format(cell) if line.bold and column == MEAN else cell for column, cell in columns]


def escape(text: str) -> str:
    return html.escape(plain(text))


def page(title: str, introduction: str, chapters: Sequence[Chapter]) -> str:
    links = "".join(f'<a href="#part-{n}">{escape(chapter.title)}</a>' for n, chapter in enumerate(chapters))
    return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{ALLOWED}">
<title>{escape(title)}</title>
<style>{STYLE}</style>
<h1>{escape(title)}</h1>
<p>{escape(introduction)}</p>
<nav>{links}</nav>
{"".join(starmap(_chapter, enumerate(chapters)))}
</html>
"""


def _chapter(number: int, chapter: Chapter) -> str:
    notes = "".join(f"<li>{escape(note)}</li>" for note in chapter.notes)
    parts = [
        f'<h2 id="part-{number}">{escape(chapter.title)}</h2>',
        f"<p>{escape(chapter.text)}</p>" if chapter.text else "",
        f"<ul>{notes}</ul>" if notes else "",
        *map(html_table, chapter.tables),
        *map(_figure, chapter.illustrations),
    ]
    return "\n".join(parts) + "\n"


def html_table(table: TextTable) -> str:
    def row(line: Line) -> str:
        cells = _emphasised(table, [*map(escape, line.cells)], line, "<b>{}</b>")
        cells[0] += f"<small>{escape(line.detail)}</small>" if line.detail else ""
        columns = zip(table.header, cells, strict=True)
        return "<tr>" + "".join(f'<td data-column="{escape(name)}">{cell}</td>' for name, cell in columns) + "</tr>\n"

    bodies = []
    for heading, lines in table.sections:
        top = f'<tr><th colspan="{len(table.header)}">{escape(heading)}</th></tr>\n' if heading else ""
        bodies.append(f"<tbody>{top}{''.join(map(row, lines))}</tbody>")
    head = "<tr>" + "".join(f"<th>{escape(name)}</th>" for name in table.header) + "</tr>"
    return (
        f'<div class="table"><table><thead>{head}</thead>{"".join(bodies)}</table></div>\n'
        f'<p class="caption">{escape(table.caption)}</p>'
    )


def _figure(illustration: Illustration) -> str:
    name, caption = escape(illustration.name), escape(illustration.caption)
    link = f" <a href='{name}.pdf'>{name}.pdf</a>" if name else ""
    return (
        f'<figure style="width: {illustration.inches * PIXELS_PER_INCH:.0f}px">'
        f'<img alt="{caption}" src="data:image/png;base64,{base64.b64encode(illustration.png).decode()}">'
        f"<figcaption>{caption}{link}</figcaption></figure>"
    )
