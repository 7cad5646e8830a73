"""Models in .npz files: dense, as pymdptoolbox has them, or sparse, with an entry per transition."""

from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.files.messages import about
from mcexp.files.numpy_files import input_arrays
from mcexp.mdp.builder import build_model, check_size
from mcexp.mdp.model import Model

Arrays = dict[str, NDArray[Any]]
LabelledModel = tuple[Model, list[Hashable], list[Hashable]]  # with its states and actions
SPARSE = ("state", "action", "next_state", "probability", "reward")
NAMES = ("states", "actions")
OPTIONAL = ("start", "terminal", "discount", *NAMES)
SEPSIS = {"tx_mat": "P", "r_mat": "R", "d_0": "start"}  # icu-sepsis's names; it keeps other data beside them


def read_npz(path: Path) -> LabelledModel:
    found = input_arrays(path)
    if state_first := "tx_mat" in found:
        found = {ours: found[theirs] for theirs, ours in SEPSIS.items() if theirs in found}
    with about(path):
        arrays = {name.lower(): array for name, array in found.items()}
        required = arrays.keys() - OPTIONAL
        if len(arrays) < len(found) or required not in ({"p", "r"}, set(SPARSE)):
            raise McexpError(
                f"it holds {', '.join(map(repr, found))}; save the arrays P and R, or {', '.join(SPARSE)}, "
                f"and besides them only {', '.join(OPTIONAL)}"
            )
        for name, array in found.items():
            if name.lower() not in NAMES and (array.dtype.kind not in "biuf" or not array.size):
                raise McexpError(f"{name} holds no real numbers; fill it with them")
        _discount(arrays.get("discount"))
        dense = "p" in arrays
        outcomes, n_states, n_actions = _dense(arrays["p"], arrays["r"], state_first) if dense else _sparse(arrays)
        check_size(n_states, n_actions)
        states, actions = _names(arrays, "states", n_states), _names(arrays, "actions", n_actions)
        terminal = arrays.get("terminal", np.zeros(n_states))
        if terminal.shape != (n_states,) or not np.isin(terminal, (0, 1)).all():
            raise McexpError(f"terminal is no mask; give true or false for each of {n_states} states")
        model = build_model(states, actions, **outcomes, start=arrays.get("start"), terminal=terminal)
        if (bare := model.terminal & (terminal == 0)).any():
            state = states[int(bare.argmax())]
            raise McexpError(f"state {state!r} has no transitions; give it some, or mark it in terminal")
    return model, states, actions


def stated_discount(path: Path) -> float | None:
    """Only that array is read. What is wrong with the file is left for `read_npz` to say."""
    with suppress(Exception), np.load(path, allow_pickle=False) as arrays:
        return _discount(next(arrays[name] for name in arrays if name.lower() == "discount"))
    return None


def _discount(array: NDArray[Any] | None) -> float | None:
    if array is not None and not (array.size == 1 and 0 <= array.item() <= 1):
        raise McexpError("its discount is not one number from 0 to 1; mend it or leave it out")
    return None if array is None else float(array.item())


def _dense(p: NDArray[Any], r: NDArray[Any], state_first: bool) -> tuple[Arrays, int, int]:
    """The shape tells the order of the axes. With as many actions as states, the action is first by default."""
    if p.ndim == 3 and p.shape[0] == p.shape[2] and (state_first or p.shape[1] != p.shape[2]):
        p, r = p.swapaxes(0, 1), r.swapaxes(0, 1) if r.shape == p.shape else r
    if p.ndim != 3 or p.shape[1] != p.shape[2]:
        raise McexpError(f"P has shape {p.shape}; give P[action, state, next state] or P[state, action, next state]")
    n_actions, n_states, _ = p.shape
    if r.shape == (n_states,):
        r = r[None, :, None]
    elif r.shape == (n_states, n_actions):
        r = r.T[:, :, None]
    elif r.shape != p.shape:
        raise McexpError(f"R has shape {r.shape}; give R[state, action] {n_states, n_actions} or R{p.shape}")
    # Empty rows and bad rewards are listed too, so that they are refused by name.
    listed = (p != 0) | ~np.isfinite(r)
    listed[:, :, 0] |= ~listed.any(axis=2)
    check_size(n_states, n_actions, int(listed.sum()))
    action, state, successor = np.nonzero(listed)
    values = {"probability": p[listed], "reward": np.broadcast_to(r, p.shape)[listed]}
    return {"state": state, "action": action, "successor": successor, **values}, n_states, n_actions


def _sparse(arrays: Arrays) -> tuple[Arrays, int, int]:
    if len({arrays[name].shape for name in SPARSE}) > 1:
        raise McexpError(f"{', '.join(SPARSE)} differ in shape; give each an entry per transition")
    for name in SPARSE[:3]:
        if arrays[name].dtype.kind not in "iu" or arrays[name].min() < 0:
            raise McexpError(f"{name} holds something other than indices; give whole numbers from 0")
    outcomes = {name.replace("next_state", "successor"): arrays[name] for name in SPARSE}
    n_states = 1 + max(int(arrays[name].max()) for name in ("state", "next_state"))
    return outcomes, n_states, 1 + int(arrays["action"].max())


def _names(arrays: Arrays, kind: str, count: int) -> list[Hashable]:
    if kind not in arrays:
        return list(range(count))
    names = arrays[kind]
    if names.dtype.kind not in "iuU" or names.shape != (count,) or len(np.unique(names)) < count:
        raise McexpError(f"{kind} does not name each of the {count} {kind} once; mend it or leave it out")
    return list(names.tolist())
