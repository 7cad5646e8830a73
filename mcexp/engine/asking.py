"""Ask a learner about every state: its own policy, its own values, and the chances that it acts by."""

from typing import NamedTuple

from mcexp.arrays import Floats
from mcexp.engine.acting import fill_chances
from mcexp.engine.agent import legal_actions
from mcexp.engine.compile.primitives import borrow, by_reference
from mcexp.engine.loop import Inputs, Parts, Switches, Trial, rest_of_trial, schedule


class Answers(NamedTuple):
    """A policy has one t unless it is indexed by time, and none if it is not asked for."""

    policy: Floats  # [trial, t, state, action]
    acting: Floats  # likewise
    values: Floats  # [trial, state, 1], with the row for `end`


def ask(parts: Parts, on: Switches, inputs: Inputs, blanks: Answers) -> None:
    borrowed, (policy, acting, values) = borrow(inputs), borrow(blanks)
    for i in range(len(values)):
        trial = by_reference(Trial(borrowed[-1][i], borrowed[-2][i], *rest_of_trial(parts, on, borrowed, i)))
        agent, settings = trial.agent, trial.settings
        for state in range(agent.end):
            if agent.n_legal[state] == 0:
                continue
            values[i, state, 0] = parts.value(settings.value, agent.own, agent, state)
            parameter = schedule(trial, state, trial.clock.t) if on.schedule_each_step else trial.clock.parameter
            for t in range(policy.shape[1]):
                fill_chances(agent, t, state, parameter, policy[i, t, state])
            for t in range(acting.shape[1]):
                for action in legal_actions(agent, state):
                    chance = parts.probability(settings.probability, agent.own, agent, t, state, action, parameter)
                    acting[i, t, state, action] = chance
