"""Training a recorded run again, from its record alone."""

import tempfile
from contextlib import chdir, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcexp.config.build import build
from mcexp.config.files import input_files
from mcexp.config.validate import validated
from mcexp.errors import McexpError
from mcexp.files.numpy_files import array_bytes
from mcexp.files.places import input_name
from mcexp.files.saving import write_files, writing
from mcexp.keys import with_values
from mcexp.record import presets
from mcexp.record.comparing import Verdict, as_record_1_had_it, changes, compare, remeasured
from mcexp.record.format import POLICY_GROUPS, read_origin, read_record
from mcexp.record.identity import Origin
from mcexp.record.names import run_name
from mcexp.record.provenance import environment
from mcexp.record.trust import foreign_code
from mcexp.result import Result
from mcexp.runner.trials import run_trials

HOW_TO_RUN: dict[str, Any] = {"tracking": {}, "workers": None, "force": False, "debug": False}


@dataclass(frozen=True)
class Reproduction:
    name: str
    verdict: Verdict
    changes: list[str]  # in code and versions, since the run was made


def require_own_code(record: Path, where: str) -> None:
    """Refuse a run that cannot be repeated without running its author's code."""
    if setting := next(foreign_code(read_record(record).config), None):
        raise McexpError(f"{setting} is not mcexp's own code: read {where}, and add --trust to run it")


def reproduce(record: Path, trust: bool = False) -> Reproduction:
    """Repeat the run whose record is the folder `record`. Nothing is stored."""
    if not trust:
        require_own_code(record, "the run's sources")
    stored, origin = read_record(record), read_origin(record)
    with tempfile.TemporaryDirectory(prefix="mcexp-") as scratch:
        repeated = _repeated(stored.config, origin, Path(scratch).resolve(), trust)
    if "results_version" not in origin.provenance:
        stored, repeated = as_record_1_had_it(stored, repeated)
    changed = changes(origin.provenance, environment())
    return Reproduction(run_name(stored.config), compare(stored, repeated, remeasured(stored, origin)), changed)


def _repeated(config: dict[str, Any], origin: Origin, scratch: Path, trust: bool) -> Result:
    """Run the stored config, pointed at copies of its own files."""
    files = {input_name(config, key): content for key, content in origin.inputs.items()}
    moved: dict[str, Any] = {key: str(scratch / input_name(config, key)) for key in origin.inputs}
    for group in POLICY_GROUPS:
        if (config.get(group) or {}).get("_target_") == presets.preset(group, "run")["_target_"]:
            if group not in origin.policies:
                raise McexpError(f"the run's {group} is missing from its details.npz: export it again")
            files[f"{group}.npy"] = array_bytes(origin.policies[group])
            target, path = "mcexp.policies.stored.from_array", str(scratch / f"{group}.npy")
            moved[group] = {"name": "run", "_target_": target, "path": path}
    sources = scratch / "sources"
    with writing(scratch):
        write_files(scratch, files)
        write_files(sources, origin.sources if trust else {})
    has_data = trust and not all(name.endswith(".py") for name in origin.sources)
    with chdir(sources) if has_data else nullcontext():  # where the author's code will look for it
        settings = validated(with_values(config, moved) | HOW_TO_RUN, [sources] if trust else [])
        for key, file in input_files(settings).items():
            if not file.resolve().is_relative_to(scratch):
                raise McexpError(f"{key} names a file that was not stored with the run: export it again")
        return run_trials(build(settings))
