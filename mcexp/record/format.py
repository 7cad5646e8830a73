"""A run's folder of artifacts: everything needed to read its result, or to make it again."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import yaml

from mcexp.errors import McexpError
from mcexp.files.numpy_files import read_arrays, write_arrays
from mcexp.files.places import input_name
from mcexp.files.saving import inside, write_files
from mcexp.files.yaml_files import plain_yaml, yaml_bytes
from mcexp.mdp.layout import Layout
from mcexp.record.identity import Origin
from mcexp.result import CURVE_KEYS, Reference, Result

FORMAT = 2  # format 1, which is read too, lacks `digests`, `own`, `late`, `unstored`, `limits` and all of `BY_NAME`
INDEX = "record.json"
BY_NAME = {"tables": "own_tables.npz", "snapshots": "snapshots.npz", "instances": "instances.npz"}  # fields of Result
POLICY_GROUPS = ("policy", "behaviour")
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError, EOFError, RecursionError, MemoryError)


def write_record(result: Result, folder: Path, origin: Origin | None = None) -> None:
    origin = origin or Origin()
    reference = vars(result.reference)
    index = {
        "format": FORMAT,
        "engine": origin.engine,
        "inputs": list(origin.inputs),
        "sources": list(origin.sources),
        "digests": origin.digests,
        "own": origin.own,
        "late": origin.late,
        "unstored": origin.unstored,
        "reference": {name: value for name, value in reference.items() if name not in ("v", "q")},
        "arrays": [name for name in BY_NAME if getattr(result, name)],
        "limits": result.limits,
        "notes": result.notes,
        "states": result.states,
        "actions": result.actions,
        "layout": result.layout and asdict(result.layout),
        "paths": result.paths,
    }
    files = {
        INDEX: json.dumps(index, default=np.generic.item).encode(),
        "config.yaml": yaml_bytes(result.config),
        "versions.json": json.dumps(origin.provenance, indent=2).encode(),
        **{input_name(result.config, key): content for key, content in origin.inputs.items()},
        **{f"sources/{name}": text for name, text in origin.sources.items()},
    }
    write_files(folder, files)
    write_arrays(folder / "tables.npz", {name: getattr(result, name) for name in ("q", "v", "visits", "policy")})
    for name, file in BY_NAME.items():
        if arrays := getattr(result, name):
            write_arrays(folder / file, arrays)
    details = {"fingerprints": result.fingerprints, "terminal": result.terminal, **origin.policies}
    write_arrays(folder / "details.npz", {**details, "exact_v": reference["v"], "exact_q": reference["q"]})
    result.curves.to_parquet(folder / "curves.parquet", compression="zstd", index=False)


def refuse_unstorable(labels: list[Any]) -> None:
    def plain(label: Any) -> Any:
        if isinstance(label, np.generic):
            return label.item()
        raise McexpError(f"{label!r} cannot be stored as a state or action; use text, numbers, or tuples of them")

    json.dumps(labels, default=plain)


def read_record(folder: Path) -> Result:
    import pandas as pd
    from pyarrow.parquet import ParquetFile

    with _reading(folder) as index:
        tables = read_arrays(inside(folder, "tables.npz"))
        details = read_arrays(inside(folder, "details.npz"))
        with ParquetFile(inside(folder, "curves.parquet")) as file:
            if file.metadata.num_rows != details["fingerprints"].size:
                raise ValueError("curves.parquet does not have a row per trial and checkpoint")
            curves = file.read(use_threads=False)
        result = Result(
            config=plain_yaml(inside(folder, "config.yaml")),
            states=[_label(state) for state in index["states"]],
            actions=[_label(action) for action in index["actions"]],
            q=tables.get("q"),
            v=tables.get("v"),
            visits=tables["visits"],
            curves=pd.DataFrame({name: curves[name].to_numpy() for name in curves.column_names}),
            fingerprints=details["fingerprints"],
            terminal=details["terminal"],
            reference=Reference(**index["reference"], v=details.get("exact_v"), q=details.get("exact_q")),
            layout=index["layout"] and Layout.from_dict(index["layout"]),
            paths=index["paths"],
            notes=index["notes"],
            policy=tables.get("policy"),
            limits={name: (float(low), float(high)) for name, (low, high) in index.get("limits", {}).items()},
        )
        for name in index.get("arrays", []):
            getattr(result, name).update(read_arrays(inside(folder, BY_NAME[name])))
        _check_consistent(result)
        return result


def read_origin(folder: Path) -> Origin:
    with _reading(folder) as index:
        config = plain_yaml(inside(folder, "config.yaml"))
        details = read_arrays(inside(folder, "details.npz"))
        return Origin(
            engine=str(index["engine"]),
            inputs={key: inside(folder, input_name(config, key)).read_bytes() for key in index["inputs"]},
            sources={name: inside(folder, f"sources/{name}").read_bytes() for name in index["sources"]},
            policies={group: details[group] for group in POLICY_GROUPS if group in details},
            provenance=_provenance(json.loads(inside(folder, "versions.json").read_bytes())),
            digests={group: str(made) for group, made in index.get("digests", {}).items()},
            own=[group for group in index.get("digests", {}) if group in index["own"]],
            late={name: str(made) for name, made in index.get("late", {}).items()},
            unstored=list(map(str, index.get("unstored", []))),
        )


@contextmanager
def _reading(folder: Path) -> Iterator[dict[str, Any]]:
    """The record's index. Whatever goes wrong in the block is reported as damage to the record."""
    try:
        index = json.loads(inside(folder, INDEX).read_bytes())
        if index["format"] not in range(1, FORMAT + 1):
            raise McexpError(f"{folder} is in format {index['format']!r}, not {FORMAT}: upgrade mcexp")
        yield index
    except McexpError:
        raise
    except (*_DAMAGE, StopIteration, NotImplementedError, BadZipFile, zlib.error, yaml.YAMLError) as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise McexpError(
            f"the run's files in {folder} are missing or damaged ({cause}): "
            "restore them, or repeat the run with force=true"
        ) from None


def _check_consistent(result: Result) -> None:
    shape = (result.config["trials"], len(result.states), len(result.actions))
    tables = [table for table in (result.q, result.v, result.visits) if table is not None]
    others = [*result.tables.values(), *result.snapshots.values(), *result.instances.values()]
    if result.policy is not None:
        others.append(result.policy)
        tables.append(result.policy[:, 0] if result.policy.ndim == 4 else result.policy)
    if len(tables) < 2 and result.headline != "train_return":
        raise ValueError("tables.npz lacks what was learned")
    if any(array.shape[:1] != shape[:1] or array.dtype.kind not in "fiub" for array in others):
        raise ValueError("an array does not hold numbers for each trial")
    if any(table.ndim < 2 or table.shape != shape[: table.ndim] for table in tables):
        raise ValueError("tables.npz does not fit the run's trials, states and actions")
    if any(array.dtype.kind not in "fiu" for array in [*tables, result.curves.to_numpy()]):
        raise ValueError("a table holds something other than numbers")
    if result.fingerprints.ndim != 2 or len(result.fingerprints) != shape[0]:
        raise ValueError("details.npz does not fit the run's trials")
    if not set(CURVE_KEYS) <= set(result.curves):
        raise ValueError(f"curves.parquet lacks one of {', '.join(CURVE_KEYS)}")
    _ = repr(result), result.headline  # these need the config's names, its goal and that goal's metric
    panels = result.layout.panels if result.layout else []
    drawn = [*result.paths, *(row for panel in panels for row in panel.states)]
    if not all(-1 <= state < len(result.states) for states in drawn for state in states):
        raise ValueError("record.json draws a state that the run does not have")


def _provenance(stored: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(stored.get("packages", {}), dict):
        raise ValueError("versions.json does not list versions by name")
    if stored.get("git") and set(stored["git"].keys()) != {"commit", "dirty"}:
        raise ValueError("versions.json does not give a git commit and its state")
    return stored


def _label(stored: Any) -> Any:
    """Labels are hashable, so what JSON gives back as a list was a tuple."""
    return tuple(map(_label, stored)) if isinstance(stored, list) else stored
