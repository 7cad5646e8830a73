"""Exact answers: large models, as whole processes."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.measure import Row, process

MCEXP = [sys.executable, "-m", "mcexp"]
TRAINING = ["trials=2", "episodes=100000", "checkpoints=10", "tracking=none"]
LIMIT_MB = 2000


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        process([*MCEXP, *TRAINING], folder)  # fills the compiler's cache
        tasks = {
            "random model, 100,000 states": _random_model(folder / "wide.npz", 100_000, 4, 4),
            "random model, 50 actions": _random_model(folder / "busy.npz", 2_000, 50, 9),
            "50x50 lake": _lake(50),
        }
        for what, settings in tasks.items():
            solving = process([*MCEXP, "solve", *settings], folder)
            training = process([*MCEXP, *settings, *TRAINING], folder)
            yield Row(f"{what}: mcexp solve", solving.cpu, "CPU s")
            detail = f"{training.cpu:.1f} CPU s"
            yield Row(f"{what}: solve and train", training.peak_mb, "MB", at_most=LIMIT_MB, detail=detail)


def _random_model(path: Path, n_states: int, n_actions: int, branches: int) -> list[str]:
    """Uneven chances of going anywhere, where sparse LU fills in; one step in twenty ends the episode."""
    rng = np.random.default_rng(0)
    state, action, branch = np.indices((n_states, n_actions, branches))
    onward = 0.95 * rng.dirichlet(np.ones(branches - 1), (n_states, n_actions))
    np.savez(
        path,
        state=state,
        action=action,
        next_state=np.where(branch == 0, n_states, rng.integers(n_states, size=state.shape)),
        probability=np.insert(onward, 0, 0.05, axis=2),
        reward=rng.normal(size=state.shape),
        terminal=np.arange(n_states + 1) == n_states,
    )
    return ["env=file", f"env.path='{path}'", "env.gamma=0.99"]


def _lake(side: int) -> list[str]:
    cells = np.where(np.random.default_rng(1).random((side, side)) < 0.1, "H", "F")
    cells[0, 0], cells[-1, -1] = "S", "G"
    return [f"env.map=[{','.join(map(''.join, cells))}]", "env.max_steps=1000"]
