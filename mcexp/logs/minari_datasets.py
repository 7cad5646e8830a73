"""A Minari dataset, which Minari itself reads, as a DataFrame with a row per step."""

import json
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mcexp.errors import McexpError
from mcexp.files.formats import MAX_ROWS

MOST_PARTS = 64  # numbers in one observation; more are a picture, which no table can learn from


def is_dataset(source: Any) -> bool:
    return hasattr(source, "iterate_episodes") or (isinstance(source, str | os.PathLike) and bool(_folder(source)))


def _folder(source: str | os.PathLike[str]) -> Path | None:
    """From the dataset's folder, its `data` folder, or the HDF5 file in that."""
    path = Path(source).expanduser()
    places = [path.parent] if path.suffix.lower() == ".hdf5" else [path / "data", path]
    return next((place for place in places if os.path.isfile(place / "metadata.json")), None)  # noqa: PTH113


def steps_frame(source: Any) -> tuple[pd.DataFrame, str]:
    """With the name for messages."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the Minari dataset"
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = source if hasattr(source, "iterate_episodes") else _opened(name)
            if not 0 < dataset.total_steps <= MAX_ROWS:
                raise McexpError(f"{name} has {dataset.total_steps:,} steps; give one with 1 to {MAX_ROWS:,}")
            episodes = [_columns(episode, name) for episode in dataset.iterate_episodes()]
    except ImportError:
        raise McexpError(f"{name} is a Minari dataset; to read it, pip install 'mcexp[minari]'") from None
    except McexpError:
        raise
    except Exception as error:  # Minari passes on whatever its storage raises
        raise McexpError(f"Minari cannot read {name} ({error!r}); download or write it again") from None
    columns = {role: np.concatenate([episode[role] for episode in episodes]) for role in episodes[0]}
    return pd.DataFrame({role: _cells(column) for role, column in columns.items()}), name


def _opened(name: str) -> Any:
    from minari import MinariDataset

    folder = _folder(name)
    assert folder is not None
    # Without these Minari would make the environment, and so run whatever code the dataset names.
    if not {"observation_space", "action_space"} <= json.loads((folder / "metadata.json").read_bytes()).keys():
        raise McexpError(f"{name} does not state its spaces; write it again with a current Minari")
    return MinariDataset(folder)


def _columns(episode: Any, name: str) -> dict[str, NDArray[Any]]:
    states, actions = (np.hstack(list(_parts(values))) for values in (episode.observations, episode.actions))
    if states.shape[1] > MOST_PARTS:
        raise McexpError(f"{name} has observations of {states.shape[1]:,} numbers; a table needs at most {MOST_PARTS}")
    return {
        "episode": np.full(len(actions), episode.id),
        "observations": states[:-1],
        "actions": actions,
        "rewards": episode.rewards,
        "next_observations": states[1:],
        "terminations": episode.terminations,
        "truncations": episode.truncations,
    }


def _parts(values: Any) -> Iterator[NDArray[Any]]:
    """[step, number] for each part of a Tuple or Dict space."""
    if isinstance(values, dict | tuple):
        for part in (values[key] for key in sorted(values)) if isinstance(values, dict) else values:
            yield from _parts(part)
    else:
        yield np.asarray(values, object if isinstance(values, list) else None).reshape(len(values), -1)


def _cells(column: NDArray[Any]) -> Any:
    return column.ravel() if column.size == len(column) else list(map(tuple, column.tolist()))
