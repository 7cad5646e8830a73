"""Find the function that a `_target_` names, and the files of the user's that it is made of."""

import ast
import importlib
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import FunctionType
from typing import Any

from mcexp.errors import McexpError

_imported: dict[str, tuple[Path, bytes]] = {}  # the user's modules, as they were when imported
_lock = threading.RLock()


def load_function(target: str, folders: Sequence[Path]) -> Callable[..., Any]:
    module, _, name = target.rpartition(".")
    if not module or not all(word.isidentifier() for word in target.split(".")):
        raise McexpError(f"_target_: {target} names no function; write it as my_file.my_function")
    if module == "__main__" or not (module.startswith("mcexp.") or module in module_files([module], folders)):
        file = "a file" if module == "__main__" else f"{module.replace('.', '/')}.py"
        raise McexpError(f"_target_: {target} needs {file} to be stored with the run; put it beside the conf folder")
    with importable([module], folders), blamed(f"importing {module}"):
        try:
            function = getattr(importlib.import_module(module), name, None)
        except ModuleNotFoundError as error:
            if not f"{module}.".startswith(f"{error.name}."):
                raise
            function = None
    function = getattr(function, "py_func", function)
    if not isinstance(function, FunctionType):
        raise McexpError(f"_target_: {target}, but {module} has no function {name}; correct the name")
    return function


def module_files(modules: Iterable[str], folders: Sequence[Path]) -> dict[str, Path]:
    """Module name -> file, for `modules` and for all that they import from the user's own folders."""
    found: dict[str, Path] = {}
    waiting = [name for name in modules if name.partition(".")[0] != "mcexp"]
    packages = {name.partition(".")[0] for name in waiting}
    while waiting:
        name = waiting.pop()
        package = name.partition(".")[0]
        if name in found or package == "mcexp":
            continue
        if parent := name.rpartition(".")[0]:
            waiting.append(parent)
        roots = [*folders, *map(Path, sys.path)] if package in packages else folders
        stems = [root.joinpath(*name.split(".")) for root in roots]
        candidates = (file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py")))
        if file := next(filter(Path.is_file, candidates), None):
            found[name] = file.resolve()
            waiting += _imports(file, name if file.name == "__init__.py" else parent)
    return dict(sorted(found.items()))


@contextmanager
def importable(modules: Sequence[str], folders: Sequence[Path]) -> Iterator[None]:
    """Within this, the user's modules import as their files are now, even after an edit in a notebook."""
    if all(name.partition(".")[0] == "mcexp" for name in modules):
        yield
        return
    with _lock, tempfile.TemporaryDirectory() as no_bytecode:
        _forget_stale(modules, folders)
        # Python's bytecode cache misses an edit made within the second, and would litter the user's folder.
        before = sys.path[:], sys.pycache_prefix, sys.dont_write_bytecode
        sys.path[:0], sys.pycache_prefix, sys.dont_write_bytecode = map(str, folders), no_bytecode, True
        importlib.invalidate_caches()
        try:
            yield
        finally:
            sys.path[:], sys.pycache_prefix, sys.dont_write_bytecode = before


@contextmanager
def blamed(doing: str) -> Iterator[None]:
    """Turn an error in the user's code into one line that points at it."""
    try:
        yield
    except McexpError:
        raise
    except SyntaxError as error:
        raise McexpError(f"{error.filename}, line {error.lineno}: {error.msg}; correct that line") from error
    except Exception as error:
        theirs = {str(file) for file, _ in _imported.values()}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if str(Path(f.filename).resolve()) in theirs]
        if not frames:
            raise
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise McexpError(f"{frames[-1].filename}, line {frames[-1].lineno}: {cause} (while {doing})") from error


def _forget_stale(modules: Sequence[str], folders: Sequence[Path]) -> None:
    """If one module has changed, drop them all, since any may hold its functions."""
    current = {name: (file, file.read_bytes()) for name, file in module_files(modules, folders).items()}
    packages = {name.partition(".")[0] for name in (*modules, *current)}
    local = {name for name in packages if PathFinder.find_spec(name, list(map(str, folders)))}
    if taken := local & sys.stdlib_module_names & current.keys():
        raise McexpError(f"{taken.pop()}.py has the name of one of Python's own modules; rename your file")
    # A file of the user's that someone else imported may have been edited since.
    stale = {name for name in current.keys() - _imported.keys() if name.partition(".")[0] in local}
    if any(_imported[name] != current.get(name) for name in _imported.keys() & {*modules, *current}):
        stale |= {*_imported, *local}
        _imported.clear()
    for name in stale - sys.stdlib_module_names:
        sys.modules.pop(name, None)
    _imported.update(current)


def _imports(file: Path, package: str) -> list[str]:
    with blamed(f"reading {file}"):
        nodes = list(ast.walk(ast.parse(file.read_bytes(), str(file))))
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            names += [".".join(filter(None, (base, node.module, alias.name))) for alias in node.names]
    return names
