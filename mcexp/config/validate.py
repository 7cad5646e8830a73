"""From a composed config to checked settings, less whatever does not apply. Nothing heavy is imported."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np

from mcexp.bounds import Between, Count
from mcexp.config.settings import Settings, Tracking
from mcexp.config.user_code import blamed, load_function
from mcexp.engine.method import Method
from mcexp.engine.part import OFFERS, Part, update_kind
from mcexp.errors import McexpError
from mcexp.keys import PARTS
from mcexp.learning import off_policy, step_sizes, temporal_difference
from mcexp.schema import arguments, checked, described

CHOICES = ("goal", "learn", "visit", "ties", "truncation", "starts", "initial_value", "off_policy")
EXTRA_KEYS = {"env": "rollouts", "algorithm": "sampling"}
UNSTORED = {"env.action_mask": "auto"}  # left out of a config, so that runs from before the setting are the same runs
Amount = Annotated[int, Between(1, 10**15)]


@dataclass
class RunKeys:
    """The config's top level; conf/config.yaml describes each key."""

    seed: Annotated[int, Between(0, 2**64 - 1)]
    trials: Annotated[int, Between(1, 10**7)]
    checkpoints: Annotated[int, Between(1, 10**6)]
    spacing: Literal["even", "log"] = "even"
    episodes: Amount | None = None
    steps: Amount | None = None
    workers: Annotated[int, Between(1, 4096)] | None = None
    force: bool = False
    debug: bool = False


@dataclass
class ExtraKeys:
    """Keys that a group's file may hold although its function does not take them."""

    sampling: off_policy.Sampling
    rollouts: Count


@dataclass
class TrackingKeys:
    uri: str | None = None
    experiment: str | int = "mcexp"


def validated(raw: Mapping[str, Any], folders: Sequence[Path] = ()) -> Settings:
    top = {key: value for key, value in raw.items() if key not in (*PARTS, "tracking", "report")}
    run = checked(top, arguments(RunKeys), "")
    how = {key: run.pop(key) for key in ("workers", "force", "debug")}
    if run["episodes"] is None and run["steps"] is None:
        raise McexpError("there is no budget; set episodes or steps")
    del run["steps" if run["steps"] is None else "episodes"]

    config = {"env": _group(raw, "env", folders), "algorithm": _algorithm(raw, folders)}
    algorithm = config["algorithm"]
    groups = ["step_size", "policy"] if algorithm["goal"] == "prediction" else ["step_size"]
    if algorithm.get("off_policy") and (raw.get("behaviour") or algorithm["goal"] == "prediction"):
        groups.append("behaviour")
    elif algorithm["goal"] == "control":
        groups += ["exploration", "schedule"]
    config |= {group: _group(raw, group, folders) for group in groups}

    update = part_of(config, "algorithm", folders)
    if update.is_built_in:
        _check_rule(config, update, part_of(config, "step_size", folders))
    if "exploration" in config:
        exploration = part_of(config, "exploration", folders)
        _check_exploration(config, update, exploration)
        if exploration.takes("parameter"):
            budget = run.get("episodes") or run["steps"]
            _check_schedule(config, part_of(config, "schedule", folders), exploration, budget)
        else:
            del config["schedule"]
    return Settings(config | run, tracking=_tracking(raw.get("tracking")), folders=tuple(folders), **how)


def part_of(config: Mapping[str, Any], group: str, folders: Sequence[Path]) -> Part:
    """A checked group's function, with those of its settings that the function takes."""
    function = load_function(config[group]["_target_"], folders)
    settings = {key: config[group][key] for key in settings_schema(function, group) if key in config[group]}
    if group == "algorithm" or group in OFFERS:
        settings = {key: _compilable(f"{group}.{key}", value) for key, value in settings.items()}
    return Part(function, settings)


def _compilable(key: str, value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(item, Real) for item in value):
        return np.array(value)
    if isinstance(value, list | dict):
        raise McexpError(f"{key} cannot reach compiled code; use a number, text or a list of numbers")
    return value


def settings_schema(function: Callable[..., Any], group: str) -> dict[str, inspect.Parameter]:
    """A function's arguments, less its own tables and whatever its caller supplies."""
    part = Part(function)
    supplied = OFFERS.get(update_kind(part) if group == "algorithm" else group, ("task", "tracking_uri"))
    return {key: value for key, value in arguments(function).items() if key not in (*supplied, *part.tables)}


def _group(
    raw: Mapping[str, Any], group: str, folders: Sequence[Path], also: Mapping[str, inspect.Parameter] = {}
) -> dict[str, Any]:
    node = raw.get(group)
    if not isinstance(node, Mapping):
        raise McexpError(f"{group} must be chosen by name, as {group}=NAME; `mcexp --help` lists the names")
    given = dict(node)
    target = given.pop("_target_", None)
    if not isinstance(target, str):
        raise McexpError(f"{group}'s YAML file names no function; add `_target_: my_file.my_function`")
    name = str(given.pop("name", target.rpartition(".")[2]))
    extra = EXTRA_KEYS.get(group)
    if extra and extra in given:
        also = {**also, extra: arguments(ExtraKeys)[extra]}
        checked({extra: given[extra]}, {extra: also[extra]}, f"{group}.")  # first, as it may pick the function
    schema = settings_schema(load_function(target, folders), group)
    values = checked(given, {**also, **schema}, f"{group}.")
    if target.startswith("mcexp."):
        values = {key: value for key, value in values.items() if (f"{group}.{key}", value) not in UNSTORED.items()}
    return {"name": name, "_target_": target, **values}


def _algorithm(raw: Mapping[str, Any], folders: Sequence[Path]) -> dict[str, Any]:
    algorithm = _group(raw, "algorithm", folders, {key: arguments(Method)[key] for key in CHOICES})
    given, control = raw["algorithm"], algorithm["goal"] == "control"
    by_episode = update_kind(part_of({"algorithm": algorithm}, "algorithm", folders)) == "after_episode"
    if "truncation" not in given and control and by_episode:
        algorithm["truncation"] = "cut"
    if "learn" not in given:
        algorithm["learn"] = "v"
    idle = {"learn": control, "ties": not control, "visit": not by_episode, "off_policy": not algorithm["off_policy"]}
    return {key: value for key, value in algorithm.items() if not idle.get(key)}


def _check_rule(config: Mapping[str, Any], update: Part, step_size: Part) -> None:
    """Choices under which a built-in rule would learn the wrong thing."""
    algorithm, rule = config["algorithm"], update.function
    name, sampling, control = algorithm["name"], algorithm.get("sampling", "weighted"), algorithm["goal"] == "control"
    weighs, is_off_policy = rule.__module__ == off_policy.__name__, "off_policy" in algorithm
    if weighs != is_off_policy and not (rule is temporal_difference.q_learning and control):
        raise McexpError(
            f"{name} is {'an off' if weighs else 'an on'}-policy rule; leave algorithm.off_policy as it is"
        )
    if rule is off_policy.control and (sampling != "weighted" or not control):
        raise McexpError(f"{name} is weighted control alone; for the other estimators use off_policy_prediction")
    if weighs and rule is not off_policy.control and rule.__name__ != algorithm.get("sampling", rule.__name__):
        raise McexpError(
            f"this config names its estimator; for sampling={sampling}, add algorithm=off_policy_prediction"
        )
    if update.is_weighted and step_size.function is not step_sizes.sample_average:
        raise McexpError(
            f"{sampling} sampling is itself an average, so it cannot take "
            f"step_size={config['step_size']['name']}; use step_size=sample_average"
        )


def _check_exploration(config: Mapping[str, Any], update: Part, exploration: Part) -> None:
    weighs = config["algorithm"].get("off_policy") and update_kind(update) == "after_episode"
    for needed, suffix in ((weighs, "probability"), (update.takes("expected_next_q"), "expectation")):
        if needed and not exploration.sibling(suffix):
            raise McexpError(
                f"algorithm={config['algorithm']['name']} needs the {suffix} of an exploring action, which "
                f"exploration={config['exploration']['name']} does not give; use epsilon_greedy or softmax"
                + ("" if exploration.is_built_in else f", or define {exploration.function.__name__}_{suffix}")
            )


def _check_schedule(config: Mapping[str, Any], schedule: Part, exploration: Part, budget: int) -> None:
    """The schedule's first and last values must suit the exploration rule: epsilon 1.5 means nothing."""
    parameter = arguments(exploration.function)["parameter"]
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
            keys = ", ".join(f"schedule.{key}={setting}" for key, setting in schedule.settings.items())
            raise McexpError(
                f"schedule={config['schedule']['name']} gives {value} ({keys}), but the parameter of "
                f"exploration={config['exploration']['name']} must be {described(parameter.annotation)}"
            ) from None


def _tracking(node: Any) -> Tracking | None:
    if not node:
        return None
    if not isinstance(node, Mapping):
        raise McexpError("tracking must be mlflow or none; set the address with tracking.uri=...")
    keys = checked(node, arguments(TrackingKeys), "tracking.")
    if not str(keys["experiment"]).strip():
        raise McexpError("tracking.experiment is empty; give the experiment a name")
    return Tracking(keys["uri"], str(keys["experiment"]))
