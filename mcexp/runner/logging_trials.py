"""Trials that keep their episodes, for the estimators that look at all of them at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine import tape
from mcexp.engine.program import NO_LIMIT, Trials
from mcexp.errors import McexpError
from mcexp.offline.episodes import Episodes, Guess, Policy, Steps

MOST_STEPS = 10_000_000  # of one trial
BYTES_A_STEP, BYTES_AT_WORK = 40, 100  # kept, with room to grow; and while an estimator works on them
COLUMNS = {"state": np.int32, "pair": np.int32, "reward": float, "ratio": float, "last_state": np.int32}
TOO_MANY = (
    f"this estimator keeps every step, and is limited to {MOST_STEPS:,} a trial; lower episodes, or give a budget "
    "of steps"
)


class LoggingTrials(Trials):
    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._logs = [{name: np.empty(0, kind) for name, kind in COLUMNS.items()} for _ in self.clocks]
        self._sizes = np.zeros(len(self.clocks), np.int64)

    def advance(self, episodes: int = NO_LIMIT, steps: int = NO_LIMIT, allowance: int = NO_LIMIT // 2) -> bool:
        for left in range(allowance, 0, -tape.ROOM):
            arrived = super().advance(episodes, steps, min(left, tape.ROOM))
            self._empty_tapes()
            if arrived:
                return True
        return False

    def _empty_tapes(self) -> None:
        tapes, lengths = (self.tables[f"{tape.__name__}.{name}"] for name in ("tape", "length"))
        for trial in np.flatnonzero(lengths).tolist():
            state, action, *rest = tapes[trial, : lengths[trial, 0]].T
            first, last = self._sizes[trial], self._sizes[trial] + len(state)
            if last > MOST_STEPS:
                raise McexpError(TOO_MANY)
            log = self._logs[trial]
            for name, new in zip(COLUMNS, (state, state * self.program.task.n_actions + action, *rest), strict=True):
                if last > len(log[name]):
                    log[name] = np.concatenate([log[name][:first], np.empty(last // 2 + len(new), COLUMNS[name])])
                log[name][first:last] = new
            self._sizes[trial], lengths[trial] = last, 0

    def estimate(self) -> None:
        """Fill the table of values. An entry that has no estimate keeps its initial value."""
        method, memory = self.program.method, self.memory
        for trial in np.flatnonzero(self._sizes).tolist():
            log = self._episodes(trial)
            with np.errstate(all="ignore"):
                found = method.update.function(log)(log.pairs if method.learn == "q" else log.states)
            q, visits = memory.q[trial, :-1].reshape(-1), memory.visits[trial, :-1].reshape(-1)
            known = ~np.isnan(found.value)
            q[visits > 0] = method.initial_value
            q[known], visits[:] = found.value[known], found.count * known

    def _episodes(self, trial: int) -> Episodes:
        *columns, last_state = (column[: self._sizes[trial]] for column in self._logs[trial].values())
        ends = np.flatnonzero(last_state != tape.GOES_ON)
        task, method = self.instances[trial % len(self.instances)]
        chances = self.shared.policy[trial % len(self.shared.policy), :-1]
        policy = Policy(np.repeat(np.arange(task.n_states), task.n_actions), chances.ravel())
        q_hat = None if method.q_hat is None else Guess(method.q_hat.ravel(), (chances * method.q_hat).sum(axis=1))
        steps = Steps(np.append(0, ends + 1), *columns)
        every_visit = method.visit == "every"
        return Episodes(steps, last_state[ends], task.n_states, float(task.gamma), every_visit, policy, q_hat)

    def saved(self) -> dict[str, NDArray[Any]]:
        logs = {
            f"log.{trial}.{name}": column[: self._sizes[trial]]
            for trial, log in enumerate(self._logs)
            for name, column in log.items()
        }
        return super().saved() | logs

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        super().restore(saved)
        self._logs = [{name: saved[f"log.{trial}.{name}"] for name in COLUMNS} for trial in range(len(self._logs))]
        self._sizes[:] = [len(log["state"]) for log in self._logs]
