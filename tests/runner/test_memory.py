"""A run is checked against the memory that it may use, which may be far less than the machine's."""

from pathlib import Path

import pytest

from mcexp.errors import McexpError
from mcexp.runner import memory
from tests.cli.commands import write
from tests.support import run

MB = 2**20


@pytest.fixture(autouse=True)
def own_groups(monkeypatch):
    monkeypatch.setattr(memory, "OWN_GROUPS", Path("cgroup"))
    monkeypatch.setattr(memory, "GROUPS", Path("groups"))


@pytest.mark.parametrize(
    "variables",
    [
        {"MEM_PER_NODE": "300"},
        {"MEM_PER_CPU": "100", "CPUS_ON_NODE": "3"},
        {"MEM_PER_CPU": "150", "CPUS_PER_TASK": "2"},
    ],
)
def test_slurms_limit_refuses_a_run_that_the_machine_could_hold(variables, monkeypatch):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    with pytest.raises(McexpError, match=r"0\.3 GB that it may use"):
        run("env=taxi trials=2000 episodes=1")


@pytest.mark.parametrize("value", ["0", "", "lots"])
def test_no_limit_means_the_whole_machine(value, monkeypatch):
    machine = memory.usable_memory()
    monkeypatch.setenv("SLURM_MEM_PER_NODE", value)
    assert memory.usable_memory() == machine


@pytest.mark.parametrize(
    ("own", "limits"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 300 * MB, "other/memory.max": MB}),
        ("0::/", {"memory.max": 300 * MB}),
        ("5:cpu:/\n4:memory:/job", {"memory/job/memory.limit_in_bytes": 300 * MB}),
        ("4:memory:/seen/from/the/host", {"memory/memory.limit_in_bytes": 300 * MB}),
    ],
)
def test_the_tightest_control_group_counts(own, limits):
    write("cgroup", own)
    for name, limit in limits.items():
        write(f"groups/{name}", f"{limit}\n")
    assert memory.usable_memory() == 300 * MB
