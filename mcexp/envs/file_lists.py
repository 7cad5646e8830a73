"""Models as lists of transitions between named states, in a table or in YAML."""

import json
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mcexp.arrays import Indices
from mcexp.envs.file_arrays import LabelledModel
from mcexp.errors import McexpError
from mcexp.files.cells import LabelColumn, packed
from mcexp.files.formats import parse_sheet
from mcexp.files.labels import lookalikes
from mcexp.files.messages import about, listed
from mcexp.files.opening import read_bytes
from mcexp.files.sheet import RawSheet, Sheet, name_key
from mcexp.files.yaml_files import input_yaml, line_of, yaml_items, yaml_mapping, yaml_name, yaml_number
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
FORMS = (
    "give a table or YAML list of state, action, probability, next_state and reward, Gymnasium's P as JSON, or an "
    ".npz of P and R"
)
ENDINGS = ("end", "terminal")  # next states that need no declaring


def read_sheet_list(path: Path) -> LabelledModel:
    data = read_bytes(path)
    sheet = (path.suffix.lower() == ".json" and _gymnasium_sheet(data, path)) or parse_sheet(data, str(path), COLUMNS)
    if not any(map(sheet.has, ("state", "next_state"))):
        raise McexpError(f"{path} has no state column, so it is no list of transitions; {FORMS}")
    return _model(sheet, _start_column(sheet) if sheet.has("start") else None)


def _gymnasium_sheet(data: bytes, path: Path) -> Sheet | None:
    """`P[state][action]`, which lists (probability, next state, reward, terminated). None for any other JSON."""

    def members(node: Any) -> Iterable[tuple[Any, Any]]:
        if not isinstance(node, dict | list):
            raise TypeError
        return node.items() if isinstance(node, dict) else enumerate(node)

    try:
        rows = [
            (str(state), str(action), *outcome)
            for state, actions in members(json.loads(data))
            for action, outcomes in members(actions)
            for _, outcome in members(outcomes)
        ]
        columns = [list(column) for column in zip(*rows, strict=True)]
    except (ValueError, TypeError, RecursionError):
        return None
    if len(columns) != len(header := list(COLUMNS)[:-1]):
        return None
    return Sheet(str(path), RawSheet(header, lambda place: packed(columns[place]), range(1, len(rows) + 1)), COLUMNS)


def read_yaml_list(path: Path) -> LabelledModel:
    root = input_yaml(path)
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
    raw = RawSheet(header, lambda place: [record.get(header[place]) for record in records], lines)
    return _model(Sheet(str(path), raw, COLUMNS), start, **declared)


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


def _start_column(sheet: Sheet) -> dict[str, float]:
    """A row's `start` speaks of its state: a mark, for equally likely starts, or a probability."""
    try:
        chances, marks = sheet.flags("start").astype(np.float64), True
    except McexpError:
        chances, marks = np.nan_to_num(sheet.numbers("start", optional=True)), False
    states = sheet.labels("state")
    start: dict[str, float] = {}
    for row in np.flatnonzero(chances).tolist():
        name = states.names[states.codes[row]]
        if start.setdefault(name, chances[row]) != chances[row]:
            raise sheet.error(row, f"state {name!r} has another start probability above; give it one")
    return {name: 1 / len(start) for name in start} if marks else start


def _model(
    sheet: Sheet,
    start: Mapping[str, float] | None,
    terminal: Sequence[str] = (),
    states: Sequence[str] = (),
    actions: Sequence[str] = (),
) -> LabelledModel:
    origins, moves = sheet.labels("state"), sheet.labels("action")
    targets = sheet.labels("next_state", optional=True)
    _refuse_respellings(sheet, "state", origins, meant={*states, *targets.names})
    _refuse_respellings(sheet, "action", moves, meant=set(actions))
    sources = dict.fromkeys([*origins.names, *filter(None, terminal)])
    state_index, action_index = _numbered(states, sources), _numbered(actions, moves.names)
    end = len(state_index)

    def indices(names: list[str], codes: Indices, index: dict[str, int]) -> Indices:
        return np.array([*(index.get(name, -1) for name in names), end])[codes]  # an empty cell ends

    state = indices(origins.names, origins.codes, state_index)
    action = indices(moves.names, moves.codes, action_index)
    endings = {name: end for name in targets.names if name.casefold() in ENDINGS}
    successor = indices(targets.names, targets.codes, endings | state_index)
    if sheet.has("done"):
        successor[sheet.flags("done")] = end
    for role, found, mend in (
        ("state", state, "add it to states"),
        ("action", action, "add it to actions"),
        ("next_state", successor, "give it transitions, or mark this one done"),
    ):
        if (found < 0).any():
            row = int(found.argmin())
            raise sheet.error(row, f"the {role} {sheet.cell(role, row)!r} is unknown; check its spelling, or {mend}")

    probability = sheet.numbers("probability") if sheet.has("probability") else 1.0
    reward = sheet.numbers("reward")
    with about(sheet.name):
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


def _refuse_respellings(sheet: Sheet, role: str, found: LabelColumn, meant: set[str]) -> None:
    """`Home` beside `home` would split a state's actions between two states, and no sum would show it."""
    for twin, name in lookalikes(found.names):
        if not {twin, name} <= meant:
            row = int((found.codes == found.names.index(name)).argmax())
            raise sheet.error(row, f"the {role} {name!r} is also spelt {twin!r}; spell it one way")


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
