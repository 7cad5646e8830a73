"""Which part goes in each place of the loop, which switches are on, and which tables the parts share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcexp.engine import acting, draws, loop, tape
from mcexp.engine.agent import random_action, target_probability
from mcexp.engine.features import feature_rows
from mcexp.engine.method import Instance, Method
from mcexp.engine.part import Part, keeps_steps, needs_chances
from mcexp.engine.reads import sets_values, simulates, uses_features
from mcexp.engine.state import Shared, legal_lists, with_end
from mcexp.engine.tables import Blank, blank
from mcexp.errors import McexpError
from mcexp.mdp.model import Model
from mcexp.mdp.task import Live, Simulator, Task


def shared_by(instances: Sequence[Instance]) -> Shared:
    (task, method), methods = instances[0], [instance.method for instance in instances]
    lists = legal_lists(np.array([instance.task.legal for instance in instances]))
    policy = np.zeros((len(instances), 0, 0))
    if method.policy is not None:
        policy = with_end(np.array([one.policy for one in methods]))
    features = feature_rows([one.features for one in methods if one.features]) if method.features else ()
    choices = method.ties == "random", method.truncation == "bootstrap"
    return Shared(*lists, policy, float(task.gamma), task.max_steps, *choices, features)


def world_parts(instances: Sequence[Instance], varies: bool) -> dict[str, Part]:
    (task, method), parts = instances[0], dict[str, Part]()
    world = task.dynamics
    if isinstance(world, Simulator):
        parts = {"reset": Part(world.reset, world.settings), "step": Part(world.step, world.settings)}
    elif isinstance(world, Model):
        models = [instance.task.require_model("a table's draws") for instance in instances]
        parts = {"reset": draws.start_part([*map(_starts, instances)]), "step": draws.step_part(models, varies)}
    if method.start_weights is not None:
        weights = [with_end(one.start_weights) for _, one in instances if one.start_weights is not None]
        parts["first_action"] = draws.policy_part(weights)
    elif method.starts == "exploring":
        parts["first_action"] = Part(random_action)
    if simulates(*method.rule.values(), *filter(None, [method.exploration])):
        if "step" not in parts or parts["step"].tables:
            raise McexpError(
                f"{method.update.place} simulates from any state, which an environment that keeps its own state "
                "cannot do; use one with a table of transitions, or a Simulator with no Table"
            )
        parts["model"] = parts["step"]
    return parts


def _starts(instance: Instance) -> Any:
    task, method = instance
    if method.starts == "task":
        return task.require_model("drawing starts").start
    if method.start_weights is not None:
        return method.start_weights.sum(axis=1)
    labelled = task.legal[: len(task.states)]
    return np.array(labelled.sum(axis=1) if method.learn == "q" else labelled.any(axis=1), float)


def actor(instances: Sequence[Instance]) -> dict[str, Part]:
    """What chooses the actions, and its companions."""
    method = instances[0].method
    if method.behaviour is not None:
        part = draws.policy_part([with_end(one.behaviour) for _, one in instances if one.behaviour is not None])
    else:
        part = Part(acting.own_policy) if "policy" in method.rule else method.exploration or Part(loop.nothing)
    return part.family("exploration")


def learning_parts(instances: Sequence[Instance], watches: bool) -> dict[str, Part]:
    (task, method), acts = instances[0], actor(instances)
    target = acting.own_policy_probability if "policy" in method.rule else target_probability
    weighs, expects = _weighs_steps(method), method.update.takes("expected_next_q")
    parts = {
        **method.rule,
        "step_size": method.step_size,
        "schedule": method.schedule,
        "exploration": acts["exploration"],
        "probability": acts.get("probability") if weighs else None,
        "target": Part(target) if weighs else None,
        "expectation": acts.get("expectation") if expects else None,
        "watch": Part(acting.note_action) if watches else None,
    }
    if method.behaviour is not None and isinstance(task.dynamics, Live):
        parts["exploration"] = Part(draws.follow_masked_policy, acts["exploration"].settings)
    return {kind: part for kind, part in parts.items() if part}


def _weighs_steps(method: Method) -> bool:
    return method.off_policy and needs_chances(method.rule)


def switches(method: Method, task: Task, budget: loop.Budget) -> loop.Switches:
    changing = ("visits", "steps", "progress") if budget.steps < np.inf else ("visits", "steps")
    rule, each_step = method.rule.values(), "after_step" in method.rule
    chooses_ahead = any(part.takes("next_action") for part in rule)
    if chooses_ahead and not each_step:
        raise McexpError(f"{method.update.place} runs after each episode, so its companions cannot take `next_action`")
    is_theirs = not all(part.is_built_in for part in rule)
    explorer = [method.exploration] if method.exploration else []
    own_exploration = not all(part.is_built_in for part in explorer)
    return loop.Switches(
        control=method.goal == "control",
        learns_q=method.learn == "q",
        every_visit=each_step or method.visit == "every",
        learns_each_step=each_step,
        keeps_steps=keeps_steps(method.rule),
        weighs_steps=_weighs_steps(method),
        stops_clock=budget == (np.inf, np.inf),
        exploring_starts=method.starts == "exploring",
        chooses_ahead=chooses_ahead,
        expects=method.update.takes("expected_next_q"),
        schedule_each_step=method.schedule is not None and method.schedule.takes(*changing),
        checks_states=task.model is None,
        checks_actions=own_exploration,
        checks_updates=is_theirs or (own_exploration and (uses_features(*explorer) or simulates(*explorer))),
        tallies=is_theirs and sets_values(*rule),
    )


def blank_tables(parts: Sequence[Part], method: Method, task: Task) -> dict[str, Blank]:
    """By key. The last row of a state axis is `end`, and that of a time axis is the cap."""
    axes = {"state": task.n_states + 1, "action": task.n_actions, "time": task.max_steps + 1}
    axes |= {"tape": tape.ROOM + task.max_steps} if method.update.is_offline else {}
    axes |= {"feature": method.features.count} if method.features else {}
    tables: dict[str, Blank] = {}
    for part in parts:
        for name, key in part.table_keys.items():
            try:
                table = blank(part.tables[name], {"initial_value": method.initial_value, **part.settings, **axes})
            except McexpError as error:
                raise McexpError(f"{part.place}'s table `{name}` {error}") from None
            if not tables.setdefault(key, table).equals(table):
                raise McexpError(
                    f"{part.place}'s table `{name}` has another Shape than the table of that name in another "
                    "function; give both the same annotation, or rename one"
                )
    return tables
