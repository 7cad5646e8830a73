"""A few short stretches of play before training."""

import hashlib
from contextlib import closing
from itertools import islice

from mcexp.envs.gym_live import Blueprint, Stepped
from mcexp.envs.gym_masks import MaskError
from mcexp.envs.gym_tour import tour
from mcexp.errors import McexpError

STRETCH = 400  # steps
SEED = 1


def replay_digest(blueprint: Blueprint, cap: int) -> str:
    with closing(Stepped(blueprint, SEED)) as trial:
        seen = _stretch(trial, SEED, cap) + _stretch(trial, None, cap)
    return hashlib.sha256(repr((seen, sorted(trial.masks.items()))).encode()).hexdigest()


def _stretch(environment: Stepped, seed: int | None, cap: int) -> list[object]:
    seen: list[object] = []
    with environment.playing():
        try:
            seen.extend(map(tuple, islice(tour(environment, seed, cap), STRETCH)))
        except MaskError:
            raise
        except McexpError:
            seen.append("failed")  # a run whose policy goes there will say why
    return seen
