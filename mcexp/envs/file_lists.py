"""Models as lists of transitions between named states, in a table or in YAML."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mcexp.envs.file_arrays import LabelledModel
from mcexp.errors import McexpError
from mcexp.files.cells import Labels
from mcexp.files.inputs import about, line_of, read_yaml, yaml_items, yaml_mapping, yaml_name, yaml_number
from mcexp.files.table import Grid, Table, listed, name_key
from mcexp.files.tables import read_table
from mcexp.mdp.builder import build_model

COLUMNS = {  # in the order of a YAML transition written as a list
    "state": ["s", "from", "from_state", "source"],
    "action": ["a"],
    "probability": ["p", "prob"],
    "next_state": ["next", "to", "to_state", "s'", "s2", "successor"],
    "reward": ["r"],
    "done": ["terminal", "terminated"],
    "start": ["initial", "start_probability"],
}
ROLES = {name_key(name): role for role, names in COLUMNS.items() for name in (role, *names)}
YAML_KEYS = ("transitions", "start", "terminal", "states", "actions", "name", "description")
ENDINGS = ("end", "terminal")  # next states that need no declaring


def read_table_list(path: Path) -> LabelledModel:
    table = read_table(path, COLUMNS)
    return _model(table, _start_column(table) if table.has("start") else None)


def read_yaml_list(path: Path) -> LabelledModel:
    root = read_yaml(path)
    with about(path):
        entries = {"transitions": root} if root.id == "sequence" else yaml_mapping(root)
        entries = {key.lower(): node for key, node in entries.items()}
        for key in entries:
            if key not in YAML_KEYS:
                mend = f"set env.{key} instead" if key in ("gamma", "max_steps") else f"use {listed(YAML_KEYS)}"
                raise McexpError(f"the key {key!r} has no meaning here; {mend}")
        if "transitions" not in entries or entries["transitions"].id != "sequence":
            raise McexpError("it has no list of transitions; write one under `transitions:`")
        nodes = entries["transitions"].value
        if not nodes:
            raise McexpError("its list of transitions is empty; add some")
        records = [_record(node) for node in nodes]
        declared = {
            key: [yaml_name(node) for node in yaml_items(entries[key])]
            for key in ("terminal", "states", "actions")
            if key in entries
        }
        start = _yaml_start(entries["start"]) if "start" in entries else None
    header = list(COLUMNS)
    lines = [line_of(node) for node in nodes]
    grid = Grid(header, lambda place: [record.get(header[place]) for record in records], lines)
    return _model(Table(str(path), grid, COLUMNS), start, **declared)


def _record(node: Any) -> dict[str, Any]:
    if node.id == "sequence" and len(node.value) in (5, 6):
        fields = dict(zip(COLUMNS, node.value, strict=False))
    elif node.id == "mapping":
        fields = {ROLES.get(name_key(key), key): value for key, value in yaml_mapping(node).items()}
    else:
        fields = {}
    if not {"state", "action", "next_state"} <= fields.keys() <= COLUMNS.keys() - {"start"}:
        raise McexpError(
            f"line {line_of(node)} has the fields {listed(fields) or 'of no transition'}; give state, action "
            "and next_state, and besides them only probability, reward and done"
        )
    record: dict[str, Any] = {"probability": 1.0, "reward": 0.0}
    for role, value in fields.items():
        record[role] = repr(yaml_number(value)) if role in ("probability", "reward") else yaml_name(value)
    return record


def _yaml_start(node: Any) -> dict[str, float]:
    if node.id == "mapping":
        return {name: yaml_number(chance) for name, chance in yaml_mapping(node).items()}
    names = dict.fromkeys(map(yaml_name, yaml_items(node)))
    return {name: 1 / len(names) for name in names}


def _start_column(table: Table) -> dict[str, float]:
    """A row's `start` speaks of its state: a mark, for equally likely starts, or a probability."""
    try:
        chances, marks = table.flags("start").astype(np.float64), True
    except McexpError:
        chances, marks = np.nan_to_num(table.numbers("start", optional=True)), False
    states = table.labels("state")
    start: dict[str, float] = {}
    for row in np.flatnonzero(chances).tolist():
        name = states.names[states.codes[row]]
        if start.setdefault(name, chances[row]) != chances[row]:
            raise table.error(row, f"state {name!r} has another start probability above; give it one")
    return {name: 1 / len(start) for name in start} if marks else start


def _model(
    table: Table,
    start: Mapping[str, float] | None,
    terminal: Sequence[str] = (),
    states: Sequence[str] = (),
    actions: Sequence[str] = (),
) -> LabelledModel:
    origins, moves = table.labels("state"), table.labels("action")
    targets = table.labels("next_state", optional=True)
    _refuse_respellings(table, "state", origins, meant={*states, *targets.names})
    _refuse_respellings(table, "action", moves, meant=set(actions))
    sources = dict.fromkeys([*origins.names, *filter(None, terminal)])
    state_index, action_index = _numbered(states, sources), _numbered(actions, moves.names)
    end = len(state_index)

    def indices(names: list[str], codes: NDArray[np.int32], index: dict[str, int]) -> NDArray[np.int64]:
        return np.array([*(index.get(name, -1) for name in names), end])[codes]  # an empty cell ends

    state = indices(origins.names, origins.codes, state_index)
    action = indices(moves.names, moves.codes, action_index)
    endings = {name: end for name in targets.names if name.casefold() in ENDINGS}
    successor = indices(targets.names, targets.codes, endings | state_index)
    if table.has("done"):
        successor[table.flags("done")] = end
    for role, found, mend in (
        ("state", state, "add it to states"),
        ("action", action, "add it to actions"),
        ("next_state", successor, "give it transitions, or mark this one done"),
    ):
        if (found < 0).any():
            row = int(found.argmin())
            raise table.error(row, f"the {role} {table.cell(role, row)!r} is unknown; check its spelling, or {mend}")

    probability = table.numbers("probability") if table.has("probability") else 1.0
    reward = table.numbers("reward")
    with about(table.name):
        for name in [*(start or ()), *sources]:
            if name not in state_index:
                raise McexpError(f"the start or terminal state {name!r} is unknown; check its spelling")
        for name in state_index:
            if name not in sources:
                raise McexpError(f"the state {name!r} has no transitions; give it some, or list it as terminal")
        labels = _labels(state_index), _labels(action_index)
        model = build_model(
            *labels,
            state=state,
            action=action,
            probability=probability,
            successor=successor,
            reward=reward,
            start=None if start is None else [start.get(name, 0.0) for name in state_index],
            terminal=np.isin(list(state_index), terminal) if terminal else None,
        )
    return model, *labels


def _refuse_respellings(table: Table, role: str, found: Labels, meant: set[str]) -> None:
    """`Home` beside `home` would split a state's actions between two states, and no sum would show it."""
    first: dict[str, int] = {}
    for code, name in enumerate(found.names):
        twin = found.names[first.setdefault(normalize("NFKC", name).casefold().rstrip("."), code)]
        if twin != name and not {twin, name} <= meant:
            row = int((found.codes == code).argmax())
            raise table.error(row, f"the {role} {name!r} is also spelt {twin!r}; spell it one way")


def _numbered(declared: Sequence[str], found: Iterable[str]) -> dict[str, int]:
    """In the declared order; else numbers by size, and names as they first appear."""
    names = list(dict.fromkeys(declared or found))
    if not declared and _are_numbers(names):
        names.sort(key=int)
    return {name: number for number, name in enumerate(names)}


def _labels(names: Iterable[str]) -> list[Hashable]:
    return list(map(int, names)) if _are_numbers(names) else list(names)


def _are_numbers(names: Iterable[str]) -> bool:
    return all(map(re.compile(r"0|-?[1-9][0-9]{0,17}").fullmatch, names))
