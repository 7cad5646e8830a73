"""Read `key=value` words with Hydra's grammar."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException

from mcexp.config.folders import GROUPS
from mcexp.errors import McexpError, refuse_secret

Grid = dict[str, list[Any]]  # the values to try for each dotted key
Options = Callable[[str], list[str]]  # of a group, for `glob(...)`
MAX_JOBS = 100_000
_PARSER = OverridesParser.create()

# Hydra would read the run id 012e45 or the folder 1.10 as a number.
_TEXT_KEYS = (".run_id", ".path", "tracking.experiment", "report.out")


def key_of(word: str) -> str:
    """No key needs Hydra's `+` here, and none is excused by it."""
    return word.partition("=")[0].strip().lstrip("+~")


def is_hydra(word: str) -> bool:
    return key_of(word).startswith(("hydra.", "hydra/"))


def grid_of(words: Iterable[str], options: Options) -> Grid:
    """A later word replaces an earlier one with the same key."""
    grid: Grid = {}
    for word in words:
        key, values = key_of(word), _values(word, options)
        if key in GROUPS and len(values) == 1 and isinstance(values[0], dict):
            grid |= {f"{key}.{name}": [value] for name, value in values[0].items()}
        else:
            grid[key] = values
    return grid


def grid_in_file(entries: Mapping[str, Any], options: Options) -> Grid:
    """In YAML, text is read as on the command line and anything else is one value."""
    grid: Grid = {}
    for key, value in _dotted(entries):
        grid |= grid_of([f"{key}={value}"], options) if isinstance(value, str) else {key_of(key): [value]}
    return grid


def words_of(overrides: Mapping[str, Any]) -> list[str]:
    """Words for people to read. The tracking address is left out, since it may hold a password."""
    shown = {key: value for key, value in overrides.items() if key != "tracking.uri"}
    return [f"{key}={literal(value)}" for key, value in shown.items()]


def literal(value: object, interpolating: bool = True) -> str:
    """A value in Hydra's grammar, in quotes only if it would read as something else."""
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{literal(inner, interpolating)}' for key, inner in value.items())}}}"
    if isinstance(value, list):
        return f"[{','.join(literal(item, interpolating) for item in value)}]"
    if isinstance(value, str):
        value = value if interpolating else value.replace("${", "\\${")
        bare = parsed(f"key={value}") if re.fullmatch(r"[^\s\[\]{}]+|\$\{.*\}", value) else None
        is_plain = bare and not bare.is_sweep_override() and bare.value() == value
        return value if is_plain else QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value).lower()


@lru_cache(maxsize=1024)
def parsed(word: str) -> Override | None:
    try:
        return _PARSER.parse_override(word)
    except HydraException:
        return None


def _unquoted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unquoted(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_unquoted, value))
    return value.text if isinstance(value, QuotedString) else value


def _dotted(entries: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in entries.items():
        if key in GROUPS and isinstance(value, dict):
            yield from ((f"{key}.{name}", inner) for name, inner in value.items())
        else:
            yield str(key), value


def _values(word: str, options: Options) -> list[Any]:
    key, (_, equals, text) = key_of(word), word.partition("=")
    if word.startswith("~"):
        if key in GROUPS:
            return [None]
        raise McexpError(f"{key} cannot be deleted; give it a value, as in {key}=VALUE")
    if equals and re.fullmatch(r"[\w/-]+@[\w.]*", key):
        raise McexpError(f"{key} places an option in another package; do that in a file's `defaults` list")
    if not equals or not re.fullmatch(r"[\w/-]+(\.[\w-]+)*", key):
        shown = "an address" if "://" in word else repr(word)
        raise McexpError(f"expected key=value, such as env=taxi, but got {shown}")
    if key == "tracking.uri":
        return [None if text == "null" else text.strip("'\"")]
    if key != "tracking":
        refuse_secret(text)  # before a comma can split it into pieces that no longer look like one

    override = parsed(f"{key}={text}")
    if override is None:  # outside the grammar, as données(1).csv is: plain text, checked like any value
        return [text]
    if not override.is_sweep_override():
        values: list[Any] = [override.value()]
    elif isinstance(glob := override.value(), Glob):
        values = glob.filter(options(key))
    elif override.is_discrete_sweep():
        values = [_unquoted(value) for value in islice(override.sweep_iterator(), MAX_JOBS + 1)]
    else:
        raise McexpError(f"{word} is a range to search; add -m hydra/sweeper=search, or list values: {key}=A,B")
    if not values:
        raise McexpError(f"{word} names no value; widen it")
    is_text = key.endswith(_TEXT_KEYS) or key.startswith("tracking.tags.")
    if is_text and len(texts := text.split(",")) == len(values):
        return [t.strip() if isinstance(v, int | float) else v for v, t in zip(values, texts, strict=True)]
    return values
