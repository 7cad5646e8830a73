"""`mcexp episodes OVERRIDES`: write the episodes of a policy, in a form that `mcexp estimate` reads."""

import argparse
import shlex
import sys
from pathlib import Path

from mcexp.cli.common import URI_HELP, Parser
from mcexp.config.settings import Settings
from mcexp.errors import McexpError

EPISODES = 1000
KEYS = ("env", "policy", "behaviour", "episodes", "seed", "tracking", "debug")


def main(argv: list[str]) -> None:
    given = _parser().parse_intermixed_args(argv)
    settings = _settings(given)

    from mcexp.config.files import with_own_code

    with with_own_code(settings):
        _write(given, settings)


def _write(given: argparse.Namespace, settings: Settings) -> None:
    from mcexp.config.making import build_method, build_task
    from mcexp.engine.playing import sample
    from mcexp.files.saving import staged, writing
    from mcexp.logs.writing import MAX_ROWS, WRITERS, write_episodes
    from mcexp.text import counted

    out, episodes = given.out and given.out.expanduser(), settings.config["episodes"]
    suffix = out.suffix.lower() if out else ".csv"
    if suffix not in WRITERS:
        raise McexpError(f"cannot write episodes as {out.name}; end its name in {', '.join(WRITERS)}")
    if out and out.exists() and not given.force:
        raise McexpError(f"{out} exists already; choose another name, or replace it with --force")
    if episodes > MAX_ROWS:
        raise McexpError(f"{episodes:,} episodes exceed the limit of {MAX_ROWS:,} steps; write fewer")
    task = build_task(settings)
    if any(point < episodes for point in task.changes):
        raise McexpError(
            f"this task changes after {min(task.changes):,} episodes, and a log has one task; write no more"
        )
    method = build_method(settings, task)
    batches = sample(task, method, episodes, settings.config["seed"], settings.debug)
    if not out:
        write_episodes(sys.stdout.buffer, suffix, task, method, batches)
        return
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        with staged(out) as draft, draft.open("wb") as file:
            steps, cut = write_episodes(file, suffix, task, method, batches)
    capped = f", {cut:,} cut short" if cut else ""
    print(f"Wrote {counted(episodes, 'episode')} ({counted(steps, 'step')}{capped}) to {out}. To read them:")
    print(f"  mcexp estimate {shlex.quote(str(out))} --gamma {task.gamma}")


def _settings(given: argparse.Namespace) -> Settings:
    from mcexp.config.jobs import settings_from
    from mcexp.config.overrides import key_of

    words = list(given.overrides)
    keys = {key_of(word) for word in words}
    for key in keys:
        if key.partition(".")[0] not in KEYS:
            raise McexpError(f"{key} has no part in writing episodes; set only {', '.join(KEYS)}")
    defaults = {"episodes": str(EPISODES)}
    off_policy = "behaviour" in keys and "behaviour=null" not in words
    defaults["algorithm"] = "off_policy_prediction" if off_policy else "mc_prediction"
    if given.uri:
        defaults["tracking.uri"] = _literal(given.uri)
    if given.run:
        defaults |= _from_run(given.run, given.trial, given.uri, with_env="env" not in keys)
    words += [f"{key}={value}" for key, value in defaults.items() if key.lstrip("+") not in keys]
    return settings_from(words, given.config_dir)


def _from_run(run_id: str, trial: int, uri: str | None, with_env: bool) -> dict[str, str]:
    """The overrides for a stored run's environment and policy."""
    from mcexp.api import load

    result = load(run_id, uri)
    overrides = {"policy": "run", "policy.run_id": _literal(result.run_id), "policy.trial": str(trial)}
    if with_env:
        env = result.config["env"]
        overrides["env"] = _literal(env["name"])
        overrides |= {f"++env.{key}": _literal(env[key]) for key in env if key not in ("name", "_target_")}
    return overrides


def _literal(value: object) -> str:
    """A stored value as an override, in which `${...}` stays text."""
    from mcexp.config.overrides import literal

    return literal(value, interpolating=False)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="mcexp episodes",
        description="Write the episodes of a policy, in a form that `mcexp estimate` reads. "
        "With behaviour=..., that policy acts, and each row also has its action's probability under policy.",
        epilog="example: mcexp episodes env=blackjack policy=stick_20 episodes=1e4 --out hands.csv",
    )
    add = parser.add_argument
    add("overrides", nargs="*", help=f"env, policy, behaviour, seed and episodes (default: {EPISODES})")
    add("--out", "-o", type=Path, metavar="FILE", help="a .csv, .tsv, .jsonl or .parquet (default: CSV on stdout)")
    add("--force", action="store_true", help="replace the file if it exists")
    add("--run", metavar="RUN", help="take the environment and the final policy from this stored run")
    add("--trial", type=int, default=0, help="which trial of that run (default: 0)")
    add("--uri", help=URI_HELP)
    add("--config-dir", "-cd", metavar="DIR", help="a folder with configs of your own")
    return parser
