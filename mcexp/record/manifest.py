"""The list of a supplement's runs, with a digest of each of its files."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from mcexp.errors import McexpError
from mcexp.files.digests import digest
from mcexp.files.saving import inside, write_files, writing

FORMAT = 1
MANIFEST = "supplement.json"
# Mixed line endings cannot be restored once git has evened them out. The top folder may have its owner's file.
GIT_ATTRIBUTES = {"runs/.gitattributes": b"* -text\n"}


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
        return [name for name in sorted(present | set(self.digests)) if self.original(folder, name) is None]

    def original(self, folder: Path, name: str) -> bytes | None:
        """The bytes that were exported, if the file differs from them by no more than git's line endings."""
        path = inside(folder, name)
        if not path.is_file():
            return None
        return next((form for form in _line_endings(path.read_bytes()) if digest(form) == self.digests.get(name)), None)


def _line_endings(content: bytes) -> Iterator[bytes]:
    yield content
    yield (unix := content.replace(b"\r\n", b"\n"))
    yield unix.replace(b"\n", b"\r\n")


@contextmanager
def as_exported(folder: Path) -> Iterator[Path]:
    """The supplement or, if git has changed its line endings, a copy with the bytes that identify its runs."""
    manifest = read_manifest(folder)
    if manifest.altered(folder) or _digests(folder, manifest.digests) == manifest.digests:
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="mcexp-") as scratch:
        copy = Path(scratch)
        with writing(copy):
            write_files(copy, {MANIFEST: (folder / MANIFEST).read_bytes()})
            for name in manifest.digests:
                write_files(copy, {name: manifest.original(folder, name) or b""})
        yield copy


def _digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: digest(inside(folder, name).read_bytes()) for name in names}


def files_under(folder: Path, part: str = ".") -> list[str]:
    """Hidden files are left out: file managers add them."""
    paths = (path for path in inside(folder, part).rglob("[!.]*") if not path.is_dir())
    return sorted(path.relative_to(folder).as_posix() for path in paths)


def write_manifest(folder: Path, runs: list[Entry]) -> None:
    data = {"format": FORMAT, **asdict(Manifest(runs, _digests(folder, files_under(folder))))}
    write_files(folder, {**GIT_ATTRIBUTES, MANIFEST: json.dumps(data, indent=1).encode()})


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
