"""env.table=trust: play the environment, and refuse a table that cannot explain what happens.

Passing is no proof that the table is the whole truth.
"""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np

from mcexp.envs.gym_chance import set_global_states
from mcexp.envs.gym_live import Blueprint, Stepped
from mcexp.envs.gym_table import outcomes
from mcexp.envs.gym_tour import Step, tour
from mcexp.errors import McexpError

STEPS, LOADED_STEPS, STARTS = 12_000, 5_000, 3_000
SEED = 1
SURPRISE = 16  # chance alone fails a true row of the table less than once in e^16 audits
MEND = "leave env.table at auto"
# Words of a Mersenne Twister's state that make it draw about 1e-8, and about 1 - 1e-6.
LOW_WORD, HIGH_WORD = 0x00000040, 0x1017DB84


def audit(core: Any, blueprint: Blueprint, cap: int) -> tuple[dict[int, tuple[int, ...]], set[int]]:
    """Check `core`'s table against another instance. Returns the masks that were met, and the states."""
    with closing(Stepped(blueprint, SEED)) as played, played.playing():
        fair = list(islice(tour(played, SEED, cap), STEPS))
        starts = Counter(played.reset(None) for _ in range(STARTS))
        loaded = _loaded_tour(played, cap)

    labels, first_action = blueprint.numbering.states, int(core.action_space.start)
    starts.update(step.state for step in fair if step.t == 0)
    _check_starts(core, labels, starts, {step.state for step in loaded if step.t == 0})
    for step in fair + loaded:
        if step.truncated and step.t + 1 < cap:
            raise McexpError(
                f"it cut an episode short after {step.t + 1} steps, which no table shows; "
                f"set env.max_steps={step.t + 1} if it always does, or {MEND}"
            )

    # Rows that list the same probabilities are also judged together, which shows up a far smaller error.
    pooled, fairly = defaultdict[tuple[float, ...], Counter[int]](Counter), _by_pair(fair, labels)
    for (state, action), seen in _by_pair(fair + loaded, labels).items():
        place = f"action {action + first_action} in state {state}"
        row = _Row(outcomes(core, state, action + first_action), place)
        row.counted(seen)
        counts = row.counted(fairly[state, action])
        _check_frequencies(row.chances, counts, f"the outcomes of {place}")
        pooled[row.chances] += counts
    for chances, counts in pooled.items():
        _check_frequencies(chances, counts, "its outcomes")
    return played.masks, {step.state for step in fair + loaded}


class _Row:
    """The distinct outcomes of one state and action. The next state of an ending is None."""

    def __init__(self, listed: Sequence[Sequence[Any]], place: str) -> None:
        merged = defaultdict[tuple[Any, float], float](float)
        for chance, following, reward, terminated in listed:
            if chance > 0:
                merged[None if terminated else int(following), float(reward)] += float(chance)
        self._outcomes, self.chances, self._place = list(merged), tuple(merged.values()), place

    def counted(self, seen: Mapping[tuple[Any, float], int]) -> Counter[int]:
        """How often each outcome was seen, by its position. One that is not listed is refused."""
        counts = Counter[int]()
        for outcome, count in seen.items():
            counts[self._position(*outcome)] += count
        return counts

    def _position(self, following: Any, reward: float) -> int:
        for tolerance in (0, 1e-7):  # a reward may have passed through float32
            for position, (state, listed) in enumerate(self._outcomes):
                if state == following and math.isclose(listed, reward, rel_tol=tolerance):
                    return position
        raise McexpError(
            f"{self._place} led to {'the end' if following is None else following} with reward {reward}, "
            f"which its table does not list; {MEND}"
        )


def _by_pair(steps: list[Step], labels: Sequence[Any]) -> dict[tuple[int, int], Counter[tuple[Any, float]]]:
    seen = defaultdict[tuple[int, int], Counter[tuple[Any, float]]](Counter)
    for step in steps:
        seen[labels[step.state], step.action][None if step.terminated else labels[step.next_state], step.reward] += 1
    return seen


def _loaded_tour(played: Stepped, cap: int) -> list[Step]:
    """Play with loaded dice, so that what happens once in a million steps happens often."""
    rng, twister = np.random.default_rng(SEED), np.random.MT19937(SEED)
    played.env.unwrapped.np_random = np.random.Generator(twister)

    def load() -> Any:
        words = rng.integers(2**32, size=624, dtype=np.uint32)
        words[rng.random(624) < 0.1], words[rng.random(624) < 0.1] = LOW_WORD, HIGH_WORD
        return {"bit_generator": "MT19937", "state": {"key": words, "pos": 0}}

    steps, walk = list[Step](), tour(played, None, cap)
    while len(steps) < LOADED_STEPS:
        twister.state = load()
        set_global_states(load(), (random.Random.VERSION, (*load()["state"]["key"].tolist(), 0), None))
        steps += islice(walk, 100)
    return steps


def _check_starts(core: Any, labels: Sequence[Hashable], fair: Counter[int], loaded: set[int]) -> None:
    met = fair.keys() | loaded
    if not hasattr(core, "initial_state_distrib"):
        if len(met) > 1:
            raise McexpError("it starts in several states; give it their probabilities as initial_state_distrib")
        core.initial_state_distrib = [state in met for state in range(len(labels))]
    chances = np.asarray(core.initial_state_distrib, dtype=np.float64)
    if chances.shape != (len(labels),):
        raise McexpError(f"initial_state_distrib must give one probability for each of {len(labels)} states")
    for state in met:
        if not chances[state] > 0:
            raise McexpError(f"it started in state {labels[state]}, which initial_state_distrib does not list; {MEND}")
    _check_frequencies(chances.tolist(), fair, "its starts")


def _check_frequencies(chances: Sequence[float], counts: Counter[int], what: str) -> None:
    """A likelihood-ratio test, with a threshold from the tail of the gamma distribution that bounds the ratio."""
    n, freedom = counts.total(), sum(chance > 0 for chance in chances) - 1
    evidence = {k: count * math.log(count / (n * chances[k])) for k, count in counts.items()}
    if sum(evidence.values()) > freedom + math.sqrt(2 * freedom * SURPRISE) + SURPRISE:
        k = max(evidence, key=evidence.__getitem__)
        raise McexpError(
            f"{what} do not have the listed probabilities: one listed at {chances[k]:.3g} came up "
            f"{counts[k]:,} times in {n:,}; mend them, or {MEND}"
        )
