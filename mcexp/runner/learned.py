"""What a batch of learners knows at a checkpoint, in one form for every kind of learner."""

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Floats
from mcexp.engine.program import Program, Trials
from mcexp.engine.tally import updates
from mcexp.result import Batch
from mcexp.runner.logging_trials import LoggingTrials
from mcexp.runner.table_scores import follow_greedy

NOT_KNOWN = -2
TAKEN = "mcexp.engine.acting.taken"  # the key of the table that counts actions


def table_names(program: Program) -> dict[str, str]:
    """The key of each table that is kept, by its name in a result. The user's have first call on a name."""
    keys = [key for key, table in program.tables.items() if table.kept]
    return {key if (name := key.rpartition(".")[2]) in keys else name: key for key in keys}


class Learned:
    """Arrays have the trial first, and cover all the model's states. Call `update` at each checkpoint."""

    def __init__(self, running: Trials, with_acting: bool) -> None:
        self._running, self._method, self._task = running, running.program.method, running.program.task
        method, memory, n = self._method, running.memory, len(running.clocks)
        asks_acting = with_acting and method.behaviour is None
        self._ask = running.asker(asks_acting) if asks_acting or method.rule.keys() & {"policy", "value"} else None
        self.tables = {name: running.tables[key] for name, key in table_names(running.program).items()}
        self.estimates: Floats | None = memory.q if method.writes_q else None  # [trial, row, column], as `agent.q`
        self.policies: Floats | None = None  # [trial or 1, t, state, action], in any scale: what it learns about
        self.exploring: Floats | None = None  # likewise: what it acts by, unless that is fixed
        self.changed = np.ones(n, np.bool_)  # whose policy differs from that at the last checkpoint
        if method.is_greedy:
            self.policies = np.zeros((n, 1, *self._task.legal.shape))
            self._known = np.full((n, self._task.n_states), NOT_KNOWN, np.int32)

    def update(self) -> None:
        method, memory = self._method, self._running.memory
        if isinstance(self._running, LoggingTrials):
            self._running.estimate()
        if method.is_greedy:
            follow_greedy(memory.greedy, memory.best, memory.n_best, self._known, self._weights[:, 0], self.changed)
        elif method.goal == "prediction" and (self.policies is None or self._running.masks):
            self.policies = np.ascontiguousarray(self._running.shared.policy[:, None, :-1])
        if self._ask:
            answers = self._ask()
            self.exploring = answers.acting
            self.policies = answers.policy if "policy" in method.rule else self.policies
            self.estimates = answers.values if "value" in method.rule else self.estimates

    @property
    def _weights(self) -> Floats:
        assert self.policies is not None
        return self.policies

    @property
    def visits(self) -> NDArray[np.int64]:
        """Updates of `agent.q`; for a learner that makes none, the steps taken."""
        memory = self._running.memory
        if self._method.writes_q:
            return updates(memory.visits, memory.tally)
        taken = self._running.tables[TAKEN]
        return taken if self._method.learn == "q" else taken.sum(axis=2, keepdims=True)

    def as_result(self) -> Batch:
        """Copies of `q`, `v`, `visits` and its own `policy`, those that it has, as a result gives them."""
        method, running, shown = self._method, self._running, len(self._task.states)
        ended = np.broadcast_to(running.shared.n_legal[:, :shown] == 0, (len(running.clocks), shown))
        visits = self.visits[:, :shown].copy()
        found: Batch = {"visits": visits if method.learn == "q" else visits[:, :, 0]}
        if method.writes_q and method.learn == "q":
            q = found["q"] = running.memory.q[:, :shown].copy()
            q[self._illegal()[:, :shown]] = np.nan
            q[ended] = 0
        if self.estimates is not None and method.estimate == "v":
            found["v"] = np.where(ended, 0.0, self.estimates[:, :shown, 0])
        if "policy" in method.rule:
            found["policy"] = self.chances(self._weights)
        return found

    def chances(self, weights: Floats) -> Floats:
        """[trial, state, action] over the labelled states, with t before the state only if it matters."""
        rows = weights[:, :, : len(self._task.states)]
        totals = rows.sum(axis=3, keepdims=True)
        rows = np.repeat(rows / np.where(totals > 0, totals, 1), len(self.changed) // len(rows), axis=0)
        return rows[:, 0] if rows.shape[1] == 1 else rows

    def _illegal(self) -> NDArray[np.bool_]:
        shared = self._running.shared
        illegal = np.ones(shared.legal.shape, np.bool_)
        listed = np.arange(shared.legal.shape[2]) < shared.n_legal[..., None]
        instance, state, _ = np.nonzero(listed)
        illegal[instance, state, shared.legal[listed]] = False
        return np.broadcast_to(illegal, self._running.memory.q.shape)
