"""Find the function that a `_target_` names."""

import importlib
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from mcexp.errors import McexpError
from mcexp.files import own_code
from mcexp.files.blame import blamed

# For checking settings, which asks often: each module is kept until one of its files changes.
_inspected: dict[tuple[str, tuple[Path, ...]], tuple[own_code.OwnFiles, ModuleType]] = {}


def load_function(target: str, folders: Sequence[Path]) -> Callable[..., Any]:
    module, _, name = target.rpartition(".")
    if not module or not all(word.isidentifier() for word in target.split(".")):
        raise McexpError(f"_target_: {target} names no function; write it as my_file.my_function")
    if module in sys.stdlib_module_names and any((folder / f"{module}.py").exists() for folder in folders):
        raise McexpError(f"{module}.py has the name of one of Python's own modules; rename your file")
    found = _imported(module) if module.startswith("mcexp.") else _own_module(module, tuple(folders))
    if found is None and not module.startswith("mcexp."):
        file = "a file" if module == "__main__" else f"{module.replace('.', '/')}.py"
        raise McexpError(f"_target_: {target} needs {file} to be stored with the run; put it beside the conf folder")
    function = getattr(found, name, None)
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise McexpError(f"_target_: {target}, but {module} has no function {name}; correct the name")
    return function


def _own_module(name: str, folders: tuple[Path, ...]) -> ModuleType | None:
    if name == "__main__":
        return None
    with own_code.lock:
        if own_code.active():
            return _imported(name)
        if (kept := _inspected.get((name, folders))) and kept[0].is_current():
            return kept[1]
        own = own_code.OwnFiles(folders, [name])
        with own.in_use():
            if module := _imported(name):
                _inspected[name, folders] = own, module
        return module


def _imported(name: str) -> ModuleType | None:
    with blamed(f"importing {name}"):
        try:
            return importlib.import_module(name)
        except ModuleNotFoundError as error:
            if not f"{name}.".startswith(f"{error.name}."):
                raise
            return None
