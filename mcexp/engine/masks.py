"""A live environment shows a state's action mask only on arrival, so each trial narrows rules of its own."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.agent import improve_policy
from mcexp.engine.loop import Switches, nothing
from mcexp.engine.state import Memory, Shared, agent_of
from mcexp.errors import McexpError


class Narrowing:
    """Makes forbidden actions illegal ones, before anything is chosen or learned in their state."""

    def __init__(self, shared: Shared, memory: Memory, on: Switches, behaviour: NDArray[np.float64] | None) -> None:
        self.shared, self.behaviour = deepcopy(shared), behaviour
        self.forbidden: list[int] = []  # the entries of the flattened table that were struck out
        self._agent = agent_of(memory, 0, self.shared, on.control, on.learns_q, nothing, ())

    def narrow(self, state: int, allowed: Sequence[int]) -> None:
        agent = self._agent
        if len(allowed) == agent.n_legal[state]:
            return
        agent.legal[state, : len(allowed)], agent.n_legal[state] = allowed, len(allowed)
        legal = np.isin(np.arange(agent.legal.shape[1]), allowed)
        if agent.learns_q:
            agent.q[state, ~legal] = -np.inf
            self.forbidden += (state * len(legal) + np.flatnonzero(~legal)).tolist()
        if agent.control:
            improve_policy(agent, state)
        else:
            _keep_to(legal, agent.policy[state])
        if self.behaviour is not None:
            _keep_to(legal, self.behaviour[state])
            if not agent.control and agent.policy[state, self.behaviour[state] == 0].any():
                raise McexpError(
                    "under the action mask, the behaviour does not cover the policy; use behaviour=uniform"
                )


def _keep_to(legal: NDArray[np.bool_], chances: NDArray[np.float64]) -> None:
    """Share the forbidden actions' probability among the rest: in proportion, or else evenly."""
    if chances[~legal].any():
        kept = chances * legal if chances[legal].any() else legal
        chances[:] = kept / kept.sum()
