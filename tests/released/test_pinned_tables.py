"""The one place where earlier output is the truth: while RESULTS_VERSION stands, no table may change by a bit.

If a change is meant to alter one, raise RESULTS_VERSION and pin the new hashes under it.
"""

import hashlib
import json
import platform
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from mcexp.learning.off_policy import Sampling
from mcexp.version import RESULTS_VERSION
from tests.support import learned, run

BUILT_IN = Path(__file__).parents[2] / "conf"
PINNED = json.loads(Path(__file__).with_name("pinned_tables.json").read_text())[str(RESULTS_VERSION)]


def table_hash(line):
    np.savez("model.npz", P=[[[0.3, 0.7], [1, 0]], [[0, 1], [0.123, 0.877]]], R=[[0, 1], [2, -1]])
    np.save("features.npy", np.arange(10).reshape(5, 2) / 10)
    result = run(f"{line} env.max_steps=50 steps=5000 trials=2 checkpoints=2 seed=7")
    tables = learned(result)[0], result.visits, result.fingerprints  # the fingerprints cover any other tables
    return hashlib.sha256(b"".join(table.tobytes() for table in tables)).hexdigest()[:16]


@pytest.mark.skipif((platform.system(), platform.machine()) != ("Linux", "x86_64"), reason="exp and pow round apart")
@pytest.mark.parametrize("line", PINNED)
def test_the_tables_keep_their_bits(line):
    assert table_hash(line) == PINNED[line]


def test_every_built_in_part_is_pinned():
    groups = ("algorithm", "env", "exploration", "schedule", "step_size", "features")
    options = {f"{group}={file.stem}" for group in groups for file in (BUILT_IN / group).glob("*.yaml")}
    options |= {f"algorithm.sampling={name}" for name in get_args(Sampling)}
    assert options <= {word for line in PINNED for word in line.split()}
