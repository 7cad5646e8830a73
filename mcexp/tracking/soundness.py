"""Whether a finished run's files are still as they were stored, and the pictures that can be drawn from them."""

import json
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.files.saving import write_files
from mcexp.result import Result
from mcexp.tracking.mlflow_store import StoreError
from mcexp.tracking.run import FILES, NOTES, StoredRun

PREVIEWS = (".png", "_table.csv")  # these can be drawn again from the rest
CHUNK = 2**24
DRAWN_AT_ONCE = 32


def summary_tags(result: Result, record: Path) -> dict[str, str]:
    """What a later sweep needs in order to skip the run without opening it."""
    return {FILES: json.dumps(checksums(record)), NOTES: json.dumps(result.notes)}


def checksums(folder: Path) -> dict[str, list[int]]:
    """The size and CRC-32 of each entry of a record. A folder counts as one, to keep the list short."""
    found: dict[str, list[int]] = {}
    for entry in sorted(folder.iterdir()):
        size = crc = 0
        for path in sorted(filter(Path.is_file, entry.rglob("*"))) if entry.is_dir() else [entry]:
            with path.open("rb") as file:
                while chunk := file.read(CHUNK):
                    size, crc = size + len(chunk), zlib.crc32(chunk, crc)
        found[entry.name] = [size, crc]
    return found


def is_sound(run: StoredRun) -> bool:
    """False if the run must be made again. Damaged previews are restored."""
    stored = run.json_tag(FILES)
    if not isinstance(stored, dict) or not stored:
        return _reads_whole(run)
    damaged = _damaged(run, stored)
    if damaged and all(name.endswith(PREVIEWS) for name in damaged):
        return _reads_whole(run, redraw=True)
    return not damaged


def _damaged(run: StoredRun, stored: dict[str, list[int]]) -> list[str]:
    if folder := run.store.local_folder(run):
        try:
            found = checksums(folder)
        except OSError:
            found = {}
        return [name for name in stored if stored[name] != found.get(name)]
    sizes = dict.fromkeys(stored, 0)  # a server's files are not fetched for this
    for name, size in run.store.file_sizes(run).items():
        sizes[name.partition("/")[0]] = sizes.get(name.partition("/")[0], 0) + size
    return [name for name in stored if not isinstance(stored[name], list) or stored[name][:1] != [sizes[name]]]


def _reads_whole(run: StoredRun, redraw: bool = False) -> bool:
    """The slow way to tell. It leaves checksums for the next time."""
    try:
        result, origin = run.read()
    except StoreError:
        raise
    except McexpError:
        return False
    if origin.identity(result.config).digest != run.identity:  # a file of text was cut short
        return False
    with suppress(StoreError):  # a store that may only be read
        if redraw:
            from mcexp.paper.previews import previews

            _upload(run, previews(result))
        with run.store.artifacts(run) as folder:
            run.store.set_tags([run.run_id], summary_tags(result, folder))
    return True


def add_pictures(runs: Sequence[StoredRun]) -> int:
    """Draw them for the runs that have none, and say how many those were."""
    from mcexp.forking import results_of
    from mcexp.paper.figures.run_figures import run_figures

    bare = [run for run in runs if not any(name.endswith(".png") for name in run.store.file_sizes(run))]
    for first in range(0, len(bare), DRAWN_AT_ONCE):
        some = bare[first : first + DRAWN_AT_ONCE]
        for run, files in zip(some, results_of([partial(run_figures, run.load()) for run in some]), strict=True):
            _upload(run, files)
            if isinstance(stored := run.json_tag(FILES), dict):
                added = {name: [len(content), zlib.crc32(content)] for name, content in files.items()}
                run.store.set_tags([run.run_id], {FILES: json.dumps(stored | added)})
    return len(bare)


def _upload(run: StoredRun, files: Mapping[str, bytes]) -> None:
    with tempfile.TemporaryDirectory(prefix="mcexp-") as folder:
        write_files(Path(folder), files)
        run.store.upload(run.run_id, Path(folder))
