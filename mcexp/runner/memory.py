"""How much memory a job may use: the machine's, or less under a scheduler or in a container."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

ASSUMED_MEMORY = 16 * 2**30  # where the system does not say
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

_granted: ContextVar[float | None] = ContextVar("granted", default=None)


def usable_memory() -> float:
    """In bytes."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else ASSUMED_MEMORY
    return _granted.get() or min([machine, *_slurm_limits(), *_cgroup_limits()])


@contextmanager
def granted(size: float) -> Iterator[None]:
    """For checking jobs that will run on another machine, with `size` bytes each."""
    token = _granted.set(size)
    try:
        yield
    finally:
        _granted.reset(token)


def _slurm_limits() -> Iterator[int]:
    def number(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdecimal() else 0

    cores = number("CPUS_ON_NODE") or number("CPUS_PER_TASK") or 1
    if megabytes := number("MEM_PER_NODE") or number("MEM_PER_CPU") * cores:  # 0 is the whole node
        yield megabytes * 2**20


def _cgroup_limits() -> Iterator[int]:
    """Linux holds a process to the limit of its control group and of each one above that."""
    with suppress(OSError):
        for line in os.fsdecode(OWN_GROUPS.read_bytes()).splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers not in ("", "memory"):  # version 2 names none
                continue
            group, file = Path(path.lstrip("/")), "memory.limit_in_bytes" if controllers else "memory.max"
            for level in (group, *group.parents):
                with suppress(OSError, ValueError):  # there is no such file, or it says "max"
                    yield int((GROUPS / controllers / level / file).read_bytes())
