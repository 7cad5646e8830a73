"""YAML files. None can run code, and `${...}` stays text."""

from pathlib import Path
from typing import Any

import yaml

from mcexp.errors import McexpError
from mcexp.files.opening import read_text, reading

YAML_SUFFIXES = (".yaml", ".yml")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
SHORT = 5000  # characters, too few to nest so deeply that the C loader would overflow its stack


def input_yaml(path: Path) -> Any:
    """The root node of a file that the user made, and so can mend. An alias is safe here, since no node is copied.

    Nodes know their lines, and leave names such as `no`, `on` and `010` as typed.
    """
    try:
        with reading(path):
            root = yaml.compose(read_text(path), _LOADER)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise McexpError(f"{place}: not valid YAML ({getattr(error, 'problem', 'bad text')}); mend it") from None
    if root is None:
        raise McexpError(f"{path} is empty; check that it was saved in full")
    return root


def plain_yaml(path: Path) -> Any:
    """Dicts and lists, from what `yaml_bytes` wrote."""
    text = read_text(path)
    # A few lines of aliases can fill memory once the data is copied.
    if "*" in text and any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, _LOADER)):
        raise yaml.YAMLError("it holds YAML aliases")
    return yaml.load(text, _LOADER if len(text) < SHORT else yaml.SafeLoader)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def yaml_bytes(data: Any) -> bytes:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, encoding="utf-8")


def line_of(node: Any) -> int:
    return int(node.start_mark.line) + 1


def yaml_name(node: Any) -> str:
    """A scalar as typed, with null as ""; a list of scalars as "(a, b)"."""
    if node.id == "scalar":
        return "" if node.tag.endswith(":null") else str(node.value).strip()
    if node.id == "sequence" and all(part.id == "scalar" for part in node.value):
        return f"({', '.join(map(yaml_name, node.value))})"
    raise McexpError(f"line {line_of(node)} has a nested entry where a name or number belongs; write one")


def yaml_number(node: Any) -> float:
    """A number, or a fraction such as 1/3."""
    text = yaml_name(node)
    above, _, below = text.partition("/")
    try:
        return float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        raise McexpError(f"line {line_of(node)} has {text!r} for a number; write one such as 0.5") from None


def yaml_mapping(node: Any) -> dict[str, Any]:
    """A mapping's nodes by their keys."""
    if node.id != "mapping":
        raise McexpError(f"line {line_of(node)} is no mapping; write entries as `name: value`")
    entries: dict[str, Any] = {}
    for key, value in node.value:
        if yaml_name(key) in entries:
            raise McexpError(f"line {line_of(key)} repeats {yaml_name(key)!r}; keep one of the two")
        entries[yaml_name(key)] = value
    return entries


def yaml_items(node: Any) -> list[Any]:
    """A list's nodes; a lone scalar counts as a list of one."""
    return list(node.value) if node.id == "sequence" else [node]
