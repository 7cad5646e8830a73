"""Unfinished work on one configuration: its lock, its paused and finished trials, its record until that is stored."""

import platform
import shutil
import time
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock

from mcexp.errors import McexpError
from mcexp.files.digests import digest
from mcexp.files.numpy_files import read_arrays, write_arrays
from mcexp.files.saving import staged, writing
from mcexp.record.format import read_origin, read_record, write_record
from mcexp.record.identity import Origin
from mcexp.result import Batch, Result
from mcexp.version import __version__

TRIALS, PAUSED = f"trials-{__version__}-", f"paused-{__version__}-"  # another release may keep other arrays
SAVE_EVERY_SECONDS = 1.0  # so a short run saves nothing
SAVING_SHARE = 0.03  # of the time, at most


def _read(path: Path) -> Batch | None:
    try:
        return read_arrays(path)
    except (FileNotFoundError, ValueError, EOFError, BadZipFile, zlib.error):  # after a power cut: train them again
        path.unlink(missing_ok=True)
        return None


class PausedTrials:
    """The runner's shelf. Threads may share it."""

    def __init__(self, folder: Path, may_keep: Callable[[], bool] = lambda: True) -> None:
        self._folder, self._may_keep = folder, may_keep

    def paused(self) -> list[range]:
        ends = (path.stem.split("-")[-2:] for path in self._folder.glob(f"{PAUSED}*.npz"))
        return [range(*pair) for pair in sorted((int(start), int(stop)) for start, stop in ends)]

    def put(self, trials: range, saved: Batch) -> bool:
        if not self._may_keep():
            return False
        with writing(self._folder), staged(self._file(trials)) as draft:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_arrays(draft, saved, compress=False)
        return True

    def get(self, trials: range) -> Batch | None:
        return _read(self._file(trials))

    def _file(self, trials: range) -> Path:
        return self._folder / f"{PAUSED}{trials.start}-{trials.stop}.npz"


class Unfinished:
    def __init__(self, workspace: Path, identity: str) -> None:
        self.folder = workspace / identity
        self.record = self.folder / "record"
        self.name = digest(f"{platform.node()} {workspace}".encode())[:12]
        self._lock_file = workspace / f"{identity}.lock"
        self._unsaved: list[Batch] = []
        self._next_save = 0.0

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other process that is at the same work. The lock ends with its process."""
        lock = FileLock(self._lock_file)
        with writing(self.folder.parent):
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

    def saved_trials(self) -> list[Batch]:
        return list(filter(None, map(_read, sorted(self.folder.glob(f"{TRIALS}*.npz")))))

    @contextmanager
    def keeping_trials(self) -> Iterator[None]:
        """If training stops early, save the trials that have finished since the last time."""
        self._next_save = time.monotonic() + SAVE_EVERY_SECONDS
        try:
            yield
        except BaseException:
            with suppress(McexpError):
                self._save()
            raise
        self._unsaved.clear()

    def keep(self, batch: Batch) -> None:
        self._unsaved.append(batch)
        self.save_if_due()

    def save_if_due(self) -> None:
        if time.monotonic() >= self._next_save:
            self._save()

    def _save(self) -> None:
        # Taken first: if an interrupt lands below, trials are repeated rather than saved twice.
        batches, self._unsaved = self._unsaved, []
        if not batches:
            return
        began = time.monotonic()
        with writing(self.folder), staged(self.folder / f"{TRIALS}{uuid.uuid4().hex}.npz") as draft:
            self.folder.mkdir(exist_ok=True)
            write_arrays(draft, {key: np.concatenate([batch[key] for batch in batches]) for key in batches[0]})
        self._next_save = began + max(SAVE_EVERY_SECONDS, (time.monotonic() - began) / SAVING_SHARE)

    def save_record(self, result: Result, origin: Origin) -> None:
        with writing(self.folder), staged(self.record) as draft:
            write_record(result, draft, origin)

    def saved_record(self) -> tuple[Result, Origin] | None:
        """A result that was finished but never reached the store."""
        with suppress(McexpError):  # absent or damaged, so it is made again
            result, origin = read_record(self.record), read_origin(self.record)
            if origin.identity(result.config).digest == self.folder.name:
                return result, origin
        shutil.rmtree(self.record, ignore_errors=True)
        return None

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def clear(self) -> None:
        """Call once the store has the result. Whoever waits for the lock will find it there."""
        self.discard()
        with suppress(OSError):
            self._lock_file.unlink()
