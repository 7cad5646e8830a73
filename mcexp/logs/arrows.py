"""Arrow notation: `A+3 → B-4 → terminate`. Each state is followed by the reward for leaving it."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from mcexp.errors import McexpError
from mcexp.files.cells import MINUS_SIGNS, packed
from mcexp.files.headers import HEADER_WITHIN
from mcexp.files.messages import quoted
from mcexp.files.sheet import RawSheet, Sheet, name_key
from mcexp.logs.columns import END_WORDS, ROLES

_MINUS = f"[-{MINUS_SIGNS}]"
_SIGN = f"[-+＋{MINUS_SIGNS}]"
_NUMBER = rf"(?:\d+(?:[.,]\d+)*\.?|\.\d+)(?:[eE]{_SIGN}?\d+)?"
_ARROW = re.compile(rf"(?:(?:{_MINUS}{{1,3}}|={{1,2}})>|[→⟶⇒⟹⇾➔➙➛➜➝➞➡⭢↦]\ufe0f?|\\(?:to|rightarrow)\b)")
_STEP = re.compile(rf"(?P<state>.*?[^\s,|])\s*(?:\+\s*(?={_MINUS}))?(?P<sign>{_SIGN})\s*(?P<size>{_NUMBER})")
_TWO_STEPS = re.compile(rf"\S{_SIGN}{_NUMBER}[,;]?\s+\S|\+{_NUMBER}")
_BULLET = re.compile(r"(?:[•◦▪·*>–—-]\s+|•)?(?:\(?\d+[.):]\s+(?![-+]))?")
_CAPTION = re.compile(
    r"(?:episode|ep|trajectory)\.?\s*#?\d+(?:\s*[:=.)]|\s+[-–—](?=\s\D)|\s(?![-+]))"
    r"|[\w #]*episode\s*[:=]|[\w #]+:\s",
    re.I,
)
_NEXT_EPISODE = re.compile(r";(?![^()]*\))|(?<=terminate)[,.]?\s+(?=[\w(])|(?:(?<=terminal)|(?<=\bend)),", re.I)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\ufeff\u2060"))
_LONGEST_STEP = 1000  # characters


@dataclass
class _Episode:
    steps: list[tuple[int, str]] = field(default_factory=list)  # row and text
    has_arrows: bool = False


def arrow_sheet(text: str, name: str) -> Sheet:
    """The same episodes with a row per step."""
    _refuse_header(text, name)
    episodes = list(_episodes(text, name))
    leaving = [step for episode in episodes for _, step in episode.steps[:-1]]
    states = {match["state"] for step in set(leaving) if (match := _match(step))}
    # With neither arrows nor endings, as in `A+3 B-4`, each line is a whole episode.
    all_whole = not any(episode.has_arrows or not _match(episode.steps[-1][1]) for episode in episodes)
    rows, records = [], []
    for number, episode in enumerate(episodes, 1):
        *steps, (row, last) = episode.steps
        if not steps or (_match(last) and last not in states):
            steps, last = episode.steps, ""
        elif re.search(rf"\+|{_MINUS}\W*$", last):
            raise _bad_step(name, row, last)
        finished = all_whole or (last.casefold() in END_WORDS and last not in states)
        for place, (row, step) in enumerate(steps, 1):
            match = _match(step)
            if not match or _TWO_STEPS.search(match["state"]):
                raise _bad_step(name, row, step)
            final = place == len(steps)
            stop = last if final and not finished and last not in ("...", "…") else ""
            rows.append(row)
            records.append((number, match["state"], match["sign"] + match["size"], stop, final and finished))
    if not records:
        raise McexpError(f"{name} holds no episode; write one as A+3 -> B-4 -> terminate, or name a table .csv")
    columns = [packed(list(cells)) for cells in zip(*records, strict=True)]
    header = ["episode", "state", "reward", "next_state", "terminated"]
    return Sheet(name, RawSheet(header, columns.__getitem__, rows), ROLES)


def _refuse_header(text: str, name: str) -> None:
    """A table's row such as `1,A,-1` would pass for a state and its reward."""
    names = {name_key(name) for role in ("state", "reward") for name in (role, *ROLES[role])}
    for row, line in enumerate(text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN], 1):
        cells = re.split(r"[,;|\t:{]", _tidied(line[:_LONGEST_STEP]))
        if len(names.intersection(map(name_key, cells))) > 1:
            raise McexpError(f"{name}, row {row}: a .txt log holds arrow notation; name a table .csv, .tsv or .jsonl")


def _match(step: str) -> re.Match[str] | None:
    return _STEP.fullmatch(step) if len(step) <= _LONGEST_STEP else None


def _bad_step(name: str, row: int, step: str) -> McexpError:
    return McexpError(
        f"{name}, row {row}: {quoted(step)} is not one state followed by a signed reward that is a number; "
        "write each step as in A+3 -> B-0.5 -> terminate"
    )


def _tidied(line: str) -> str:
    """Less what pasting brings along: bullets, numbering, a caption, quotes and a comment."""
    line = unicodedata.normalize("NFC", line).translate(_INVISIBLE).strip()
    line = re.split(r"^#|^//|\s#\s", line, maxsplit=1)[0]
    for prefix in (_BULLET, _CAPTION):
        if found := prefix.match(line):
            line = line[found.end() :].lstrip()
    return line.strip('"`$“” \t').rstrip(",;")


def _is_bare_episode(line: str) -> bool:
    words = line.split()
    return bool(words) and all(map(_match, words[:-1] or words))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """With their rows. Episodes that share a row become a line each."""
    for row, line in enumerate(map(_tidied, re.split(r"\r\n|\r|\n", text)), 1):
        first, *others = _NEXT_EPISODE.split(line)
        yield from ((row, part) for part in (first, *map(_tidied, others)))


def _episodes(text: str, name: str) -> Iterator[_Episode]:
    """A line is an episode, unless an arrow joins it to the next."""
    episode, is_open, started = _Episode(), False, False
    for row, line in _lines(text):
        pieces = [piece.strip() for piece in _ARROW.split(line)]
        has_arrows = len(pieces) > 1
        if not has_arrows and not is_open:
            if _is_bare_episode(line):
                pieces = [word.rstrip(",;") for word in line.split()]
            elif not line or not started or line.endswith(":"):
                continue  # a title
            elif not _match(line):
                raise _bad_step(name, row, line)
        if episode.steps and (not line or (pieces[0] and not is_open)):
            yield episode
            episode = _Episode()
        started, is_open = True, has_arrows and not pieces[-1]
        if "" in pieces[1:-1]:
            raise McexpError(f"{name}, row {row}: two arrows have no step between them; add it or drop one")
        if pieces[-1].endswith(".") and not pieces[-1].endswith(".."):
            pieces[-1] = pieces[-1][:-1]
        episode.steps += [(row, piece) for piece in pieces if piece]
        episode.has_arrows |= has_arrows
    if episode.steps:
        yield episode
