"""`mcexp.estimate`: values from logged episodes."""

import hashlib
import os
from collections.abc import Hashable
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from mcexp.errors import McexpError
from mcexp.files.labels import label_text
from mcexp.files.opening import read_bytes
from mcexp.logs import printing
from mcexp.logs.estimation import Estimate, estimate_from
from mcexp.logs.explain import explanation
from mcexp.logs.frames import pair_frame, state_frame
from mcexp.logs.options import estimate_options
from mcexp.logs.reading import Columns, read_log
from mcexp.logs.target import with_target
from mcexp.version import __version__

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame
RECORD_VERSION = 1
MOST_METRICS = 50  # states whose values become MLflow metrics; every value is in the artifacts


def estimate(
    path_or_frame: Source,
    visit: str = "first",
    gamma: float = 1.0,
    *,
    alpha: float | None = None,
    learn: str = "v",
    sampling: str | None = None,
    target: Source | None = None,
    cut: str | None = None,
    terminal: Hashable | list[Hashable] | None = None,
    columns: Columns | None = None,
    sheet: str | None = None,
    explain: bool = False,
    track: bool = False,
    uri: str | None = None,
    experiment: str = "mcexp",
) -> pd.DataFrame:
    """Monte Carlo estimates from a log: a row per state, or per state and action if `learn` is "q".

    The columns are `state`, `value`, `count`, and `ci_low` and `ci_high`, a 95% interval over whole episodes.
    The keywords are those of `mcexp estimate --help`. `frame.attrs` holds the `headline` and `notes`, the
    `explanation` if asked for, and the `run_id` if tracked.
    """
    options = estimate_options(visit=visit, gamma=gamma, alpha=alpha, sampling=sampling, cut=cut, learn=learn)
    listed = terminal if isinstance(terminal, list) else [] if terminal is None else [terminal]
    terminal_states = [label_text(state) for state in listed]
    inputs = {"log": _loaded(path_or_frame)}
    columns = dict(columns or {})
    if isinstance(target, str) and not Path(target).suffix and not Path(target).is_file():
        columns["target_prob"] = target
    elif target is not None:
        inputs["target"], columns["target_prob"] = _loaded(target), None

    log = read_log(*inputs["log"], columns, sheet_name=sheet, terminal_states=terminal_states, guess_cuts=bool(cut))
    result = estimate_from(with_target(log, *inputs["target"]) if "target" in inputs else log, options)
    frame = pair_frame(result) if learn == "q" else state_frame(result)
    about: dict[str, Any] = {"headline": printing.headline(result), "notes": printing.notes(result, frame)}
    if explain:
        about["explanation"] = explanation(result)
    if track:
        settings = {"columns": columns, "sheet": sheet, "terminal": terminal_states, **_provenance(inputs)}
        about["run_id"] = _record(result, frame, about, settings, uri, experiment)
    frame.attrs = about
    return frame


def _loaded(source: Source) -> tuple[bytes | pd.DataFrame, str]:
    """A file is read once, so that its digest is that of the bytes that were used."""
    if isinstance(source, pd.DataFrame):
        return source, "the DataFrame"
    if not isinstance(source, str | os.PathLike):
        raise McexpError(f"cannot read a {type(source).__name__}; give a file's path or a pandas DataFrame")
    return read_bytes(os.fspath(source)), os.fspath(source)


def _provenance(inputs: dict[str, tuple[bytes | pd.DataFrame, str]]) -> dict[str, dict[str, str]]:
    def digest(source: bytes | pd.DataFrame) -> str:
        return hashlib.sha256(source if isinstance(source, bytes) else source.to_csv().encode()).hexdigest()

    return {role: {"file": name, "sha256": digest(source)} for role, (source, name) in inputs.items()}


def _record(
    result: Estimate,
    frame: pd.DataFrame,
    about: dict[str, Any],
    settings: dict[str, Any],
    uri: str | None,
    experiment: str,
) -> str:
    from mcexp.files.yaml_files import yaml_bytes
    from mcexp.tracking.logging import log_estimate

    log, options = result.log, result.options
    params = {key: value for key, value in (asdict(options) | settings).items() if value not in (None, [], {})}
    states = state_frame(result) if options.learn == "q" else frame
    texts = {
        "values.csv": printing.spreadsheet_text(states),
        "notes.txt": "\n".join([about["headline"], *about["notes"], ""]),
    }
    if log.action is not None:
        texts["action_values.csv"] = printing.spreadsheet_text(frame if options.learn == "q" else pair_frame(result))
    if "explanation" in about:
        texts["explanation.txt"] = about["explanation"]
    files = {name: text.encode() for name, text in texts.items()}
    files["estimate.yaml"] = yaml_bytes({"format": RECORD_VERSION, "mcexp": __version__, **params})

    metrics: dict[str, float] = {"episodes": log.n_episodes, "steps": len(log.reward), "states": len(states)}
    if options.sampling:
        metrics["effective_sample_size"] = result.effective_episodes
    if len(states) <= MOST_METRICS:
        metrics |= {f"value/{label_text(row.state)}": row.value for row in states.itertuples()}
    return log_estimate(uri, experiment, f"estimate {Path(log.name).name}", params, metrics, files)
