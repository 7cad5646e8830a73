"""Before training, a few short stretches of play: does the environment repeat itself, and how can it be scored?"""

import hashlib
from contextlib import closing
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from mcexp.envs.gym_live import Blueprint, Stepped
from mcexp.envs.gym_masks import MaskError
from mcexp.envs.gym_tour import Step, tour
from mcexp.envs.gym_twin import Manner, Twin, other_generators, reseed
from mcexp.errors import McexpError

STRETCH, LONG_STRETCH = 400, 10_000  # steps
SEED, OTHER_SEED, SCORING_SEED = 1, 2, 3


class Rehearsal(NamedTuple):
    replay: str  # a digest of what was observed
    blueprint: Blueprint  # with the masks that came to light
    manner: Manner


class _Take(NamedTuple):
    """What a new instance showed in two stretches, one after the other."""

    steps: list[Step]
    masks: dict[int, tuple[int, ...]]
    next_draws: list[float]  # of the generators that it holds beside np_random
    seeds_plainly: bool  # the seed went into np_random as it was, and there is no other generator


def rehearse(blueprint: Blueprint, cap: int) -> Rehearsal:
    first, second = (_take(blueprint, SEED, cap, STRETCH) for _ in range(2))
    _refuse_unrepeatable(first, second)
    if first.next_draws != second.next_draws:  # a generator is unseeded, and its effect may be rare
        _refuse_unrepeatable(*(_take(blueprint, SEED, cap, LONG_STRETCH) for _ in range(2)))
    replay = hashlib.sha256(repr(([*map(tuple, first.steps)], sorted(first.masks.items()))).encode()).hexdigest()
    if first.masks:
        blueprint = replace(blueprint, masks=first.masks)
        blueprint = replace(blueprint, masks=_take(blueprint, OTHER_SEED, cap, LONG_STRETCH // 2).masks)

    # Only the environment knows how it seeds generators of its own, so let it, if nothing else hangs on the seed.
    takes_seed = not first.seeds_plainly and _instances_are_alike(blueprint, cap)
    for seeded, catches_up in product((takes_seed, not takes_seed), (True, False)):
        if _suits(manner := Manner(catches_up, seeded), blueprint, cap, first.steps):
            return Rehearsal(replay, blueprint, manner)
    raise McexpError(
        "a trial cannot be scored apart from its training, since its instances share what changes as they play, or "
        "keep it where it cannot be copied; keep it in plain attributes of self, not in a class, module or closure"
    )


def _take(blueprint: Blueprint, seed: int, cap: int, length: int) -> _Take:
    with closing(Stepped(blueprint, seed)) as trial:
        steps = _stretch(trial, seed, cap, length) + _stretch(trial, None, cap, length)
        with trial.playing():
            draws = [generator.random() for generator in other_generators(trial.env)]
            as_given = trial.env.unwrapped.np_random_seed == seed
            reseed(trial.env, seed)  # which shows up a second name for np_random as another generator
            return _Take(steps, trial.masks, draws, as_given and not other_generators(trial.env))


def _stretch(environment: Stepped, seed: int | None, cap: int, length: int = STRETCH) -> list[Step]:
    steps: list[Step] = []
    with environment.playing():
        try:
            steps.extend(islice(tour(environment, seed, cap), length))
        except MaskError:
            raise
        except McexpError:
            pass  # a fixed policy may never go there, and a run that does will say what failed
    return steps


def _refuse_unrepeatable(first: _Take, second: _Take) -> None:
    if (first.steps, first.masks) != (second.steps, second.masks):
        raise McexpError(
            "played twice with the same seed and actions, it did different things, so no run could be repeated; draw "
            "from self.np_random, not from an unseeded generator or the clock, and share nothing between instances"
        )


def _instances_are_alike(blueprint: Blueprint, cap: int) -> bool:
    """Whether a new instance and a used one, from different seeds, differ in nothing but their generators."""
    stretches = []
    for seed, length in ((SEED, 1), (OTHER_SEED, STRETCH)):
        with closing(Stepped(blueprint, seed)) as instance:
            _stretch(instance, seed, cap, length)
            stretches.append(_reseeded_stretch(instance, False, cap))
    return stretches[0] == stretches[1]


def _suits(manner: Manner, blueprint: Blueprint, cap: int, undisturbed: list[Step]) -> bool:
    """Whether such a twin leaves the trial's play as it was, and plays as the trial's own environment would."""
    with closing(Stepped(blueprint, SEED)) as trial:
        steps = _stretch(trial, SEED, cap)
        with closing(Twin(manner, trial)) as twin:
            _stretch(twin, OTHER_SEED, cap)
            steps += _stretch(trial, None, cap)
            scored = _stretch(twin, SCORING_SEED, cap)
            return steps == undisturbed and scored == _reseeded_stretch(trial, manner.takes_seed, cap)


def _reseeded_stretch(environment: Stepped, takes_seed: bool, cap: int) -> list[Step]:
    with environment.playing():
        reseed(environment.env, SCORING_SEED)
    return _stretch(environment, SCORING_SEED if takes_seed else None, cap)
