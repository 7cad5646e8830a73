"""Refuse parts that do not fit together, or choices under which a rule would learn the wrong thing."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from mcexp.engine.part import Part, needs_chances
from mcexp.engine.reads import writes_values
from mcexp.errors import McexpError
from mcexp.files.blame import blamed
from mcexp.learning import dyna, model_based, off_policy, step_sizes, temporal_difference, traces, tree_search
from mcexp.mdp.task import Task
from mcexp.schema import arguments, checked, described

Family = Mapping[str, Part]  # a part and its companions, by kind
_LEARN_THE_OPTIMUM = (temporal_difference.q_learning, temporal_difference.double_q, dyna.dyna_q, dyna.dyna_q_plus)
_CONTROL_ALONE = (temporal_difference.double_q, dyna.dyna_q, dyna.dyna_q_plus, tree_search.mcts)
MOST_PLANNING = 1e10


def check_rule(config: Mapping[str, Any], rule: Family, step_size: Part) -> None:
    algorithm, update = config["algorithm"], next(iter(rule.values()))
    name, control = algorithm["name"], algorithm["goal"] == "control"
    if not control and ("policy" in rule or update.function in _CONTROL_ALONE):
        raise McexpError(
            f"{name} learns a policy of its own, so it cannot evaluate another; use algorithm.goal=control"
        )
    if control and "value" in rule and "policy" not in rule and not writes_values(*rule.values()):
        raise McexpError(
            f"{name} estimates state values alone, which give it nothing to act by; use algorithm.goal=prediction"
            + ("" if update.is_built_in else f", or define {update.function.__name__}_policy")
        )
    if "value" in rule and algorithm.get("learn") == "q":
        raise McexpError(f"{name} estimates state values; use algorithm.learn=v")
    if update.is_built_in:
        _check_built_in(config, update, step_size)


def _check_built_in(config: Mapping[str, Any], update: Part, step_size: Part) -> None:
    algorithm, rule = config["algorithm"], update.function
    name, sampling, control = algorithm["name"], algorithm.get("sampling", "weighted"), algorithm["goal"] == "control"
    weighs, is_off_policy = update.is_offline or rule.__module__ == off_policy.__name__, "off_policy" in algorithm
    if weighs != is_off_policy and not (update.takes("ratio") or (control and rule in _LEARN_THE_OPTIMUM)):
        raise McexpError(
            f"{name} is {'an off' if weighs else 'an on'}-policy rule; leave algorithm.off_policy as it is"
        )
    if rule is traces.retrace and (algorithm.get("learn") == "v" or not is_off_policy):
        raise McexpError(
            f"{name} learns action values off-policy; leave algorithm.learn and algorithm.off_policy as they are"
        )
    if rule.__module__ == model_based.__name__ and algorithm["truncation"] == "cut":
        raise McexpError(
            f"{name} plans for the cap, and would take a cut for an ending; leave out algorithm.truncation"
        )
    if rule is off_policy.control and (sampling != "weighted" or not control):
        raise McexpError(f"{name} is weighted control alone; for the other estimators use off_policy_prediction")
    if update.is_offline and control:
        raise McexpError(f"{sampling} evaluates a given policy; use algorithm.goal=prediction")
    if weighs and rule is not off_policy.control and rule.__name__ != algorithm.get("sampling", rule.__name__):
        raise McexpError(
            f"this config names its estimator; for sampling={sampling}, add algorithm=off_policy_prediction"
        )
    if (update.is_weighted or update.is_offline) and step_size.function is not step_sizes.sample_average:
        raise McexpError(
            f"{sampling} sampling is itself an average, so it cannot take "
            f"step_size={config['step_size']['name']}; use step_size=sample_average"
        )


def check_planning(update: Part, task: Task) -> None:
    """One plan cannot be interrupted, and a run makes one for every episode."""
    operations = task.max_steps * task.n_states * task.legal.size
    if update.function.__module__ == model_based.__name__ and operations > MOST_PLANNING:
        raise McexpError(
            f"{update.function.__name__} would take {operations:.1e} operations to plan each episode, over the "
            f"limit of {MOST_PLANNING:.0e}; lower env.max_steps, or use a smaller task"
        )


def check_exploration(config: Mapping[str, Any], rule: Family, explorer: Family) -> None:
    weighs = config["algorithm"].get("off_policy") and needs_chances(rule)
    expects, exploration = any(part.takes("expected_next_q") for part in rule.values()), explorer["exploration"]
    for needed, suffix in ((weighs, "probability"), (expects, "expectation")):
        if needed and suffix not in explorer:
            raise McexpError(
                f"algorithm={config['algorithm']['name']} needs the {suffix} of an exploring action, which "
                f"exploration={config['exploration']['name']} does not give; use epsilon_greedy or softmax"
                + ("" if exploration.is_built_in else f", or define {exploration.function.__name__}_{suffix}")
            )


def check_schedule(config: Mapping[str, Any], schedule: Part, chooser: Part, budget: int) -> None:
    """The schedule's first and last values must suit the exploration rule: epsilon 1.5 means nothing."""
    parameter = arguments(chooser.function)["parameter"]
    for count, progress in ((0, 0.0), (budget - 1, (budget - 1) / budget)) if not schedule.tables else ():
        clock = {"episode": count, "steps": count, "visits": count, "progress": progress}
        with blamed("trying the schedule"), np.errstate(all="ignore"):
            try:
                value = schedule.function(**{k: v for k, v in clock.items() if schedule.takes(k)}, **schedule.settings)
            except (ArithmeticError, ValueError):  # compiled, these give an infinity, which may then be clipped
                continue
        if not isinstance(value, Real):
            raise McexpError(f"schedule={config['schedule']['name']} gives {value!r}; return a number")
        try:
            checked({"parameter": float(value)}, {"parameter": parameter}, "")
        except McexpError:
            user = (
                f"exploration={config['exploration']['name']}" if "exploration" in config else chooser.function.__name__
            )
            keys = ", ".join(f"schedule.{key}={setting}" for key, setting in schedule.settings.items())
            raise McexpError(
                f"schedule={config['schedule']['name']} gives {value} ({keys}), but the parameter of "
                f"{user} must be {described(parameter.annotation)}"
            ) from None
