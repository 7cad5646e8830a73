"""From checked settings to an experiment. Whatever can still be refused is refused here, before any record."""

import numpy as np

from mcexp.config.assembly import Assembly, assemble
from mcexp.config.fit import check_planning
from mcexp.config.making import drawer
from mcexp.config.repeatability import refuse_unrepeatable
from mcexp.config.settings import Settings
from mcexp.engine.loop import Budget
from mcexp.engine.method import Instance
from mcexp.engine.program import Program
from mcexp.forking import usable_cores
from mcexp.runner.experiment import Experiment, checkpoint_positions
from mcexp.runner.measuring import COUNTS, applicable
from mcexp.runner.sizes import check_memory
from mcexp.runner.truth import phases, truth_for

ROLLOUTS = 20


def build(settings: Settings) -> Experiment:
    return experiment_of(assemble(settings))


def program_of(assembly: Assembly) -> Program:
    settings, task, method = assembly.settings, assembly.task, assembly.method
    check_planning(method.update, task)
    budget = Budget(*(float(settings.config.get(key, np.inf)) for key in Budget._fields))
    watches = not method.writes_q or any(metric.takes(*COUNTS) for metric in assembly.metrics.values())
    return Program(method, task, budget, settings.debug, drawn=assembly.is_drawn, watches=watches)


def experiment_of(assembly: Assembly) -> Experiment:
    refuse_unrepeatable(assembly)
    settings, task, method = assembly.settings, assembly.task, assembly.method
    config = settings.config
    unit = "steps" if "steps" in config else "episodes"
    workers = settings.workers or usable_cores()
    example, program = Instance(task, method), program_of(assembly)
    with assembly.in_use():
        draw = drawer(settings, example)
    check_memory(program, config["trials"], min(config["checkpoints"], config[unit]), workers, "snapshots" in config)
    truths = [truth_for(method, phase.task) for phase in phases(example, config[unit])]
    metrics, left_out = applicable(assembly.metrics, program, truths[-1])
    if program.theirs:
        with assembly.in_use():
            program.compile()
    return Experiment(
        config=config,
        program=program,
        truths=truths,
        seed=config["seed"],
        trials=config["trials"],
        unit=unit,
        checkpoints=checkpoint_positions(config[unit], config["checkpoints"], config["spacing"]),
        rollouts=config["env"].get("rollouts", ROLLOUTS),
        workers=workers,
        surroundings=assembly.in_use,
        draw=draw,
        metrics=metrics,
        left_out=left_out,
    )
