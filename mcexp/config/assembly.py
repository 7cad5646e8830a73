"""A job's task and method, with all that they were made from. Nothing is solved or compiled yet."""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from mcexp.config.behaviour import code_digest, data_digest, family_digest, method_digests, task_digest
from mcexp.config.defaults import fitted
from mcexp.config.files import input_files, mentioned_files, own_groups, with_own_code
from mcexp.config.making import Maker, build_method, ready
from mcexp.config.settings import Settings
from mcexp.engine.method import Method
from mcexp.engine.part import Part
from mcexp.errors import McexpError
from mcexp.files.digests import digest
from mcexp.files.own_code import OwnFiles
from mcexp.mdp.task import Live, Task

times_made: Counter[str] = Counter()  # by the digest of `Assembly.repeatable`


@dataclass(frozen=True, eq=False)
class Assembly:
    asked: Settings
    settings: Settings  # with its defaults fitted to the task
    task: Task  # where each trial has its own, one example
    method: Method
    metrics: dict[str, Part]
    inputs: dict[str, bytes]  # dotted key -> the file that it names
    files: OwnFiles | None  # None if all the code is mcexp's
    digests: dict[str, str]  # of each group that is the user's own, or is read from a file
    foreseen: frozenset[Path]  # the files that the digests answer for
    is_drawn: bool  # each trial has a task of its own

    def in_use(self) -> AbstractContextManager[None]:
        return self.files.in_use() if self.files else nullcontext()

    @property
    def packages(self) -> set[str]:
        """Those besides mcexp that its parts, or the layers of its environment, come from."""
        world = self.task.dynamics
        modules = {getattr(piece, "__module__", "") for piece in world.code} if isinstance(world, Live) else set()
        return {name.partition(".")[0] for name in modules} - {"mcexp", ""} | (
            self.files.packages if self.files else set()
        )

    def late(self) -> dict[str, str]:
        """A digest of each file that was first read while training."""
        readings = self.files.readings if self.files else {}
        return {read.name or file.name: read.digest for file, read in [*readings.items()] if file not in self.foreseen}

    def unstored(self) -> list[str]:
        """The files that were read, but lie outside the study or are of a kind that is never kept."""
        inputs = {digest(content) for content in self.inputs.values()}
        readings = self.files.data if self.files else {}
        lost = [file for file, read in readings.items() if not read.name or read.content is None]
        return sorted(file.name for file in lost if readings[file].digest not in inputs)

    def sources(self) -> dict[str, bytes]:
        """The user's modules that have run so far and the data that they have read, by path from their folder."""
        paths = {file.absolute() for file in input_files(self.settings).values()} if self.files else set()
        readings = [read for file, read in self.files.readings.items() if file not in paths] if self.files else []
        return dict(sorted((read.name, read.content) for read in readings if read.name and read.content is not None))

    @property
    def repeatable(self) -> dict[str, str]:
        """What must come out the same each time. A stepped environment is judged by its play, not by its state."""
        world = self.task.dynamics
        return self.digests | ({"env": world.replay} if isinstance(world, Live) else {})


def assemble(asked: Settings) -> Assembly:
    own, paths = own_groups(asked.config), input_files(asked)
    digested = {*own, *(key.rpartition(".")[0] for key in paths)}
    digests: dict[str, str] = {}
    with _unchanged(paths) as inputs, with_own_code(asked) as files:
        maker = Maker(asked)
        task = maker.task(seed=0, trial=0)  # whatever the job's seed, since runs that differ in that must pool
        mentioned = _note_mentioned(asked, ["env"] if "env" in own else [], files)
        if "env" in digested:
            its_files = files if "env" in own else None
            digests["env"] = family_digest(maker, its_files) if maker.draws else task_digest(task, its_files)
        if "env" in own:
            digests["cap"] = str(task.max_steps)
        method = build_method(asked, task)
        mentioned |= _note_mentioned(asked, [group for group in own if group != "env"], files)
        digests |= method_digests(method, sorted(digested))
        metrics = {name: ready(asked, f"metric.{name}") for name in asked.config.get("metrics", ())}
        digests |= {
            f"metric.{name}": code_digest(part, files) for name, part in metrics.items() if not part.is_built_in
        }
        if files and (maker.draws or not all(part.is_built_in for part in metrics.values())):
            digests["code"] = files.digest()  # what this code will build is not known yet, so all of it counts
        settings, task, method = fitted(asked, task, method)
        if files:
            files.note_installed()
    foreseen = frozenset(files.readings if files else ())
    assembly = Assembly(
        asked, settings, task, method, metrics, mentioned | inputs, files, digests, foreseen, maker.draws
    )
    times_made[data_digest(assembly.repeatable)] += 1
    return assembly


@contextmanager
def _unchanged(paths: dict[str, Path]) -> Iterator[dict[str, bytes]]:
    """The files' contents, which must be what the block has read."""
    contents = {key: path.read_bytes() for key, path in paths.items()}
    yield contents
    for key, path in paths.items():
        if path.read_bytes() != contents[key]:
            raise McexpError(f"{path} changed while it was being read; run the command again")


def _note_mentioned(settings: Settings, groups: list[str], files: OwnFiles | None) -> dict[str, bytes]:
    """Note the files that text settings name. Those that would not be found beside the sources become inputs."""
    inputs = {}
    for key, path in mentioned_files({group: settings.config[group] for group in groups if "." not in group}).items():
        assert files is not None
        read = files.note_data(path)
        if read and read.content is not None and (path.is_absolute() or read.name is None):
            inputs[key] = read.content
    return inputs
