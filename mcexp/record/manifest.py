"""The list of a supplement's runs, with a digest of each of its files."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.files.digests import digest
from mcexp.files.saving import inside

FORMAT = 1
MANIFEST = "supplement.json"


@dataclass(frozen=True)
class Entry:
    folder: str  # of the run's record, within the supplement
    run_id: str  # in the store it came from
    experiment: str
    tags: dict[str, str]


@dataclass(frozen=True)
class Manifest:
    runs: list[Entry]
    digests: dict[str, str]  # SHA-256, by path within the supplement

    def altered(self, folder: Path) -> list[str]:
        """The files that are missing or not as exported, and any that has appeared in a run's folder."""
        present = {name for entry in self.runs for name in files_under(folder, entry.folder)}
        paths = {name: inside(folder, name) for name in sorted(present | set(self.digests))}
        return [
            name
            for name, path in paths.items()
            if not path.is_file() or digest(path.read_bytes()) != self.digests.get(name)
        ]


def files_under(folder: Path, part: str = ".") -> list[str]:
    """Hidden files are left out: file managers add them."""
    paths = (path for path in inside(folder, part).rglob("[!.]*") if not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def write_manifest(folder: Path, runs: list[Entry]) -> None:
    digests = {name: digest((folder / name).read_bytes()) for name in files_under(folder)}
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, **asdict(Manifest(runs, digests))}, indent=1))


def read_manifest(folder: Path) -> Manifest:
    path = inside(folder, MANIFEST)
    if not path.is_file():
        raise McexpError(f"{folder} has no {MANIFEST}: name a folder that `mcexp export` wrote, unpacked")
    try:
        data = json.loads(path.read_bytes())
        version = data["format"]
        if version == FORMAT:
            runs = [Entry(**entry) for entry in data["runs"]]
            texts = [text for run in runs for text in (run.folder, run.run_id, run.experiment, *run.tags.values())]
            if not runs or not all(isinstance(text, str) for text in [*texts, *data["digests"].values()]):
                raise ValueError
            return Manifest(runs, data["digests"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise McexpError(f"{path} is damaged: ask its author for a fresh export") from None
    raise McexpError(f"{folder} is in format {version!r}, not {FORMAT}: upgrade mcexp")
