"""Writing a supplement."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcexp.errors import McexpError
from mcexp.supplement.manifest import MANIFEST, Entry, files_under, read_manifest, write_manifest
from mcexp.tracking.files import write_files, writing
from mcexp.tracking.identity import value_at, with_values
from mcexp.tracking.provenance import LIBRARIES
from mcexp.tracking.record import read_origin, read_record, write_record
from mcexp.tracking.run import StoredRun, portable

DRAFT = ".partial"
README = """\
# Supplement

{runs} runs of mcexp, made with Python {python} on {platform}.

With mcexp and the versions in `requirements.txt` installed, this trains every run again and compares the
tables bit for bit:

    mcexp reproduce .

`mcexp import .` adds the runs to your own store, for `mcexp ui` and `mcexp report`.

Each folder of `runs` holds a config, its input files, the source of any parts that are not mcexp's own,
the results and the versions used. `supplement.json` holds the SHA-256 digest of every file.
"""


def export(runs: Sequence[StoredRun], out: Path) -> int:
    """Write `runs` to the folder `out`, and return how many trials they hold."""
    draft = out / DRAFT
    with writing(out):
        _check_replaceable(out)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            trials = _write(runs, draft)
            shutil.rmtree(out / "runs", ignore_errors=True)
            for path in sorted(draft.iterdir(), key=lambda path: path.name == MANIFEST):
                path.replace(out / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return trials


def _check_replaceable(out: Path) -> None:
    """Only an earlier export that nobody has touched is overwritten."""
    if out.is_file():
        raise McexpError(f"{out} is a file: give --out a new or empty folder")
    present = {name for name in files_under(out) if not name.startswith(".")}
    if MANIFEST in present:
        manifest = read_manifest(out)
        present -= {MANIFEST, *manifest.digests} - set(manifest.altered(out))
    ours = (MANIFEST, "README.md", "requirements.txt", "runs")
    if clashes := sorted(name for name in present if name.partition("/")[0] in ours):
        raise McexpError(f"exporting would overwrite {out / clashes[0]}: give --out a new or empty folder")


def _write(runs: Sequence[StoredRun], folder: Path) -> int:
    entries, trials, provenances = [], 0, []
    for number, run in enumerate(runs, 1):
        with run.store.artifacts(run) as stored:
            result, origin = read_record(stored), read_origin(stored)
        words = re.sub(r"[^\w.]+", "-", run.name, flags=re.ASCII)[:60].strip("-.")
        entry = Entry(f"runs/{number:03}-{words}", run.run_id, run.experiment, portable(run.tags))
        paths = {key: _without_home(value_at(result.config, key)) for key in origin.inputs}
        write_record(replace(result, config=with_values(result.config, paths)), folder / entry.folder, origin)
        entries.append(entry)
        provenances.append(origin.provenance)
        trials += len(result.visits)
    newest: dict[str, Any] = {"python": "?", "platform": "?", "packages": {}} | provenances[-1]
    readme = README.format(runs=len(runs), python=newest["python"], platform=newest["platform"])
    write_files(folder, {"README.md": readme.encode(), "requirements.txt": _pins(newest["packages"]).encode()})
    write_manifest(folder, entries)
    return trials


def _without_home(path: str) -> str:
    """An absolute path often spells its author's name, which a blind review must not see."""
    if not Path(path).is_absolute():
        return path
    steps = Path(os.path.relpath(path)).parts
    return "/".join(steps) if ".." not in steps else Path(path).name


def _pins(packages: Mapping[str, Any]) -> str:
    """pip obeys options in this file, and the versions may come from someone else's store."""
    pins = [f"{name}=={version}" for name, version in packages.items() if name in LIBRARIES]
    return "".join(f"{pin}\n" for pin in pins if re.fullmatch(r"[\w-]+==[\w.+!]+", pin))
