"""Opening the text, YAML and NumPy files that describe environments and policies. None can run code."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.errors import McexpError

MAX_TEXT_BYTES = 20 * 10**6
MAX_ARRAY_BYTES = 2 * 10**9
YAML_SUFFIXES = (".yaml", ".yml")


@contextmanager
def about(place: object) -> Iterator[None]:
    """Say in which file, or where in it, the errors raised inside lie."""
    try:
        yield
    except McexpError as error:
        raise McexpError(f"{place}: {error}") from None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise McexpError(f"{path} is over the limit of {MAX_TEXT_BYTES // 10**6} MB; use CSV or NumPy")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise McexpError(f"cannot read {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise McexpError(f"{path} is not UTF-8 text; save it as that") from None


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of an .npz file by name, or that of an .npy file under the name ""."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
        else:
            size = path.stat().st_size
        if size <= MAX_ARRAY_BYTES:
            with path.open("rb") as file:
                loaded = np.load(file, allow_pickle=False)
                return {"": loaded} if isinstance(loaded, np.ndarray) else {n: np.asarray(loaded[n]) for n in loaded}
    except OSError as error:
        raise McexpError(f"cannot read {path}: {error.strerror}; check the path") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise McexpError(
            f"{path} is damaged or holds pickled objects; save plain arrays, making sparse matrices dense"
        ) from None
    raise McexpError(f"{path} unpacks to over the limit of {MAX_ARRAY_BYTES // 10**9} GB; use sparse arrays")


def read_yaml(path: Path) -> Any:
    """The root node. Nodes know their lines, and leave names such as `no`, `on` and `010` as typed."""
    import yaml

    text, loader = read_text(path), getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        root = yaml.compose(text, loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise McexpError(f"{place}: not valid YAML ({getattr(error, 'problem', 'bad text')}); mend it") from None
    if root is None:
        raise McexpError(f"{path} is empty; check that it was saved in full")
    return root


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
