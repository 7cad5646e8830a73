"""From checked settings to an experiment. Whatever can still be refused is refused here, before any record."""

import os

import numpy as np

from mcexp.config.assembly import Assembly, assemble
from mcexp.config.repeatability import refuse_unrepeatable
from mcexp.config.settings import Settings
from mcexp.engine.loop import Budget
from mcexp.engine.program import Program
from mcexp.mdp.task import Live
from mcexp.runner.experiment import Experiment, checkpoint_positions
from mcexp.runner.sizes import check_memory
from mcexp.runner.truth import truth_for

ROLLOUTS = 20


def build(settings: Settings) -> Experiment:
    return experiment_of(assemble(settings))


def experiment_of(assembly: Assembly) -> Experiment:
    refuse_unrepeatable(assembly)
    settings, task, method = assembly.settings, assembly.task, assembly.method
    config = settings.config
    unit = "steps" if "steps" in config else "episodes"
    # Python steps one live environment at a time, however many threads wait for it.
    workers = 1 if isinstance(task.dynamics, Live) else settings.workers or usable_cores()
    check_memory(task, config["trials"], min(config["checkpoints"], config[unit]), workers)
    truth = truth_for(method, task)
    budget = Budget(*(float(config.get(key, np.inf)) for key in Budget._fields))
    program = Program(method, task, budget, settings.debug)
    if not program.is_built_in:
        with assembly.in_use():
            program.compile()
    return Experiment(
        config=config,
        program=program,
        truth=truth,
        seed=config["seed"],
        trials=config["trials"],
        unit=unit,
        checkpoints=checkpoint_positions(config[unit], config["checkpoints"], config["spacing"]),
        rollouts=config["env"].get("rollouts", ROLLOUTS),
        workers=workers,
        surroundings=assembly.in_use,
    )


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
