"""RiverSwim: a small reward downstream, and a large one against the current. It never ends."""

from typing import Annotated, Literal, NamedTuple

from mcexp.bounds import Between, Discount, EpisodeCap
from mcexp.envs.grids import line_layout
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task


class River(NamedTuple):
    """The chances are those of going back, staying and going on, when swimming right."""

    first: tuple[float, float, float]
    between: tuple[float, float, float]
    last: tuple[float, float, float]
    small: float  # for `left` in the first state
    large: tuple[float, float, float]  # for each outcome of `right` in the last
    starts: list[int]


VERSIONS = {
    "tabula_rl": River((0, 0.4, 0.6), (0.05, 0.6, 0.35), (0.4, 0.6, 0), 0.005, (1, 1, 0), [0]),
    "osband": River((0, 0.4, 0.6), (0.05, 0.6, 0.35), (0.4, 0.6, 0), 0.005, (0, 1, 0), [0]),
    "strehl_littman": River((0, 0.7, 0.3), (0.1, 0.6, 0.3), (0.7, 0.3, 0), 5, (0, 10_000, 0), [1, 2]),
}


def river_swim(
    version: Literal["tabula_rl", "osband", "strehl_littman"] = "tabula_rl",
    size: Annotated[int, Between(3, 10_000)] = 6,
    gamma: Discount = 1.0,
    max_steps: EpisodeCap = 20,
) -> Task:
    river, last = VERSIONS[version], size - 1

    def outcomes(state: int, action: str) -> list[tuple[float, int, float]]:
        if action == "left":
            return [(1.0, max(state - 1, 0), river.small if state == 0 else 0.0)]
        chances = {0: river.first, last: river.last}.get(state, river.between)
        rewards = river.large if state == last else (0, 0, 0)
        return [way for way in zip(chances, (state - 1, state, state + 1), rewards, strict=True) if way[0]]

    return finite_task(
        outcomes,
        states=range(size),
        actions=["left", "right"],
        start=river.starts,
        gamma=gamma,
        max_steps=max_steps,
        layout=line_layout(range(size), ["←", "→"]),
    )
