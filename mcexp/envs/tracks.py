"""Race tracks as rows of # (wall), . (track), S (start line) and G (finish line)."""

from pathlib import Path

from mcexp.envs.drawings import check_rows, drawn_lines, packed
from mcexp.errors import McexpError

ALPHABETS = ("#.SF", "WO-+", "1023")  # wall, track, start, finish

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
    """A track file in any of the alphabets."""
    lines, stated = drawn_lines(path, "".join(ALPHABETS))
    rows = {place: cells for place, line in lines.items() if (cells := packed(line))}
    if not rows:
        raise McexpError(f"{path} holds no track; draw one with # . S F (wall, track, start, finish)")
    drawing = "".join(rows.values())
    alphabet = max(ALPHABETS, key=lambda letters: sum(map(drawing.count, letters)))
    check_rows(path, rows, alphabet, "# . S F, or else W o - + or 1 0 2 3, for wall, track, start and finish", stated)
    for letter, line in zip(alphabet[2:], ("start", "finish"), strict=True):
        if letter not in drawing:
            raise McexpError(f"{path} has no {line} line; mark its cells {letter}")
    return [cells.translate(str.maketrans(alphabet, "#.SG")) for cells in rows.values()]
