"""A method meets a task: the loop with its parts in place, and batches of trials to run through it."""

from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.engine import adapters, draws, loop
from mcexp.engine.compile import blame, compiler
from mcexp.engine.episode import empty_buffers
from mcexp.engine.live import Bridge, first_seed
from mcexp.engine.masks import Narrowing
from mcexp.engine.method import Method
from mcexp.engine.part import Part, check_arguments, update_kind
from mcexp.engine.reads import sets_values
from mcexp.engine.state import CLOCK, Memory, Shared, fresh_memory, legal_lists, with_end
from mcexp.errors import McexpError
from mcexp.mdp.model import Model
from mcexp.mdp.task import Live, LiveEnvironment, Simulator, Task

NO_LIMIT = 2**62
PARTS: Any = None  # given their values when `_advance` is compiled
SWITCHES: Any = None


def _advance(inputs: Any, until_episode: int, until_step: int, allowance: int) -> bool:
    return loop.advance(PARTS(), SWITCHES, inputs, until_episode, until_step, allowance)


class Program:
    """One method on one task. It never changes, so threads share it."""

    def __init__(self, method: Method, task: Task, budget: loop.Budget, debug: bool = False) -> None:
        self.method, self.task, self.budget, self.debug = method, task, budget, debug
        policy = with_end(method.policy) if method.policy is not None else np.zeros((0, 0))
        choices = method.ties == "random", method.truncation == "bootstrap"
        self.shared = Shared(*legal_lists(task.legal), policy, float(task.gamma), task.max_steps, *choices)
        self.parts = {**_world_parts(method, task), **_learning_parts(method, task)}
        for kind, part in self.parts.items():
            check_arguments(part, kind)
        self.tables = list(dict.fromkeys(key for part in self.parts.values() for key in part.table_keys.values()))
        self.switches = _switches(method, task, budget)
        self._kernel: Callable[..., bool] | None = None

    def fresh_memory(self, n: int) -> Memory:
        on = self.switches
        return fresh_memory(n, self.shared, on.learns_q, self.method.initial_value, len(self.tables), on.tallies)

    @property
    def is_built_in(self) -> bool:
        return all(part.is_built_in for part in self.parts.values())

    def compile(self) -> None:
        """Compile now, to hear at once of a part that cannot be."""
        world = self.task.dynamics
        with closing(world.make()) if isinstance(world, Live) else nullcontext() as environment:
            Trials(self, np.zeros((1, 4), np.uint64), environment)

    def kernel(self, parts: Sequence[Part], inputs: Any) -> Callable[..., bool]:
        if self._kernel is None:
            kinds = loop.Parts._fields
            functions = loop.Parts._make(adapters.adapter(p, k, self.tables) for p, k in zip(parts, kinds, strict=True))
            if self.debug:
                self._kernel = np.errstate(all="ignore")(lambda *rest: loop.advance(functions, self.switches, *rest))
            else:
                constants = {"PARTS": adapters.giving(functions), "SWITCHES": self.switches}
                try:
                    self._kernel = compiler.compiled(_advance, constants, (inputs, 0, 0, 0))
                except Exception as error:
                    if self.is_built_in or isinstance(error, McexpError):
                        raise
                    theirs = [part.function.__code__ for part in parts if not part.is_built_in]
                    raise blame.uncompilable(error, theirs) from error
        return self._kernel


class Trials:
    """A batch of trials in progress, one per stream. A `Live` task takes one stream, and its own environment."""

    def __init__(
        self,
        program: Program,
        streams: NDArray[np.uint64],
        environment: LiveEnvironment | None = None,
        memory: Memory | None = None,
    ) -> None:
        self._program = program
        self.memory = memory or program.fresh_memory(len(streams))
        self.clocks = np.zeros(len(streams), CLOCK)
        by_kind, shared = dict(program.parts), program.shared
        self.masks, self._bridge = None, None
        if environment:
            by_kind |= _learning_parts(program.method, program.task)  # anew, for a behaviour that masks may change
            behaviour = None if program.method.behaviour is None else by_kind["exploration"].settings["policy"]
            self.masks = Narrowing(shared, self.memory, program.switches, behaviour)
            self._bridge, shared = Bridge(environment, first_seed(streams), self.masks.narrow), self.masks.shared
            by_kind["reset"], by_kind["step"], by_kind["truncated"] = self._bridge.parts
        parts = [by_kind.get(kind, Part(loop.nothing)) for kind in loop.Parts._fields]
        settings = loop.Parts._make(map(adapters.settings_of, parts))
        buffers = empty_buffers(len(streams), program.task.max_steps, self.memory.q.shape[1:])
        self._inputs = (settings, shared, program.budget, self.memory, buffers, self.clocks, streams.copy())
        self._kernel = program.kernel(parts, self._inputs)

    def advance(self, episodes: int = NO_LIMIT, steps: int = NO_LIMIT, allowance: int = NO_LIMIT // 2) -> bool:
        """Play until every trial has had `episodes` or `steps` in all (True), or for `allowance` steps."""
        try:
            arrived = self._kernel(self._inputs, episodes, steps, allowance)
        except Exception as error:
            if self._program.debug or self._program.is_built_in:
                raise
            raise blame.failed(error) from error
        if self._bridge:
            self._bridge.check()
        return arrived


def _world_parts(method: Method, task: Task) -> dict[str, Part]:
    world, parts = task.dynamics, {"truncated": Part(loop.never)}
    if isinstance(world, Simulator):
        parts |= {"reset": Part(world.reset, world.settings), "step": Part(world.step, world.settings)}
    elif isinstance(world, Model):
        start = world.start
        if method.starts == "exploring":
            labelled = world.legal[: len(task.states)]
            start = np.array(labelled.sum(axis=1) if method.learn == "q" else labelled.any(axis=1), float)
        parts |= {"reset": draws.start_part(start), "step": draws.step_part(world)}
    return parts


def _learning_parts(method: Method, task: Task) -> dict[str, Part]:
    acting = method.exploration if method.behaviour is None else draws.policy_part(with_end(method.behaviour))
    assert acting is not None
    parts = {
        update_kind(method.update): method.update,
        "step_size": method.step_size,
        "schedule": method.schedule,
        "exploration": acting,
        "probability": acting.sibling("probability") if method.weighs_episodes else None,
        "expectation": acting.sibling("expectation") if method.update.takes("expected_next_q") else None,
    }
    if method.behaviour is not None and isinstance(task.dynamics, Live):
        parts["exploration"] = Part(draws.follow_masked_policy, acting.settings)
    return {kind: part for kind, part in parts.items() if part}


def _switches(method: Method, task: Task, budget: loop.Budget) -> loop.Switches:
    changing = ("visits", "steps", "progress") if budget.steps < np.inf else ("visits", "steps")
    keeps_episodes = update_kind(method.update) == "after_episode"
    own_exploration = method.exploration is not None and not method.exploration.is_built_in
    return loop.Switches(
        control=method.goal == "control",
        learns_q=method.learn == "q",
        every_visit=keeps_episodes and method.visit == "every",
        keeps_episodes=keeps_episodes,
        weighs_episodes=method.weighs_episodes,
        exploring_starts=method.starts == "exploring",
        chooses_ahead=method.update.takes("next_action"),
        expects=method.update.takes("expected_next_q"),
        schedule_each_step=method.schedule is not None and method.schedule.takes(*changing),
        checks_states=task.model is None,
        checks_actions=own_exploration,
        checks_updates=not method.update.is_built_in,
        tallies=not method.update.is_built_in and sets_values(method.update),
    )
