"""Call the functions that a config names: its task, what is built for that task, and its method."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from mcexp.arrays import Floats
from mcexp.config.arrays import as_action_values, as_features, as_policy, as_start_weights, check_coverage
from mcexp.config.files import input_files, with_own_code
from mcexp.config.settings import Settings
from mcexp.config.signatures import CHOICES, COMPILED, part_of
from mcexp.engine.method import Instance, Method
from mcexp.engine.part import Part
from mcexp.errors import McexpError
from mcexp.files.blame import blamed
from mcexp.mdp.task import Task
from mcexp.schema import arguments, as_annotated

CHECKS = {
    "policy": as_policy,
    "behaviour": as_policy,
    "features": as_features,
    "start_weights": as_start_weights,
    "q_hat": as_action_values,
}


def ready(settings: Settings, group: str) -> Part:
    """An ordinary Python part, with each setting as its annotation has it and each input file found."""
    with with_own_code(settings):
        part = part_of(settings.config, group, settings.folders)
        files = {key.rpartition(".")[2]: file for key, file in input_files(settings, [group]).items()}
    given, schema = dict(part.settings), arguments(part.function)
    if not part.is_built_in:
        given = {key: as_annotated(value, schema[key].annotation) for key, value in given.items()}
    return Part(part.function, given | files)


class Maker:
    """Makes the task and the method's arrays, for any trial. Call it while the job's own code is in use."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self.env = settings, ready(settings, "env")
        self._parts = {"env": self.env}
        self.draws = self.env.takes("rng") and "rng" not in self.env.settings

    def task(self, seed: int, trial: int) -> Task:
        supplied = {"rng": np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[trial]))} if self.draws else {}
        if not isinstance(task := self._call("env", supplied), Task):
            raise McexpError(
                f"{self._settings.config['env']['_target_']} returned {type(task).__name__}; return "
                "mcexp.finite_task(...) or an mcexp.Task"
            )
        return task

    def array(self, group: str, task: Task) -> Any:
        tracking = self._settings.tracking
        given = self._call(group, {"task": task, "tracking_uri": tracking and tracking.uri})
        return CHECKS[group](given, task, f"{group}={self._settings.config[group]['name']}")

    def for_task(self, method: Method, task: Task) -> Method:
        config = self._settings.config
        if method.starts == "exploring" and task.model is None:
            raise McexpError(
                f"exploring starts must begin anywhere, and env={config['env']['name']} has no table to begin in; "
                "use an algorithm that explores as it goes, such as mc_control"
            )
        arrays = {group: self.array(group, task) for group in CHECKS if group in config}
        method = replace(method, **{"behaviour": arrays.get("policy"), **arrays}) if arrays else method
        if "behaviour" in arrays:
            check_coverage(method, task, config["behaviour"]["name"])
        return method

    def _call(self, group: str, supplied: dict[str, Any]) -> Any:
        if group not in self._parts:
            self._parts[group] = ready(self._settings, group)
        part = self._parts[group]
        with blamed(f"making {group}"):
            return part.function(**part.settings, **{key: value for key, value in supplied.items() if part.takes(key)})


def build_task(settings: Settings) -> Task:
    """Where each trial has its own, that of trial 0."""
    with with_own_code(settings):
        return Maker(settings).task(settings.config["seed"], 0)


def draws(settings: Settings) -> bool:
    """Whether each trial has a task of its own."""
    return Maker(settings).draws


def build_policy(settings: Settings, task: Task) -> Floats:
    with with_own_code(settings):
        return Maker(settings).array("policy", task)


def build_method(settings: Settings, task: Task) -> Method:
    config = settings.config
    fields = {key: config["algorithm"][key] for key in CHOICES if key in config["algorithm"]}
    with with_own_code(settings):
        for group in filter(config.__contains__, COMPILED):
            fields["update" if group == "algorithm" else group] = part_of(config, group, settings.folders)
        return Maker(settings).for_task(Method(**fields), task)


def drawer(settings: Settings, example: Instance) -> Callable[[int], Instance] | None:
    """A function from a trial's number to its own instance, unless all trials share `example`."""
    maker, lock = Maker(settings), threading.Lock()
    if not maker.draws:
        return None
    maker.for_task(example.method, example.task)  # so that no thread has to import anything
    form = _form(example)

    def draw(trial: int) -> Instance:
        try:
            with lock:  # the user's functions need not expect threads
                task = maker.task(settings.config["seed"], trial)
                instance = Instance(task, maker.for_task(example.method, task))
        except McexpError as error:
            raise McexpError(f"in the task drawn for trial {trial}: {error}") from None
        for what in (what for what, found in _form(instance).items() if found != form[what]):
            raise McexpError(
                f"env={settings.config['env']['name']} drew a task for trial {trial} with other {what} than before; "
                "every draw must have the same, in the same order (finite_task takes states= and actions=)"
            )
        return instance

    return draw


def _form(instance: Instance) -> dict[str, Any]:
    task, method = instance
    return {
        "states": (list(task.states), task.n_states),
        "actions": list(task.actions),
        "gamma or max_steps": (task.gamma, task.max_steps),
        "points of change": list(task.changes),
        "dynamics": type(task.dynamics),
        "features": method.features and method.features.count,
    }
