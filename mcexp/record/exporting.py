"""Writing a supplement."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from mcexp.errors import McexpError
from mcexp.files.saving import write_files, writing
from mcexp.keys import value_at, with_values
from mcexp.record.format import write_record
from mcexp.record.identity import Origin
from mcexp.record.manifest import MANIFEST, Entry, files_under, read_manifest, write_manifest
from mcexp.record.names import run_name
from mcexp.record.provenance import LIBRARIES
from mcexp.result import Result

DRAFT = ".partial"
README = """\
# Supplement

{runs} runs of mcexp, made with Python {python} on {platform}.

With mcexp and the versions in `requirements.txt` installed, this trains every run again and compares the
tables bit for bit:

    mcexp reproduce .

`mcexp import .` adds the runs to your own store, for `mcexp ui` and `mcexp report`.

Each folder of `runs` holds a config, its input files, any parts that are not mcexp's own with
their data, the results and the versions used. `supplement.json` holds the SHA-256 digest of every file.
"""


class Export(NamedTuple):
    trials: int
    files: dict[str, bool]  # the user's own that went along, and whether each spells out their home folder
    lacking: set[str]  # what the runs need and could not take along


def export(runs: Iterable[tuple[Entry, Result, Origin]], out: Path) -> Export:
    """Write `runs` to the folder `out`, one at a time. Each entry is given its folder here."""
    draft = out / DRAFT
    with writing(out):
        _check_replaceable(out)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            written = _write(runs, draft)
            # The manifest goes last and comes first: wherever this is stopped, it vouches for what is there.
            shutil.rmtree(out / "runs", ignore_errors=True)
            for name in ("README.md", "requirements.txt"):
                (out / name).unlink(missing_ok=True)
            for path in sorted(draft.iterdir(), key=lambda path: path.name != MANIFEST):
                path.replace(out / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    return written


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


def _write(runs: Iterable[tuple[Entry, Result, Origin]], folder: Path) -> Export:
    entries, trials, provenances = [], 0, []
    files: dict[str, bool] = {}
    lacking: set[str] = set()
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for number, (entry, result, origin) in enumerate(runs, 1):
        paths = {key: _anonymous(value_at(result.config, key), names) for key in origin.inputs}
        config = with_values(_without_places(result.config, names), paths)
        words = re.sub(r"[^\w.]+", "-", run_name(config), flags=re.ASCII)[:60].strip("-.")
        entry = replace(entry, folder=f"runs/{number:03}-{words}")
        write_record(replace(result, config=config), folder / entry.folder, origin)
        entries.append(entry)
        provenances.append(origin.provenance)
        trials += len(result.visits)
        lacking.update(origin.unstored)
        if "env" in origin.own and ":" not in (name := str(config["env"].get("id", ":"))) and not origin.sources:
            lacking.add(f"the code that registers {name}")
        for name, content in [*origin.sources.items(), *((paths[key], text) for key, text in origin.inputs.items())]:
            files[name] = files.get(name, False) or f"{Path.home()}{os.sep}".encode() in content
    newest: dict[str, Any] = {"python": "?", "platform": "?", "packages": {}} | provenances[-1]
    readme = README.format(runs=len(entries), python=newest["python"], platform=newest["platform"])
    write_files(folder, {"README.md": readme.encode(), "requirements.txt": _pins(newest["packages"]).encode()})
    write_manifest(folder, entries)
    return Export(trials, files, lacking)


def _without_places(node: Any, names: dict[str, dict[str, str]]) -> Any:
    """The same settings, but for any text that names a place outside the study."""
    if isinstance(node, dict):
        return {key: _without_places(value, names) for key, value in node.items()}
    if isinstance(node, list):
        return [_without_places(value, names) for value in node]
    return _anonymous(node, names) if isinstance(node, str) and _leads_outside(node) else node


def _leads_outside(text: str) -> bool:
    """Other text has slashes too, as a maze's rows may, so a path must be somebody's home or be found here."""
    if re.match(r"file:/|[A-Za-z]:[/\\]|[/\\](home|Users|root|scratch|mnt)[/\\]", text):
        return True
    place = os.path.expanduser(text)  # noqa: PTH111  (any text will do)
    named = [path for path in (place, os.path.dirname(place)) if re.search(r"\w", path)]  # noqa: PTH120
    return place.startswith(("/", "../")) and any(map(os.path.exists, named))


def _anonymous(path: str, names: dict[str, dict[str, str]]) -> str:
    """A path often spells its author's name, which a blind review must not see. Namesakes are numbered."""
    is_folder = os.path.isdir(path) and ".." not in (within := Path(os.path.relpath(path))).parts  # noqa: PTH112
    name = within.as_posix() if is_folder else PureWindowsPath(path).name
    namesakes = names[name]
    return namesakes.setdefault(path, f"{len(namesakes) + 1}/{name}" if namesakes else name)


def _pins(packages: Mapping[str, Any]) -> str:
    """pip obeys options in this file, and the versions may come from someone else's store."""
    pins = [f"{name}=={version}" for name, version in packages.items() if name in LIBRARIES]
    return "".join(f"{pin}\n" for pin in pins if re.fullmatch(r"[\w-]+==[\w.+!]+", pin))
