"""`mcexp.estimate`: values from logged episodes."""

import os
from collections.abc import Hashable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from mcexp.errors import McexpError
from mcexp.files.labels import label_text
from mcexp.files.opening import known_suffix, read_bytes
from mcexp.files.saving import staged, writing
from mcexp.learning.off_policy import GUESSING
from mcexp.logs import printing
from mcexp.logs.comparison import comparison
from mcexp.logs.estimation import estimate_from
from mcexp.logs.explain import explanation
from mcexp.logs.frames import pair_frame, state_frame
from mcexp.logs.minari_datasets import is_dataset, steps_frame
from mcexp.logs.options import ALL, estimate_options
from mcexp.logs.reading import Columns, read_log
from mcexp.logs.recording import comparison_record, estimate_record, figure_bytes, provenance, record
from mcexp.logs.target import with_q_hat, with_target

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def estimate(
    path_or_frame: Source,
    visit: str = "first",
    gamma: float = 1.0,
    *,
    alpha: float | None = None,
    learn: str = "v",
    sampling: str | None = None,
    target: Source | None = None,
    q_hat: Source | None = None,
    cut: str | None = None,
    terminal: Hashable | list[Hashable] | None = None,
    interval: str = "abc",
    bounds: tuple[float, float] | None = None,
    columns: Columns | None = None,
    sheet: str | None = None,
    bandit: bool = False,
    explain: bool = False,
    figure: str | os.PathLike[str] | None = None,
    track: bool = False,
    uri: str | None = None,
    experiment: str = "mcexp",
) -> pd.DataFrame:
    """Estimates from a log: a row per state, per pair if `learn` is "q", or per estimator if `sampling` is "all".

    The columns include `value`, and `ci_low` and `ci_high`, a 95% interval over whole episodes. The keywords are
    those of `mcexp estimate --help`. `frame.attrs` holds `start_value` and `start_interval`, which are the policy's
    over the log's starts; the `headline`, `notes` and `columns`; the `explanation` if asked for; and the `run_id`.
    """
    chosen = None if sampling == ALL else sampling
    options = estimate_options(
        visit=visit, gamma=gamma, alpha=alpha, sampling=chosen, cut=cut, learn=learn, interval=interval, bounds=bounds
    )
    _refuse_idle(sampling, q_hat is not None, figure, explain or alpha is not None or learn == "q")
    listed = terminal if isinstance(terminal, list) else [] if terminal is None else [terminal]
    terminal_states = [label_text(state) for state in listed]
    inputs = {"log": steps_frame(path_or_frame) if is_dataset(path_or_frame) else _loaded(path_or_frame)}
    columns = dict(columns or {})
    if isinstance(target, str) and not Path(target).suffix and not Path(target).is_file():
        columns["target_prob"] = target
    elif target is not None:
        inputs["target"], columns["target_prob"] = _loaded(target), None

    log = read_log(*inputs["log"], columns, sheet, terminal_states, guess_cuts=bool(cut), bandit=bandit)
    log, policy = with_target(log, *inputs["target"]) if "target" in inputs else (log, None)
    if q_hat is not None:
        inputs["q_hat"] = _loaded(q_hat)
        log = with_q_hat(log, *inputs["q_hat"], policy)

    about: dict[str, Any] = {"columns": dict(log.roles)}
    if sampling == ALL:
        frame, about["notes"] = comparison(log, options)
        about["headline"] = printing.headline(log, replace(options, visit="first"))
        if figure:
            with writing(path := Path(figure).expanduser()), staged(path) as draft:
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(figure_bytes(frame, log, path.suffix))
    else:
        result = estimate_from(log, options)
        log, options, start = result.log, result.options, result.start
        about |= {"explanation": explanation(result)} if explain else {}
        frame = pair_frame(result) if learn == "q" else state_frame(result)
        about |= {"headline": printing.headline(log, options), "notes": printing.notes(result, frame)}
        about |= {"start_value": start["value"], "start_interval": (start["ci_low"], start["ci_high"])}
    if track:
        settings = asdict(options) | {"sampling": sampling or options.sampling, "bandit": bandit or None}
        settings |= {"columns": columns, "sheet": sheet, "terminal": terminal_states, **provenance(inputs)}
        files, metrics = comparison_record(frame, log) if sampling == ALL else estimate_record(result, frame)
        about["run_id"] = record(log, settings, about, files, metrics, uri, experiment)
    frame.attrs = about
    return frame


def _refuse_idle(sampling: str | None, has_q_hat: bool, figure: str | os.PathLike[str] | None, by_row: bool) -> None:
    if has_q_hat and sampling not in (ALL, *GUESSING):
        raise McexpError(f"q_hat is for the doubly robust estimators; choose the sampling {' or '.join(GUESSING)}")
    if by_row and sampling == ALL:
        raise McexpError("a comparison has one value for each estimator; leave out alpha, explain and learn")
    if figure and sampling != ALL:
        raise McexpError(f"the figure compares estimators; choose the sampling {ALL}")
    if figure:
        known_suffix(Path(figure), (".png", ".pdf", ".svg"))


def _loaded(source: Source) -> tuple[bytes | pd.DataFrame, str]:
    """A file is read once, so that its digest is that of the bytes that were used."""
    if isinstance(source, pd.DataFrame):
        return source, "the DataFrame"
    if not isinstance(source, str | os.PathLike):
        raise McexpError(f"cannot read a {type(source).__name__}; give a file's path or a pandas DataFrame")
    return read_bytes(os.fspath(source)), os.fspath(source)
