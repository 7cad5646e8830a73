"""Parts take their arguments by name, and only those they need. Adapters give each kind one signature."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from mcexp.engine.part import OFFERS, TRIAL, Part
from mcexp.schema import arguments


def adapter(part: Part, kind: str, tables: Sequence[str] = ()) -> Callable[..., Any]:
    """`part` behind the one signature that the loop calls: `(settings, own, *OFFERS[kind])`.

    `settings` is `settings_of(part)`. `own` holds a batch's tables, whose keys are `tables`, and the trial's place.
    """
    sources = {name: f"settings[{i}]" for i, name in enumerate(_setting_names(part))}
    sources |= {name: name for name in part.offered(kind) if name not in sources} | {TRIAL: "own[1]"}
    sources |= {name: f"own[0][{tables.index(key)}][own[1]]" for name, key in part.table_keys.items()}
    passed = ", ".join(f"{name}={sources[name]}" for name in arguments(part.function) if name in sources)
    offers = ", ".join(OFFERS[kind])
    return _defined(f"def {kind}(settings, own, {offers}): return part({passed})", part=part.function)


def giving(functions: NamedTuple) -> Callable[[], Any]:
    """A function that returns `functions`. Numba can build a tuple of functions, but cannot be handed one."""
    fields = ", ".join(functions._fields)
    return _defined(f"def giving(): return Kind({fields})", Kind=type(functions), **functions._asdict())


def settings_of(part: Part) -> tuple[Any, ...]:
    """Settings are arguments, not constants, so that sweeping one compiles nothing."""
    return tuple(part.settings[name] for name in _setting_names(part))


def _setting_names(part: Part) -> list[str]:
    return [name for name in arguments(part.function) if name in part.settings]


@cache
def _defined(source: str, **names: Any) -> Callable[..., Any]:
    namespace = {"__name__": __name__, **names}
    exec(source, namespace)
    return namespace.popitem()[1]
