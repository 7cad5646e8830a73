"""The built-in defaults of a job that `defaults.fitted` may change to suit its task. Nothing is built to find them."""

from collections.abc import Mapping
from typing import Any


def open_keys(config: Mapping[str, Any], chosen: frozenset[str]) -> frozenset[str]:
    algorithm, keys = config["algorithm"], set()
    rule, untouched = algorithm["_target_"], config.keys() - {key.partition(".")[0] for key in chosen}
    if algorithm["goal"] == "prediction":
        if config["env"]["_target_"].startswith("mcexp."):
            keys = {"env.max_steps"} - chosen
        if rule.startswith("mcexp."):
            if config["env"].get("gamma", 1) == 1 and algorithm["truncation"] != "cut":
                keys |= {"algorithm.truncation"} - chosen
            if config["step_size"]["name"] == "polynomial" and ("visit" not in algorithm or "features" in config):
                keys |= untouched & {"step_size"}
    elif rule == "mcexp.learning.off_policy.control":
        keys = {"algorithm.initial_value", "algorithm.truncation"} - chosen
        if keys:
            keys |= untouched & {"schedule"}
    elif rule == "mcexp.learning.policy_gradient.reinforce":
        keys = untouched & {"step_size"}
    return frozenset(keys)
