"""Where a repeated run departs from the stored one, and what might explain it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcexp.record.identity import Origin
from mcexp.result import Reference, Result

# Tables must match in every bit. Scores also pass through linear algebra, whose rounding varies by processor.
SCORE_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Verdict:
    trials: int
    identical: int
    difference: str | None = None  # the first one
    excused: tuple[str, ...] = ()


def compare(stored: Result, repeated: Result, excused: Collection[str] = ()) -> Verdict:
    """A difference in one of the `excused` measures is reported apart, if there is no other."""
    verdict = _verdict(stored, repeated)
    columns = [name for name in excused if name in stored.curves]
    if not verdict.difference or not excused or _misfit(stored, repeated):
        return verdict
    curves = stored.curves.assign(**{name: repeated.curves[name] for name in columns})
    mended = replace(stored, curves=curves, visits=repeated.visits if "visits" in excused else stored.visits)
    return replace(_verdict(mended, repeated), excused=tuple(excused))


def as_record_1_had_it(stored: Result, repeated: Result) -> tuple[Result, Result]:
    """Both, less what only one of record 1 and today's runs can hold."""
    if "cumulative_regret" not in stored.curves:
        repeated = replace(repeated, curves=repeated.curves.drop(columns="cumulative_regret", errors="ignore"))
    if repeated.tables and not stored.tables:  # it neither kept nor fingerprinted a part's own tables
        repeated = replace(repeated, tables={}, fingerprints=stored.fingerprints)
    if repeated.headline == "train_return":  # it scored `agent.q` even for a rule that never wrote there
        curves = stored.curves.filter(repeated.curves.columns)
        stored = replace(stored, q=None, v=None, visits=repeated.visits, curves=curves)
    return stored, repeated


def remeasured(stored: Result, origin: Origin) -> list[str]:
    """What record 1 may have measured wrongly, for parts of the user's own. Its tables were right."""
    if origin.digests or not origin.sources:
        return []
    rule, env = stored.config["algorithm"]["_target_"], stored.config["env"]
    names = [] if rule.startswith("mcexp.") else ["visits", "coverage"]  # `set_value` was not counted
    if "rollout_return" in stored.curves and (":" in env.get("id", "") or not env["_target_"].startswith("mcexp.")):
        names += ["rollout_return", "start_value", "start_squared_error"]  # another instance was scored
    return names


def _verdict(stored: Result, repeated: Result) -> Verdict:
    trials = len(stored.visits)
    if misfit := _misfit(stored, repeated):
        return Verdict(trials, 0, misfit)
    at_checkpoints = {"the table": stored.fingerprints != repeated.fingerprints} | {
        column: ~_close(stored.by_trial(column), repeated.by_trial(column)) for column in stored.curves
    }
    at_the_end = {name: _bits(table) != _bits(_tables(repeated)[name]) for name, table in _tables(stored).items()}
    differences = [*at_checkpoints.values(), *at_the_end.values()]
    differs = np.any([mask.reshape(trials, -1).any(axis=1) for mask in differences], axis=0)
    if not differs.any():
        return Verdict(trials, trials, altered_reference(stored.reference, repeated.reference))

    trial = int(differs.argmax())
    firsts = [(int(mask[trial].argmax()), what) for what, mask in at_checkpoints.items() if mask[trial].any()]
    if firsts:
        checkpoint, what = min(firsts, key=lambda first: first[0])
    else:
        name = next(name for name, mask in at_the_end.items() if mask[trial].any())
        entry = tuple(np.argwhere(at_the_end[name][trial])[0])
        checkpoint, what = stored.fingerprints.shape[1] - 1, _entry(stored, repeated, name, trial, entry)
    unit = repeated.budget_unit
    moment = f"{'step' if unit == 'steps' else unit} {repeated.by_trial(unit)[trial, checkpoint]:,.0f}"
    where = f"checkpoint {checkpoint + 1} of {stored.fingerprints.shape[1]} ({moment})"
    return Verdict(trials, int((~differs).sum()), f"trial {trial} first differs at {where}, in {what}")


def _misfit(stored: Result, repeated: Result) -> str | None:
    """A difference that belongs to no single trial."""

    def outline(result: Result) -> dict[str, object]:
        return {
            "states": (result.states, result.terminal.tolist()),
            "actions": result.actions,
            "tables": {name: (table.shape, table.dtype) for name, table in _tables(result).items()},
            "checkpoints": result.fingerprints.shape,
            "metrics": set(result.curves),
        }

    theirs, ours = outline(stored), outline(repeated)
    return next((f"the {what} are not the same ones" for what in ours if theirs[what] != ours[what]), None)


def altered_reference(stored: Reference, now: Reference) -> str | None:
    for name, value in vars(stored).items():
        ours = getattr(now, name)
        if value is None and ours is None:
            continue
        if value is None or ours is None or np.shape(value) != np.shape(ours) or not _close(value, ours).all():
            return f"the exact {name} that the run was scored against differs"
    return None


def _tables(result: Result) -> dict[str, NDArray[Any]]:
    tables = {"q": result.q, "v": result.v, "visits": result.visits, "policy": result.policy}
    for kind in ("tables", "snapshots"):
        tables |= {f"{kind}[{name!r}]": table for name, table in getattr(result, kind).items()}
    return {name: table for name, table in tables.items() if table is not None}


def _bits(table: NDArray[Any]) -> NDArray[Any]:
    return np.ascontiguousarray(table).view(f"u{table.itemsize}")


def _close(theirs: Any, ours: Any) -> NDArray[np.bool_]:
    return np.isclose(theirs, ours, rtol=SCORE_TOLERANCE, atol=SCORE_TOLERANCE, equal_nan=True)


def _entry(stored: Result, repeated: Result, name: str, trial: int, entry: tuple[int, ...]) -> str:
    named = (
        [axis[i] for axis, i in zip((stored.states, stored.actions), entry, strict=False)]
        if name in ("q", "v", "visits")
        else map(int, entry)
    )
    labels = ", ".join(map(repr, named))
    theirs, ours = (_tables(result)[name][trial][entry].item() for result in (stored, repeated))
    return f"{name}[{labels}]: stored {theirs!r}, now {ours!r}"


def changes(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """What differs between two records of provenance."""
    old, new = (
        {
            "results version": side.get("results_version", 1),
            "Python": side.get("python"),
            "platform": side.get("platform"),
            **side.get("packages", {}),
        }
        for side in (then, now)
    )
    return [f"{name} {old.get(name)} -> {value}" for name, value in new.items() if old.get(name) != value]
