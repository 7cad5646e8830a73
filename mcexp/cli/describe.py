"""The main job's flags that print and run nothing: help, configs and tab completion."""

import argparse
import os
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import yaml
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.plugins.completion_plugin import CompletionPlugin
from omegaconf import OmegaConf

from mcexp.cli import COMMANDS
from mcexp.config.composition import Composer
from mcexp.config.folders import GROUPS
from mcexp.config.hydra_internals import show_info
from mcexp.config.library import MAIN
from mcexp.config.overrides import key_of, literal
from mcexp.errors import McexpError
from mcexp.files.places import BUILT_IN
from mcexp.schema import suggestion
from mcexp.secrecy import starred
from mcexp.sweep.request import Request

_EXAMPLES = """\
examples:
  mcexp env=blackjack algorithm=mc_control schedule=glie trials=100 episodes=5e5
  mcexp -m env=frozen_lake,taxi schedule=constant,glie
  mcexp experiment=glie"""


def help_page(flags: argparse.ArgumentParser, words: Sequence[str], composer: Composer, of_hydra: bool) -> None:
    library = composer.library
    if of_hydra:
        groups = [f"hydra/{name}" for name in library.loader.get_group_options("hydra", ObjectType.GROUP)]
        print(_section("Hydra's groups (GROUP=OPTION)", {g: ", ".join(library.options(g)) for g in groups}))
        print("\n`mcexp --cfg hydra` prints Hydra's settings.")
        return
    data = composer.first(words).data
    options = {group: ", ".join(library.options(group)) for group in GROUPS}
    options["metrics"] = f"a list of any of {', '.join(library.options('metric'))}"
    settings = {
        f"{group}={data[group].get('name')}": _settings(data[group]) for group in GROUPS[:-2] if data.get(group)
    }
    lines = (BUILT_IN / f"{MAIN}.yaml").read_text(encoding="utf-8").splitlines()
    comments = {line.partition(":")[0]: line.partition(" # ")[2] for line in lines}
    keys = {f"{key}={literal(value)}": comments.get(key, "") for key, value in _top_level(data).items()}
    keys |= {"tracking.uri": "an MLflow store; ./mlflow.db by default", "tracking.experiment": "its experiment"}
    keys |= {"report.out": "a folder: end by writing the report there"}
    sections = [
        "Seeded, compiled, exactly scored Monte Carlo experiments, tracked in MLflow.",
        flags.format_usage().rstrip(),
        _EXAMPLES,
        _section("commands", COMMANDS),
        _section("groups (GROUP=OPTION)", options),
        _section("settings of the chosen options (GROUP.KEY=VALUE)", settings),
        _section("other keys", keys),
        flags.format_help().removeprefix(flags.format_usage()).strip(),
    ]
    print("\n\n".join(sections))


def configs(requests: Sequence[Request], kind: str, package: str | None) -> None:
    """One YAML document for each job."""
    documents = []
    for request in requests:
        hydra = {} if kind == "job" else {"hydra": OmegaConf.to_container(request.config.hydra, enum_to_str=True)}
        for job in request.jobs[:1] if kind == "hydra" else request.jobs:
            document: Any = hydra if kind == "hydra" else _safe(job.raw) | hydra
            for key in package.split(".") if package else []:
                if not isinstance(document, dict) or key not in document:
                    raise McexpError(f"the config has no {package}; leave out --package to see it all")
                document = document[key]
            documents.append(document)
    text = yaml.safe_dump_all(documents, sort_keys=False, allow_unicode=True).removesuffix("...\n")
    print(starred(text), end="")  # a sweeper's database has an address too


def info(request: Request, topic: str) -> None:
    """Hydra's own account of where each file came from."""
    composer = request.composer
    words = composer.words_for_hydra(request.jobs[0].overrides)
    for shown in ("plugins", "searchpath", "defaults-tree", "defaults") if topic == "all" else (topic,):
        show_info(composer.library.loader, shown, composer.library.primary(), words)


def completion(words: Sequence[str], composer: Composer) -> None:
    """Hydra's shell scripts, answered from mcexp's commands and settings."""
    action, _, shell = (words[0] if words else "").partition("=")
    plugins: list[Any] = Plugins.instance().discover(CompletionPlugin)
    shells = {plugin.provides(): plugin for plugin in plugins}
    if action not in ("install", "uninstall", "query"):
        raise McexpError('to set up tab completion, run eval "$(mcexp -sc install=bash)"')
    if shell not in shells:
        raise McexpError(f"there is no completion for {shell!r}; {suggestion(shell, sorted(shells))}")
    if action != "query":
        getattr(shells[shell](None), action)()
        return
    line = CompletionPlugin.strip_python_or_app_name(os.environ.get("COMP_LINE", "mcexp "))
    *before, word = line.split(" ")
    matches = sorted({match for match in _candidates(before, word, composer) if match.startswith(word)})
    print(*matches, sep="\n" if shell == "fish" else " ")


def _candidates(before: list[str], word: str, composer: Composer) -> Iterator[str]:
    if not before:
        yield from COMMANDS
    elif before[0] in COMMANDS and before[0] not in ("solve", "check", "episodes"):
        return
    key, equals, value = word.partition("=")
    if equals and composer.library.is_group(key_of(key)):
        head = word[: len(word) - len(value.rpartition(",")[2])]
        yield from (head + option for option in composer.library.options(key_of(key)))
    elif equals:
        yield from (f"{key}={path.removeprefix('./')}" for path in CompletionPlugin.complete_files(f"./{value}"))
    else:
        yield from (f"{group}=" for group in (*GROUPS, "hydra/launcher", "hydra/sweeper"))
        with suppress(Exception):  # a half-typed line need not compose
            data = composer.first([typed for typed in before if "=" in typed]).data
            yield from (f"{key}=" for key in _top_level(data))
            for group in (*GROUPS, "report"):
                names = [name for name in data.get(group) or {} if name not in ("name", "_target_")]
                yield from (f"{group}.{name}=" if "." in word else f"{group}." for name in names)


def _top_level(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key == "metrics" or not isinstance(value, dict | list)}


def _settings(part: dict[str, Any]) -> str:
    return " ".join(f"{key}={literal(value)}" for key, value in part.items() if key not in ("name", "_target_"))


def _safe(raw: dict[str, Any]) -> dict[str, Any]:
    if not (raw.get("tracking") or {}).get("uri"):
        return raw
    from mcexp.secrecy import scrubbed

    return raw | {"tracking": raw["tracking"] | {"uri": scrubbed(raw["tracking"]["uri"], raw["tracking"]["uri"])}}


def _section(title: str, rows: dict[str, str]) -> str:
    indent = max(map(len, rows)) + 4
    lines = [
        textwrap.fill(text, 100, initial_indent=f"  {name}".ljust(indent), subsequent_indent=" " * indent)
        or f"  {name}"
        for name, text in rows.items()
    ]
    return "\n".join([f"{title}:", *lines])
