"""Frozen Lake: cross the ice to the goal without falling into a hole. The table is Gymnasium's."""

import re

from mcexp.bounds import Discount, EpisodeCap
from mcexp.envs.gym_table import lake_labels, table_task
from mcexp.errors import McexpError
from mcexp.mdp.task import Task

MAX_CELLS = 250_000


def frozen_lake(
    map: str | list[str] = "4x4", slippery: bool = True, gamma: Discount = 0.99, max_steps: EpisodeCap = 100
) -> Task:
    from gymnasium.envs.toy_text.frozen_lake import MAPS, FrozenLakeEnv

    rows = MAPS[map] if isinstance(map, str) and map in MAPS else _checked_rows(map)
    env = FrozenLakeEnv(desc=[list(row) for row in rows], is_slippery=slippery)  # type: ignore[misc]
    return table_task(env, lake_labels(env), gamma, max_steps)


def _checked_rows(drawing: str | list[str]) -> list[str]:
    text = drawing if isinstance(drawing, str) else " ".join(drawing)
    rows = re.findall(r"[^\s,/]+", text.upper())
    for number, row in enumerate(rows, 1):
        if not set(row) <= set("SFHG"):
            raise McexpError(
                f"env.map: row {number} is {row[:60]!r}; give 4x4, 8x8, or rows of S (start), F (frozen), "
                "H (hole) and G (goal), such as [SFF,FHF,FFG]"
            )
        if len(row) != len(rows[0]):
            raise McexpError(
                f"env.map: row {number} has {len(row)} cells and row 1 has {len(rows[0])}; make them equal"
            )
    for letter, meaning in (("S", "start"), ("G", "goal")):
        if not any(letter in row for row in rows):
            raise McexpError(f"env.map has no {meaning}; mark one cell {letter}")
    if len(rows) * len(rows[0]) > MAX_CELLS:
        raise McexpError(f"env.map has over {MAX_CELLS:,} cells; use a smaller lake")
    return rows
