"""Race tracks as rows of # (wall), . (track), S (start line) and G (finish line)."""

import re
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.files.opening import read_text, reading

MAX_CELLS = 40_000
ALPHABETS = ("#.SF", "WO-+")  # wall, track, start, finish

TRACKS = {
    "bend": """
        ######..........G
        ####............G
        ###.............G
        ##..............G
        ##..............G
        #.........#######
        #........########
        #.......#########
        #.......#########
        ........#########
        ........#########
        ........#########
        ........#########
        ........#########
        #.......#########
        #.......#########
        #.......#########
        #.......#########
        ##......#########
        ##......#########
        ##......#########
        ###.....#########
        ###.....#########
        ###SSSSS#########
    """.split(),  # noqa: SIM905
    "chicane": """
        ##################.........G
        ################...........G
        ###############............G
        ##############.............G
        ##############.......#######
        ##############......########
        ##############......########
        #############.......########
        ######..............########
        ####................########
        ###................#########
        ##................##########
        #...............############
        #........###################
        ........####################
        .......#####################
        .......#####################
        .......#####################
        .......#####################
        SSSSSSS#####################
    """.split(),  # noqa: SIM905
}


def read_track(path: Path) -> list[str]:
    """A track file in either alphabet. Titles and a `rows,columns` line may stand above the track."""
    with reading(path):
        text = read_text(path)
    rows: dict[int, str] = {}
    stated = None
    for number, line in enumerate(text.upper().splitlines(), 1):
        cells = re.sub(r"""[\s,;|"']""", "", line)
        if not rows and (size := re.fullmatch(r"\W*(\d{1,9})[\s,;X]+(\d{1,9})\W*", line)):
            stated = sorted(map(int, size.groups()))
        elif cells and (rows or 2 * sum(cell in "".join(ALPHABETS) for cell in cells) > len(cells)):
            rows[number] = cells
    if not rows:
        raise McexpError(f"{path} holds no track; draw one with # . S F (wall, track, start, finish)")

    drawing, width = "".join(rows.values()), len(next(iter(rows.values())))
    if len(drawing) > MAX_CELLS:
        raise McexpError(f"{path} has over the limit of {MAX_CELLS:,} cells; use a smaller track")
    alphabet = max(ALPHABETS, key=lambda letters: sum(map(drawing.count, letters)))
    for number, cells in rows.items():
        if strangers := [cell for cell in cells if cell not in alphabet]:
            raise McexpError(
                f"{path}, line {number}: {strangers[0]!r} is no cell; use # . S F, or else W o - +, "
                "for wall, track, start and finish"
            )
        if len(cells) != width:
            raise McexpError(
                f"{path}, line {number}: {len(cells)} cells, where the first row has {width}; make them equal"
            )
    if stated and stated != sorted([len(rows), width]):
        raise McexpError(f"{path} has {len(rows)} rows of {width} cells, unlike its size line; mend either")
    for letter, line in zip(alphabet[2:], ("start", "finish"), strict=True):
        if letter not in drawing:
            raise McexpError(f"{path} has no {line} line; mark its cells {letter}")
    return [cells.translate(str.maketrans(alphabet, "#.SG")) for cells in rows.values()]
