"""Call the functions that a config names: its task, its policies, and its method."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.config.files import input_files, with_own_code
from mcexp.config.settings import Settings
from mcexp.config.user_code import blamed
from mcexp.config.validate import CHOICES, part_of
from mcexp.engine.method import Method
from mcexp.errors import McexpError
from mcexp.mdp.graph import reachable
from mcexp.mdp.task import Task
from mcexp.schema import arguments, as_annotated


def build_task(settings: Settings) -> Task:
    task = _call(settings, "env")
    if not isinstance(task, Task):
        raise McexpError(
            f"{settings.config['env']['_target_']} returned {type(task).__name__}; return mcexp.finite_task(...) "
            "or an mcexp.Task"
        )
    return task


def build_policy(settings: Settings, task: Task, group: str = "policy") -> NDArray[np.float64]:
    given = _call(settings, group, task=task, tracking_uri=settings.tracking and settings.tracking.uri)
    name, legal = f"{group}={settings.config[group]['name']}", task.legal
    try:
        policy = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise McexpError(f"{name} gave a {type(given).__name__}; return an array of [state, action]") from None
    if policy.shape == (len(task.states), task.n_actions):  # hidden states offer no choice
        policy = np.vstack([policy, legal[len(task.states) :]])
    if policy.shape != legal.shape:
        raise McexpError(f"{name} has shape {policy.shape}; give a row for each state and a column for each action")
    policy[~legal.any(axis=1)] = 0
    wrong = ~(policy >= 0).all(axis=1) | (policy * ~legal).any(axis=1)
    wrong |= abs(policy.sum(axis=1) - legal.any(axis=1)) > 1e-9
    if wrong.any():
        place = task.name_state(int(wrong.argmax()))
        raise McexpError(f"{name} does not fit {place}; its probabilities must sum to 1 over the legal actions")
    return policy


def build_method(settings: Settings, task: Task) -> Method:
    config = settings.config
    parts = {g: part_of(config, g, settings.folders) for g in ("step_size", "exploration", "schedule") if g in config}
    policies = {group: build_policy(settings, task, group) for group in ("policy", "behaviour") if group in config}
    method = Method(
        update=part_of(config, "algorithm", settings.folders),
        step_size=parts["step_size"],
        exploration=parts.get("exploration"),
        schedule=parts.get("schedule"),
        policy=policies.get("policy"),
        behaviour=policies.get("behaviour", policies.get("policy")),
        **{key: config["algorithm"][key] for key in CHOICES if key in config["algorithm"]},
    )
    if method.starts == "exploring" and task.model is None:
        raise McexpError(
            f"exploring starts must begin anywhere, and env={config['env']['name']} has no table to begin in; "
            "use an algorithm that explores as it goes, such as mc_control"
        )
    if "behaviour" in policies:
        _check_coverage(method, policies["behaviour"], task, config["behaviour"]["name"])
    return method


def _call(settings: Settings, group: str, /, **supplied: Any) -> Any:
    with with_own_code(settings), blamed(f"making {group}"):
        part = part_of(settings.config, group, settings.folders)
        files = {key.partition(".")[2]: file for key, file in input_files(settings, [group]).items()}
        wanted = {key: value for key, value in supplied.items() if part.takes(key)}
        given, schema = dict(part.settings), arguments(part.function)
        if not part.is_built_in:
            given = {key: as_annotated(value, schema[key].annotation) for key, value in given.items()}
        return part.function(**{**given, **files, **wanted})


def _check_coverage(method: Method, behaviour: NDArray[np.float64], task: Task, name: str) -> None:
    """The behaviour must be able to take every action that the target might (Sutton and Barto, 5.5)."""
    wanted = task.legal if method.policy is None else method.policy > 0
    uncovered = wanted & (behaviour == 0)
    if task.model and method.starts == "task":
        # Q also values the actions that only the behaviour takes, and so the target's choices after them.
        uncovered &= reachable(task.model, wanted | (behaviour > 0) if method.learn == "q" else wanted)[:, None]
    if uncovered.any():
        state, action = np.argwhere(uncovered)[0].tolist()
        raise McexpError(
            f"behaviour={name} does not cover the target policy: it never takes action {task.actions[action]!r} "
            f"in {task.name_state(state)}; use a behaviour that may take it, such as uniform"
        )
