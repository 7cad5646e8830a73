"""Shared by the tests of the engine."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np

import mcexp
from mcexp.config.jobs import settings_from
from mcexp.config.making import build_method
from mcexp.engine.loop import Budget
from mcexp.engine.program import Program, Trials
from mcexp.engine.rng import streams
from mcexp.mdp.task import Live

PREAMBLE = "from typing import Annotated\nimport numpy as np\nimport mcexp\nfrom mcexp.parts import *\n"


def run(line):
    return mcexp.run("tracking=none", *line.split())


def final(result, metric):
    return result.by_trial(metric)[:, -1]


def learned(result):
    """Every table that it holds."""
    return [table for table in (result.q, result.v, result.policy, *result.tables.values()) if table is not None]


def own(group, name, source, **keys):
    """Write the user's part NAME in mine.py, and its YAML file."""
    Path("mine.py").write_text(f"{PREAMBLE}{source}")
    Path("conf", group).mkdir(parents=True, exist_ok=True)
    Path("conf", group, f"{name}.yaml").write_text(json.dumps({"_target_": f"mine.{name}", **keys}))


def assert_mean(samples, expected, errors=4, slack=0.0):
    """The mean over axis 0 is within `errors` standard errors, plus `slack`, of `expected`."""
    samples = np.asarray(samples)
    allowed = errors * samples.std(axis=0, ddof=1) / np.sqrt(len(samples)) + slack + 1e-12
    assert (abs(samples.mean(axis=0) - expected) <= allowed).all(), (samples.mean(axis=0), expected, allowed)


def train(task, line, episodes, *, debug=False, seed=0, **changes):
    """One trial on a task made by the test. Returns its tables; `q` and `visits` lack the row for `end`."""
    method = replace(build_method(settings_from(line.split()), task), **changes)
    program = Program(method, task, Budget(float(episodes), np.inf), debug)
    environment = task.dynamics.make() if isinstance(task.dynamics, Live) else None
    running = Trials(program, streams(seed, range(1)), environment)
    running.advance(episodes=episodes)
    tables = {key.rpartition(".")[2]: table[0] for key, table in running.tables.items()}
    return SimpleNamespace(**tables | {name: getattr(running.memory, name)[0, :-1] for name in ("q", "visits")})
