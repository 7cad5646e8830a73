"""Settings that a job leaves to its environment. They go into its config, so that the record says what ran."""

import re
from contextlib import suppress
from typing import Any

from mcexp.config.files import input_files
from mcexp.config.settings import Settings
from mcexp.errors import McexpError


def stated_by_environment(settings: Settings, chosen: frozenset[str]) -> dict[str, Any]:
    """By dotted key: the discount in a model's file, unless one was `chosen`; and the version of a Gymnasium id."""
    env = settings.config["env"]
    if env["_target_"] == "mcexp.envs.file.from_file" and "env.gamma" not in chosen:
        from mcexp.envs.file_arrays import stated_discount

        with suppress(McexpError):  # a missing file is refused when the task is built
            path = input_files(settings, ["env"])["env.path"]
            if path.suffix.lower() == ".npz" and (discount := stated_discount(path)) is not None:
                return {"env.gamma": discount}
    if env["_target_"] == "mcexp.envs.gym.gymnasium" and not re.search(r":|-v\d+$", env["id"]):
        from gymnasium import registry

        versions = [spec.version or 0 for id, spec in registry.items() if id == f"{env['id']}-v{spec.version}"]
        if versions and env["id"] not in registry:
            return {"env.id": f"{env['id']}-v{max(versions)}"}
    return {}
