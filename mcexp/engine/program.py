"""A method meets a task: the loop with its parts in place, and batches of trials to run through it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, nullcontext
from copy import deepcopy
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine import adapters, asking, loop, wiring
from mcexp.engine.acting import ImproperPolicyError
from mcexp.engine.compile import blame, compiler
from mcexp.engine.compile.on_demand import kind_of
from mcexp.engine.compile.primitives import absent
from mcexp.engine.episode import empty_buffers
from mcexp.engine.live import Bridge, first_seed
from mcexp.engine.masks import Narrowing
from mcexp.engine.method import Instance, Method
from mcexp.engine.part import Part, check_arguments
from mcexp.engine.state import CLOCK, Memory, fresh_memory
from mcexp.errors import McexpError
from mcexp.mdp.task import Live, LiveEnvironment, Task

NO_LIMIT = 2**62
KINDS = loop.Parts._fields
ASKED = ("schedule", "step_size", "policy", "value")  # all that a question to the learner may call
_BUILT_IN: dict[Any, Callable[..., Any]] = {}
PARTS: Any = None  # given their values when the next two are compiled
SWITCHES: Any = None


def _advance(inputs: Any, until_episode: int, until_step: int, allowance: int) -> bool:
    return loop.advance(PARTS(), SWITCHES, inputs, until_episode, until_step, allowance)


def _ask(inputs: Any, blanks: asking.Answers) -> None:
    asking.ask(PARTS(), SWITCHES, inputs, blanks)


class Program:
    """One method on one task, or on any task of the same form. It never changes, so threads share it."""

    def __init__(
        self,
        method: Method,
        task: Task,
        budget: loop.Budget,
        debug: bool = False,
        *,
        drawn: bool = False,
        watches: bool = False,
    ) -> None:
        """A task is `drawn` if each trial will have its own. With `watches`, the actions taken are counted."""
        self.method, self.task, self.budget, self.debug, self.watches = method, task, budget, debug, watches
        self.drawn, self.varies = drawn, drawn or bool(task.changes)
        instances = [Instance(task, method)]
        self.shared = wiring.shared_by(instances)
        self.parts = wiring.world_parts(instances, self.varies) | wiring.learning_parts(instances, watches)
        self.actor = wiring.actor(instances)
        for kind, part in self.parts.items():
            check_arguments(part, kind)
        self.tables = wiring.blank_tables([*self.parts.values(), *self.actor.values()], method, task)
        self.switches = wiring.switches(method, task, budget)
        self.theirs = [part for part in self.parts.values() if not part.is_built_in]
        self._kernels: dict[tuple[Any, ...], Callable[..., Any]] = {}

    def compile(self) -> None:
        """Compile now, to hear at once of a part that cannot be."""
        world = self.task.dynamics
        with closing(world.make()) if isinstance(world, Live) else nullcontext() as environment:
            trials = Trials(self, np.zeros((1, 4), np.uint64), environment)
            if self.method.rule.keys() & {"policy", "value"}:
                trials.asker(acting=False)

    def kernel(
        self, entry: Callable[..., Any], parts: Mapping[str, Part], example: Sequence[Any]
    ) -> Callable[..., Any]:
        if (key := (entry, *parts)) not in self._kernels:
            keys = list(self.tables)
            functions = loop.Parts._make(adapters.adapter(parts[k], k, keys) if k in parts else absent for k in KINDS)
            constants = {"PARTS": adapters.giving(functions), "SWITCHES": self.switches}
            if self.debug:
                self._kernels[key] = np.errstate(all="ignore")(FunctionType(entry.__code__, globals() | constants))
                return self._kernels[key]
            # mcexp's own functions cannot change in a process, so their digest need not be taken for every job.
            kept = {} if self.theirs else _BUILT_IN
            try:
                if (kind := (entry, functions, self.switches, kind_of(tuple(example)))) not in kept:
                    kept[kind] = compiler.compiled(entry, constants, example)
                self._kernels[key] = kept[kind]
            except Exception as error:
                if not self.theirs or isinstance(error, McexpError):
                    raise
                raise blame.uncompilable(error, [part.function.__code__ for part in self.theirs]) from None
        return self._kernels[key]

    def blamed(self, error: Exception) -> Exception:
        """What to raise for an error from a kernel."""
        if isinstance(error, ImproperPolicyError):
            return McexpError(
                f"{self.method.rule['policy'].place} gave chances that are no probabilities; they must be at least 0, "
                "sum to 1, and be 0 for illegal actions"
            )
        if self.debug or not self.theirs:
            return error
        return blame.failed(error, [part.function.__name__ for part in self.theirs])


class Trials:
    """A batch of trials in progress, one per stream. A `Live` task takes one stream, and its own environment."""

    def __init__(
        self,
        program: Program,
        streams: NDArray[np.uint64],
        environment: LiveEnvironment | None = None,
        memory: Memory | None = None,
        instances: Sequence[Instance] = (),
    ) -> None:
        """`instances`, if given, has one for each trial."""
        self.program, on, method = program, program.switches, program.method
        self.instances = instances or [Instance(program.task, method)]
        self._parts, self.shared = dict(program.parts), program.shared
        if instances:
            self._parts, self.shared = wiring.world_parts(instances, program.varies), wiring.shared_by(instances)
        if instances or environment:  # anew, for a behaviour that is the trial's own or that masks may change
            self._parts |= wiring.learning_parts(self.instances, program.watches)
        n, tables = len(streams), program.tables.values()
        self.memory = memory or fresh_memory(n, self.shared, on.learns_q, method.initial_value, tables, on.tallies)
        self.clocks = np.zeros(n, CLOCK)
        self.masks, self._bridge = None, None
        if environment:
            behaviour = None if method.behaviour is None else self._parts["exploration"].settings["policy"]
            self.masks = Narrowing(self.shared, self.memory, on, behaviour)
            self._bridge, self.shared = Bridge(environment, first_seed(streams), self.masks.narrow), self.masks.shared
            self._parts["reset"], self._parts["step"], self._parts["truncated"] = self._bridge.parts
        buffers = empty_buffers(n, program.task.max_steps, self.memory.q.shape[1:])
        self._inputs = (
            _settings(self._parts),
            self.shared,
            program.budget,
            self.memory,
            buffers,
            self.clocks,
            streams.copy(),
        )
        self._kernel = program.kernel(_advance, self._parts, (self._inputs, 0, 0, 0))

    @property
    def tables(self) -> dict[str, NDArray[Any]]:
        """The parts' own, by key."""
        return dict(zip(self.program.tables, self.memory.own, strict=True))

    def advance(self, episodes: int = NO_LIMIT, steps: int = NO_LIMIT, allowance: int = NO_LIMIT // 2) -> bool:
        """Play until every trial has had `episodes` or `steps` in all (True), or for `allowance` steps."""
        try:
            arrived = self._kernel(self._inputs, episodes, steps, allowance)
        except Exception as error:
            raise self.program.blamed(error) from error
        if self._bridge:
            self._bridge.check()
        return arrived

    def change(self, instances: Sequence[Instance]) -> None:
        """Go on under other dynamics, even in mid-episode."""
        self._parts |= wiring.world_parts(instances, self.program.varies)
        self._inputs = (_settings(self._parts), *self._inputs[1:])

    def saved(self) -> dict[str, NDArray[Any]]:
        """All that playing has changed, unless the task is `Live`. Of the room for steps, only what was ever used."""
        arrays, steps = self._changing()
        for name, array in steps.items():
            used = arrays[f"{name}.used"] = np.asarray(array.view(f"u{array.itemsize}").any(axis=0))
            arrays[name] = array[:, used]
        return arrays

    def restore(self, saved: Mapping[str, NDArray[Any]]) -> None:
        """Before any play."""
        arrays, steps = self._changing()
        for name, array in arrays.items():
            array[...] = saved[name]
        for name, array in steps.items():
            array[:, saved[f"{name}.used"]] = saved[name]

    def _changing(self) -> tuple[dict[str, NDArray[Any]], dict[str, NDArray[Any]]]:
        *_, memory, buffers, clocks, streams = self._inputs
        steps = {f"step.{name}": array for name, array in buffers._asdict().items() if name != "last_seen"}
        arrays = {name: array for name, array in memory._asdict().items() if name != "own"} | self.tables
        return arrays | {"last_seen": buffers.last_seen, "clocks": clocks.view(np.uint8), "streams": streams}, steps

    def asker(self, acting: bool) -> Callable[[], asking.Answers]:
        """A function that gives the learner's policy and values as they stand, and with `acting` its exploration."""
        program, (n, n_rows, _) = self.program, self.memory.q.shape
        parts = {kind: part for kind, part in self._parts.items() if kind in ASKED}
        if acting:
            parts["probability"] = program.actor["probability"]

        def chances(kind: str, is_wanted: bool) -> NDArray[np.float64]:
            times = program.task.max_steps if is_wanted and "t" in parts[kind].offered(kind) else int(is_wanted)
            return np.zeros((n, times, n_rows - 1, program.task.n_actions))

        answers = asking.Answers(
            chances("policy", "policy" in parts), chances("probability", acting), np.zeros((n, n_rows, 1))
        )
        kernel = program.kernel(_ask, parts, ((_settings(parts), *self._inputs[1:]), answers))

        def ask() -> asking.Answers:
            # On a copy, so that no slip in a user's function can make training depend on the checkpoints.
            memory = deepcopy(self.memory) if program.theirs else self.memory
            _, shared, budget, _, *rest = self._inputs
            try:
                kernel((_settings(parts), shared, budget, memory, *rest), answers)
            except Exception as error:
                raise program.blamed(error) from error
            return answers

        return ask


def _settings(parts: Mapping[str, Part]) -> loop.Parts:
    return loop.Parts._make(adapters.settings_of(parts[kind]) if kind in parts else () for kind in KINDS)
