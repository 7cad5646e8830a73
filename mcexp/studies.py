"""Runs as a study: for DataFrames, figures and reports."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence, ValuesView
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcexp.errors import McexpError
from mcexp.files.digests import digest_json
from mcexp.paper.options import ReportOptions, report_options
from mcexp.record.identity import LateFiles, Origin
from mcexp.result import Result
from mcexp.stats.arms import Run
from mcexp.stats.frames import standings_frame, trials_frame
from mcexp.stats.standings import standings
from mcexp.stats.study import Study
from mcexp.stats.viewing import viewed
from mcexp.tracking.reading import Selection, select_newest
from mcexp.tracking.run import CONFIRMS

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Selector = str | Result | Iterable[str | Result]  # names of experiments, sweeps and runs; or results at hand


def results(*selectors: Selector, uri: str | None = None, final: bool = False, **options: Any) -> pd.DataFrame:
    """The curves of experiments, sweeps or runs: a row per trial and checkpoint (`final` or `summary`: per trial)."""
    chosen = report_options(options)
    per_trial = final or options.get("summary")
    return trials_frame(_announced(selectors, uri, chosen), chosen.statistics.summary if per_trial else None)


def compare(*selectors: Selector, uri: str | None = None, **options: Any) -> pd.DataFrame:
    """A report's statistics, unrounded: a row per configuration and metric. The options are the report's."""
    chosen = report_options(options)
    study = _announced(selectors, uri, chosen)
    return standings_frame(study, standings(study, list(chosen.metrics), chosen.baseline, chosen.statistics))


def plot(*selectors: Selector, uri: str | None = None, kind: str | None = None, **options: Any) -> Figure:
    """One of a report's figures: by default the learning curves, or with `x=SETTING` the results against that."""
    from mcexp.paper.pictures import one_figure

    chosen = report_options(options)
    return one_figure(_announced(selectors, uri, chosen), chosen, kind)


def write(selectors: Selector, uri: str | None = None, out: str | Path = "report", **options: Any) -> Path:
    """Write the report on experiments, sweeps or runs into the folder `out`, and return its page's path.

    The options are those of `mcexp report`, with underscores for dashes.
    """
    from mcexp.files.saving import write_files, writing
    from mcexp.paper.report import report_files

    chosen, folder = report_options(options), Path(out).expanduser()
    if folder.is_file():
        raise McexpError(f"{folder} is a file: name a folder for the report")
    study, (runs, notes) = _study([selectors], uri, chosen)
    title = chosen.title or ", ".join(dict.fromkeys(run.experiment for run in runs)) or "Report"
    files = report_files(study, replace(chosen, title=title), notes)
    with writing(folder):
        write_files(folder, files)
    for note in notes:
        print(note)
    return folder / "report.html"


def overview(selector: str, uri: str | None) -> tuple[bytes, str]:
    """For the MLflow UI: a page with the headline's curves and table, and a key to the UI's own charts."""
    from mcexp.paper.overview import chart_key, overview_page

    options = report_options({"title": selector, "size": 7})
    study, selection = _study([selector], uri, options)
    return overview_page(study, options, selection.notes), chart_key(study)


def _announced(selectors: Sequence[Selector], uri: str | None, options: ReportOptions) -> Study:
    study, selection = _study(selectors, uri, options)
    for note in selection.notes:
        warnings.warn(note.replace("--all-versions", "all_versions=True"), stacklevel=3)
    return study


def _study(selectors: Sequence[Selector], uri: str | None, options: ReportOptions) -> tuple[Study, Selection]:
    groups = (one if isinstance(one, list | tuple | set | Iterator | ValuesView) else [one] for one in selectors)
    given = [one for group in groups for one in group]
    if not given or not all(isinstance(one, str | Result) for one in given):
        raise McexpError("name one or more experiments, sweeps or runs, or give results: `mcexp runs` lists them")
    names, at_hand = [one for one in given if isinstance(one, str)], [one for one in given if isinstance(one, Result)]
    selection = select_newest(names, uri, options.all_versions) if names else Selection([], [])

    def runs(fresh: Sequence[Result]) -> Iterator[Run]:
        as_run = _run_maker()
        for stored in selection.runs:
            run = as_run(stored.load(), CONFIRMS in stored.tags)
            yield replace(run, name=stored.given_name, note=stored.given_note)
        yield from (as_run(result, False) for result in at_hand)
        yield from (as_run(result, True) for result in fresh)

    def view(fresh: Sequence[Result] = ()) -> Study:
        return viewed(runs(fresh), options.view, list(options.metrics), options.statistics)

    if not options.confirm:
        return view(), selection
    from mcexp.confirming import confirmations

    return view(confirmations(view(), uri, options)), selection


def _run_maker() -> Callable[[Result, bool], Run]:
    late_files = LateFiles()

    def as_run(result: Result, is_confirmation: bool) -> Run:
        origin: Origin = result.origin or Origin()
        code, task = origin.method(result.config), origin.task(result.config)
        if kind := late_files.kind(origin.late):
            task = digest_json([task, kind])
        return Run(result, code, task, origin.contents, origin.digests, is_confirmation)

    return as_run
