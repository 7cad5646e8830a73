"""Compile a command's kernels on the spare cores, while this process opens the store and begins the first jobs."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from mcexp.config.files import own_groups
from mcexp.config.settings import Settings
from mcexp.config.signatures import COMPILED
from mcexp.forking import can_fork, copies, usable_cores
from mcexp.keys import flattened


@contextmanager
def compiling_ahead(jobs: Sequence[Settings]) -> Iterator[None]:
    """The kernels come back through the cache on disk. No job's own Python is run twice at once."""
    safe = [job for job in jobs if not job.debug and set(own_groups(job.config)) <= set(COMPILED)]
    kinds = list({_kind(job): job for job in safe}.values())[::-1]  # this process works from the other end
    spare = min(len(kinds) - ("numba" in sys.modules), min(job.workers or usable_cores() for job in jobs) - 1)
    with copies([partial(_compile, kinds[k::spare]) for k in range(spare if can_fork() else 0)]):
        yield


def _kind(job: Settings) -> str:
    """Numbers are a kernel's arguments, so jobs that differ only in them nearly always share it."""
    return json.dumps(
        {key: type(one) in (int, float) or one for key, one in flattened(job.config).items()}, default=str
    )


def _compile(jobs: Sequence[Settings]) -> None:
    from mcexp.config.assembly import assemble
    from mcexp.config.build import experiment_of, program_of
    from mcexp.runner.trials import run_trials

    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    for job in jobs:
        with suppress(Exception):  # the job itself will say
            least = {key: 1 for key in ("trials", "checkpoints", "episodes", "steps") if key in job.config}
            assembly = assemble(replace(job, config=job.config | least, workers=1))
            with assembly.in_use():
                program_of(assembly).compile()  # the longest first, before anything is solved
            run_trials(experiment_of(assembly))
