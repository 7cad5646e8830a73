"""What a run's page says about it, and what the user has added there."""

import textwrap
import zlib
from collections.abc import Mapping

from mcexp.text import printable

NOTE = "mlflow.note.content"  # Markdown, which the UI lets anyone edit
OUR_LINES = "mcexp.described"  # a checksum of each line that mcexp wrote there
TO_REPEAT = "The command that repeats it:"
LONGEST, WIDTH = 5000, 95


def description_tags(tags: Mapping[str, str], sections: Mapping[str, str]) -> dict[str, str]:
    """Each section is a heading and its text, which is set as code and so stays text. The user's note comes first."""
    theirs, ours = users_note(tags), list[str]()
    for heading, text in sections.items():
        lines = [heading, "", *(f"    {printable(line)}" for line in text.splitlines()), ""]
        if text and len("\n".join([theirs, *ours, *lines])) < LONGEST:
            ours += lines
    return {
        NOTE: "\n\n".join([theirs, "\n".join(ours)]).strip("\n"),
        OUR_LINES: " ".join(map(_mark, filter(None, ours))),
    }


def folded(text: str) -> str:
    """The page grows as wide as its longest line of code."""
    return "\n".join(textwrap.fill(line, WIDTH, subsequent_indent=" " * 18) for line in text.splitlines())


def users_note(tags: Mapping[str, str]) -> str:
    ours = tags.get(OUR_LINES, "").split()
    return "\n".join(line for line in tags.get(NOTE, "").splitlines() if _mark(line) not in ours).strip("\n")


def _mark(line: str) -> str:
    return f"{zlib.crc32(line.strip().encode(errors='replace')):08x}"
