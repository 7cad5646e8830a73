"""Feed logged episodes to the update rules of training, and keep what entered each average."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats, Indices
from mcexp.engine.adapters import adapter, settings_of
from mcexp.engine.compile.on_demand import read_only
from mcexp.engine.compile.primitives import borrow
from mcexp.engine.episode import as_episode, buffer_of, empty_buffers, note_visit
from mcexp.engine.part import Part
from mcexp.engine.state import Shared, agent_of, fresh_memory, legal_lists
from mcexp.engine.tables import blank
from mcexp.errors import McexpError
from mcexp.learning import monte_carlo, off_policy, step_sizes
from mcexp.logs.log import UNKNOWN, Log
from mcexp.logs.options import WEIGHTED, Options
from mcexp.offline.episodes import Entries, Errors, errors_of_mean

COMPILE_FROM = 20_000  # steps; below this, plain Python finishes before Numba has loaded
RULE: Any = None  # given their values for each replay
STEP_SIZE: Any = None


class Steps(NamedTuple):
    offsets: Indices
    entry: Indices
    reward: Floats
    ratio: Floats  # empty on-policy
    last_row: Indices  # per episode: the row of the table that holds its tail's value


class Visits(NamedTuple):
    """Episode `e` made the visits `offsets[e]:offsets[e + 1]`, its latest step first."""

    offsets: Indices
    step: Indices
    entry: Indices
    target: Floats
    weight: Floats  # times 2^scale; both are empty on-policy
    scale: Indices


@dataclass(frozen=True, eq=False)
class Averages:
    value: Floats  # per entry; NaN where nothing was learned
    updates: Indices
    totals: Floats  # a weighted rule's own tables: the sums of weights, and their scales
    visits: Visits
    options: Options

    @cached_property
    def episode(self) -> Indices:
        """Per visit."""
        offsets = self.visits.offsets
        return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))

    @cached_property
    def count(self) -> Indices:
        """Returns per entry, those of weight zero included."""
        return np.bincount(self.visits.entry, minlength=len(self.value)) if len(self.totals) else self.updates

    @cached_property
    def share(self) -> Floats:
        """How much of each visit's target is left in the final value."""
        entry, alpha = self.visits.entry, self.options.alpha
        if len(self.totals):
            (total, scale), weight = self.totals, self.visits.weight
            if scale.any() or self.visits.scale.any():
                weight = np.ldexp(weight, self.visits.scale - scale.astype(np.int32)[entry])
            share = np.where(total > 0, total, 1.0)[entry]
            return np.divide(weight, share, out=share)
        if alpha is None:
            return (1 / np.maximum(self.updates, 1))[entry]
        order = np.argsort(entry, kind="stable")
        later = np.empty(len(entry))
        later[order] = self.updates.cumsum()[entry[order]] - np.arange(1, len(entry) + 1)
        return alpha * (1 - alpha) ** later

    def errors(self) -> Errors:
        visits = self.visits
        return errors_of_mean(visits.offsets, visits.entry, self.share, visits.target, np.nan_to_num(self.value))


def replay(log: Log, entries: Entries, options: Options, tails: Floats | None = None) -> Averages:
    """One pass. An episode with a last state is completed with that state's value in `tails`."""
    rule = Part(getattr(off_policy, options.sampling) if options.sampling else monte_carlo.monte_carlo)
    step_size = Part(step_sizes.sample_average)
    if options.alpha is not None:
        step_size = Part(step_sizes.constant, {"value": float(options.alpha)})
    tables = list(rule.table_keys.values())
    parts = {"RULE": adapter(rule, "after_episode", tables), "STEP_SIZE": adapter(step_size, "step_size")}

    # The table has a row per entry, then one per tail, which no update touches, then `end`.
    tails = np.zeros(0) if tails is None else tails
    end = entries.count + len(tails)
    last_row = np.where((log.last == UNKNOWN) | (not len(tails)), end, entries.count + log.last)
    shared = Shared(
        *legal_lists(np.ones((1, end, 1), bool)), np.ones((1, end + 1, 1)), float(options.gamma), 0, False, True
    )
    memory = fresh_memory(
        1,
        shared,
        entries.are_pairs,
        0.0,
        [blank(shape, {"state": end + 1, "action": 1}) for shape in rule.tables.values()],
    )
    memory.q[0, entries.count : end, 0] = tails

    ratio = log.ratio if options.sampling else np.zeros(0)
    logged: list[NDArray[Any]] = [log.offsets, entries.of_step, log.reward, ratio, last_row.astype(np.int32)]
    steps = Steps._make(map(read_only, logged))
    visits = _room_for_visits(steps)
    buffers = empty_buffers(1, int(np.diff(log.offsets).max()), (end + 1, 1))
    inputs = (steps, visits, memory, shared, buffers, settings_of(step_size))
    try:
        run(_replay, parts, len(log.reward), inputs, entries.are_pairs, entries.every_visit)
    except OverflowError:
        raise _too_large(log, options) from None

    value, updates = memory.q[0, : entries.count, 0], memory.visits[0, : entries.count, 0]
    if not np.isfinite(value).all():
        raise _too_large(log, options)
    visits = Visits._make([visits.offsets, *(array[: visits.offsets[-1]] for array in visits[1:])])
    totals = np.array([table[0, :, 0] for table in memory.own])
    return Averages(np.where(updates > 0, value, np.nan), updates, totals, visits, options)


def run(function: Callable[..., None], constants: Mapping[str, Any], work: int, *arguments: Any) -> None:
    """Call `function` with `constants` among its globals: compiled, if the work is worth it."""
    if work >= COMPILE_FROM:
        from mcexp.engine.compile.compiler import compiled

        compiled(function, constants, arguments)(*arguments)
    else:
        with np.errstate(all="ignore"):
            FunctionType(function.__code__, {**function.__globals__, **constants})(*arguments)


def _room_for_visits(steps: Steps) -> Visits:
    n, weighed = len(steps.reward), len(steps.ratio)
    return Visits(
        offsets=np.zeros(len(steps.offsets), np.int64),
        step=np.empty(n, np.int32),
        entry=np.empty(n, np.int32),
        target=np.empty(n),
        weight=np.empty(weighed),
        scale=np.empty(weighed, np.int32),
    )


def _replay(inputs: Any, learns_q: bool, every_visit: bool) -> None:
    steps, visits, memory, shared, buffers, step_size_settings = borrow(inputs)
    agent = agent_of(memory, 0, shared, False, learns_q, STEP_SIZE, step_size_settings)
    buffer, weighs, kept = buffer_of(buffers, 0), len(steps.ratio) > 0, 0
    for number in range(len(steps.last_row)):
        first, free = steps.offsets[number], len(buffer.visits)
        length = steps.offsets[number + 1] - first
        for t in range(length):
            step = first + t
            buffer.states[t], buffer.rewards[t] = steps.entry[step], steps.reward[step]
            if weighs:
                buffer.ratios[t] = steps.ratio[step]
            free = note_visit(buffer, free, t, steps.entry[step], 0, number, every_visit)

        episode = as_episode(buffer, length, free, steps.last_row[number])
        RULE((), agent.own, agent, None, episode)

        for t in episode.visits:
            visits.step[kept], visits.entry[kept] = first + t, episode.states[t]
            visits.target[kept] = episode.returns[t]
            if weighs:
                visits.weight[kept], visits.scale[kept] = episode.weights[t], episode.scales[t]
            kept += 1
        visits.offsets[number + 1] = kept


def _too_large(log: Log, options: Options) -> McexpError:
    unweighted = options.sampling and options.sampling not in WEIGHTED
    return log.too_large("choose weighted sampling" if unweighted else "scale the rewards down")
