"""One job's view of the user's files.

Its modules are imported afresh and apart from the caller's, so a job in a notebook or late in a sweep runs
as it would in a process of its own. Each file is noted as it is read, so what is stored is what ran.
"""

from __future__ import annotations

import hashlib
import importlib
import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any, NamedTuple

from mcexp.errors import McexpError
from mcexp.files.digests import digest, digest_json, digest_source
from mcexp.files.places import is_library, is_mcexp
from mcexp.files.set_order import REVERSED, with_set_calls

LARGEST_KEPT = 200 * 10**6  # bytes of a data file
# Hidden files, likely secrets and pickles count towards a run's identity, but are never stored with it.
NEVER_KEPT = re.compile(
    r"(^|/)\.|secret|token|credential|passw|api.?key|\.(key|pem|env|pkl|pickle|joblib)$", re.IGNORECASE
)

lock = threading.RLock()  # held while a job's modules stand in for the caller's
_active: list[OwnFiles] = []


class Reading(NamedTuple):
    """A file as it was when it was read."""

    name: str | None  # under which it is stored, if it lies in the study's folders
    content: bytes | None  # None if it is not to be stored
    digest: str


class OwnFiles:
    def __init__(self, folders: Sequence[Path], modules: Iterable[str], reverses_sets: bool = False) -> None:
        """`modules` are those that the config names. Their packages count wherever they are."""
        self.folders, self.reverses_sets = tuple(folders), reverses_sets
        self.packages = {name.partition(".")[0] for name in modules} - {"mcexp"}
        self.code: dict[Path, Reading] = {}
        self.data: dict[Path, Reading] = {}
        self._written: set[Path] = set()
        self._modules: dict[str, ModuleType] = {}
        self._path = tuple(map(str, self.folders))  # and what its code adds to `sys.path`
        self._callers_path: list[str] = []

    @contextmanager
    def in_use(self) -> Iterator[None]:
        with lock:
            if self is active():
                yield
                return
            _watch_opening()
            callers, self._callers_path, finder = self._take_modules(), sys.path[:], _Finder(self)
            sys.modules.update(self._modules)
            sys.path[:0] = self._path
            sys.meta_path.insert(sys.meta_path.index(PathFinder), finder)
            importlib.invalidate_caches()
            _active.append(self)
            try:
                yield
            finally:
                _active.pop()
                sys.meta_path.remove(finder)
                self.note_path()
                sys.path[:] = self._callers_path
                self._modules = self._take_modules()
                sys.modules.update(callers)

    def owns(self, module: str, file: str) -> bool:
        package = module.partition(".")[0]
        if package in ("mcexp", "gymnasium", "__main__") or not file.endswith(".py"):
            return False
        if package in self.packages:
            return not is_library(file)
        if not file.startswith(self._path) or "-packages" in file:  # quick, since every module is asked about
            return False
        root = file.removesuffix(os.path.normpath(source_name(module, file)))
        return root != file and (Path(root) in self.folders or not (is_library(file) or _holds_installs(root)))

    def note_path(self) -> None:
        known = (*self._path, *self._callers_path)
        added = [str(Path(entry).absolute()) for entry in sys.path if entry not in known]
        self._path = tuple(dict.fromkeys([*added, *self._path]))

    def _take_modules(self) -> dict[str, ModuleType]:
        names = [name for name, file in _imported() if self.owns(name, file)]
        # A folder with no __init__.py is a module too, and holds on to those within it.
        folders = {name[:end] for name in names for end, letter in enumerate(name) if letter == "."}
        return {name: sys.modules.pop(name) for name in {*names, *folders} if name in sys.modules}

    def note_installed(self) -> None:
        """An installed package that the config names is stored too, though it is not imported afresh."""
        for name, file in _imported():
            is_named = name.partition(".")[0] in self.packages and file.endswith(".py")
            if (is_named or self.owns(name, file)) and Path(file) not in self.code:
                self.note_source(name, file)

    def note_source(self, module: str, file: str) -> bytes:
        source = Path(file).read_bytes()
        self.code[Path(file)] = Reading(source_name(module, file), source, digest_source(source))
        return source

    def note_data(self, typed: Path) -> Reading | None:
        file = Path(os.path.abspath(typed))  # noqa: PTH100  (a link is stored under its own name)
        if file in self._written or file in self.code or not file.is_file() or is_library(str(file)):
            return None
        name = self._data_name(file, typed)
        if file.stat().st_size <= LARGEST_KEPT and not NEVER_KEPT.search(name or "/".join(file.parts[-2:])):
            content = file.read_bytes()
            now = Reading(name, content, digest(content))
        else:
            with file.open("rb") as stream:
                now = Reading(name, None, hashlib.file_digest(stream, "sha256").hexdigest())
        if self.data.setdefault(file, now).digest != now.digest:
            raise McexpError(f"{file} changed while the job was using it; run the command again")
        return now

    def note_opened_unseen(self) -> None:
        """The files that the code names in formats whose libraries open them without Python's help."""
        for source, read in list(self.code.items()):
            for name in _OPENED_UNSEEN.findall((read.content or b"").decode(errors="replace")):
                _ = self.note_data(Path(name)) or self.note_data(source.parent / name)

    def note_writing(self, typed: Path) -> None:
        """What the code writes itself, such as a log, is no input."""
        file = Path(os.path.abspath(typed))  # noqa: PTH100
        self._written.add(file)
        self.data.pop(file, None)

    def _data_name(self, file: Path, typed: Path) -> str | None:
        """Its path from the working folder or, if the code gave it in full, from the nearest of the user's."""
        roots = [Path.cwd()]
        if typed.is_absolute():
            roots += [*self.folders, *(path.parents[str(read.name).count("/")] for path, read in self.code.items())]
        names = [file.relative_to(root).as_posix() for root in roots if file.is_relative_to(root)]
        return min(names, key=len, default=None)

    @property
    def readings(self) -> dict[Path, Reading]:
        return self.code | self.data

    def digest(self) -> str:
        """Of all that has been read: comments and the folder's own place do not count."""
        return digest_json(sorted((read.name or "", read.digest) for read in self.readings.values()))

    def is_current(self) -> bool:
        try:
            return all(file.read_bytes() == read.content for file, read in self.code.items())
        except OSError:
            return False

    @property
    def uses_numba(self) -> bool:
        return any(_IMPORTS_NUMBA.search(read.content or b"") for read in self.code.values())


def active() -> OwnFiles | None:
    return _active[-1] if _active else None


def source_name(module: str, file: str) -> str:
    return module.replace(".", "/") + ("/__init__.py" if Path(file).name == "__init__.py" else ".py")


def _imported() -> list[tuple[str, str]]:
    """Each module's name and file. Asking a lazy module for `__file__` might load it."""
    spaces = [(name, vars(module)) for name, module in list(sys.modules.items()) if type(module) is ModuleType]
    return [(name, file) for name, space in spaces if isinstance(file := space.get("__file__"), str)]


@cache
def _holds_installs(folder: str) -> bool:
    return any(Path(folder).glob("*.dist-info"))


_OPENED_UNSEEN = re.compile(r"""["']([^"'\n]{1,200}\.(?:parquet|feather|arrow|h5|hdf5|nc|sqlite3?))["']""")
_IMPORTS_NUMBA = re.compile(rb"^[ \t]*(from|import) [\w ,]*\bnumba\b", re.MULTILINE)


class _Finder:
    def __init__(self, files: OwnFiles) -> None:
        self._files = files

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        self._files.note_path()
        if spec is None or not self._files.owns(name, str(spec.origin)):
            return None
        if name in sys.stdlib_module_names:
            raise McexpError(f"{name}.py has the name of one of Python's own modules; rename your file")
        spec.loader = _Loader(name, str(spec.origin), self._files)
        return spec


class _Loader(SourceFileLoader):
    """Uses no cache: Python's misses an edit made within the second, and Numba's an edit to another file."""

    def __init__(self, name: str, path: str, files: OwnFiles) -> None:
        super().__init__(name, path)
        self._files = files

    def get_code(self, fullname: str) -> CodeType:
        source = self._files.note_source(self.name, self.path)
        return self.source_to_code(with_set_calls(source) if self._files.reverses_sets else source, self.path)

    def exec_module(self, module: ModuleType) -> None:
        code = self.get_code(self.name)
        vars(module).update(REVERSED if self._files.reverses_sets else {})
        if not self._files.uses_numba:
            return exec(code, vars(module))
        config: Any = importlib.import_module("numba").config
        before, config.CACHE_DIR = config.CACHE_DIR, tempfile.mkdtemp(dir=_scratch().name)
        try:
            return exec(code, vars(module))
        finally:
            config.CACHE_DIR = before


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mcexp-")


@cache
def _watch_opening() -> None:
    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _active and not isinstance(arguments[0], int) and _for_own_code(sys._getframe(1)):
            writes = arguments[2] & (os.O_WRONLY | os.O_CREAT)  # "r+" reads what is there, as np.memmap does
            (_active[-1].note_writing if writes else _active[-1].note_data)(Path(os.fsdecode(arguments[0])))

    sys.addaudithook(on_event)


def _for_own_code(frame: FrameType | None) -> bool:
    """Whether code of the user's, which mcexp has called, is behind this call. Importing and compiling are not."""
    theirs = False
    while frame:
        file, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        if not theirs and module.startswith((__name__, "importlib._bootstrap", "numba.", "linecache")):
            return False
        if theirs and is_mcexp(file):
            return True
        theirs |= not (is_mcexp(file) or is_library(file) or file == "<string>")
        frame = frame.f_back
    return False
