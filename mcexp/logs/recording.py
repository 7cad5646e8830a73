"""An estimate as a run in MLflow."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from mcexp.files.digests import digest
from mcexp.files.labels import label_text
from mcexp.logs.estimate import Estimate
from mcexp.logs.frames import pair_frame, state_frame
from mcexp.logs.log import Log
from mcexp.logs.printing import spreadsheet_text
from mcexp.text import counted
from mcexp.version import __version__

RECORD_VERSION = 1
MOST_METRICS = 50  # states whose values become MLflow metrics; every value is in the artifacts
Files = dict[str, bytes]
Metrics = dict[str, float]


def provenance(inputs: Mapping[str, tuple[bytes | pd.DataFrame, str]]) -> dict[str, dict[str, str]]:
    return {
        role: {"file": name, "sha256": digest(source if isinstance(source, bytes) else source.to_csv().encode())}
        for role, (source, name) in inputs.items()
    }


def estimate_record(result: Estimate, frame: pd.DataFrame) -> tuple[Files, Metrics]:
    by_pair = result.options.learn == "q"
    frames = {"values.csv": (states := state_frame(result) if by_pair else frame)}
    if result.log.action is not None:
        frames["action_values.csv"] = frame if by_pair else pair_frame(result)
    metrics = {"states": len(states), "start_value": result.start["value"]}
    if result.is_weighed:
        metrics["effective_sample_size"] = result.effective_episodes
    if len(states) <= MOST_METRICS:
        metrics |= {f"value/{label_text(row.state)}": row.value for row in states.itertuples()}
    return {name: spreadsheet_text(table).encode() for name, table in frames.items()}, metrics


def comparison_record(frame: pd.DataFrame, log: Log) -> tuple[Files, Metrics]:
    files = {"estimators.csv": spreadsheet_text(frame).encode(), "estimators.png": figure_bytes(frame, log, ".png")}
    metrics = {f"start_value/{row.sampling}": row.value for row in frame.itertuples()}
    return files, metrics | {"effective_sample_size": frame["ess"].iloc[0]}


def figure_bytes(frame: pd.DataFrame, log: Log, suffix: str) -> bytes:
    from mcexp.paper.figures.estimators import estimators_figure

    size = frame["ess"].iloc[0]
    title = counted(log.n_episodes, "episode") + ("" if pd.isna(size) else f", effective sample size {size:,.1f}")
    value, low, high = frame[["value", "ci_low", "ci_high"]].to_numpy().T
    figure = estimators_figure(list(frame["sampling"]), value, low, high, title)
    figure.savefig(picture := io.BytesIO(), format=suffix.lower()[1:])
    return picture.getvalue()


def record(
    log: Log,
    settings: Mapping[str, Any],
    about: Mapping[str, Any],
    files: Files,
    metrics: Metrics,
    uri: str | None,
    experiment: str,
) -> str:
    """Returns the run's id."""
    from mcexp.files.yaml_files import yaml_bytes
    from mcexp.tracking.logging import log_estimate

    params = {key: list(value) if isinstance(value, tuple) else value for key, value in settings.items()}
    params = {key: value for key, value in params.items() if value not in (None, [], {})}
    files = files | {
        "notes.txt": "\n".join([about["headline"], *about["notes"], ""]).encode(),
        "estimate.yaml": yaml_bytes({"format": RECORD_VERSION, "mcexp": __version__, **params}),
    }
    if "explanation" in about:
        files["explanation.txt"] = about["explanation"].encode()
    metrics = {"episodes": log.n_episodes, "steps": len(log.reward), **metrics}
    return log_estimate(uri, experiment, f"estimate {Path(log.name).name}", params, metrics, files)
