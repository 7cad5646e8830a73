"""Shared by the tests of the engine."""

from dataclasses import replace

import numpy as np

import mcexp
from mcexp.config.jobs import settings_from
from mcexp.config.making import build_method
from mcexp.engine.loop import Budget
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.mdp.task import Live


def run(line):
    return mcexp.run("tracking=none", *line.split())


def final(result, metric):
    return result.by_trial(metric)[:, -1]


def assert_mean(samples, expected, errors=4, slack=0.0):
    """The mean over axis 0 is within `errors` standard errors, plus `slack`, of `expected`."""
    samples = np.asarray(samples)
    allowed = errors * samples.std(axis=0, ddof=1) / np.sqrt(len(samples)) + slack + 1e-12
    assert (abs(samples.mean(axis=0) - expected) <= allowed).all(), (samples.mean(axis=0), expected, allowed)


def train(task, line, episodes, *, debug=False, seed=0, **changes):
    """One trial on a task made by the test. Returns its memory, less the trial axis and the row for `end`."""
    method = replace(build_method(settings_from(line.split()), task), **changes)
    program = Program(method, task, Budget(float(episodes), np.inf), debug)
    environment = task.dynamics.make() if isinstance(task.dynamics, Live) else None
    running = Trials(program, streams(seed, range(1)), environment)
    running.advance(episodes=episodes)
    return running.memory._make(array[0, :-1] for array in running.memory)
