"""The part of a report that the MLflow UI cannot draw, quick enough to follow a sweep."""

from collections.abc import Sequence

from mcexp.paper.figures.style import SCREEN_DPI, png, styled
from mcexp.paper.options import ReportOptions
from mcexp.paper.page import Chapter, Illustration, in_markdown, page
from mcexp.paper.pictures import Pictures
from mcexp.paper.report import introduction, notes_on, runs_table
from mcexp.paper.tables import TOLERANCE, standings_table
from mcexp.stats.metrics import landmarks
from mcexp.stats.study import Study
from mcexp.text import rounded, shortened

MOST_OPTIMA = 6


def overview_page(study: Study, options: ReportOptions, remarks: Sequence[str]) -> bytes:
    pictures, notes = Pictures(study, options), [*remarks, *notes_on(study)]
    with styled():
        curves = [one for metric in pictures.tables for one in pictures.curves(metric)]
        shown = [Illustration("", one.caption, png(one.figure, SCREEN_DPI), options.size.width) for one in curves]
    tables = [standings_table(study, found, [TOLERANCE]) for found in pictures.tables.values()]
    chapters = [Chapter("Learning curves", [], shown), Chapter("Results", tables)]
    chapters += [Chapter("Notes", notes=notes)] * bool(notes) + [Chapter("Runs", [runs_table(study)])]
    return page(options.title, introduction(study), chapters).encode(errors="replace")


def chart_key(study: Study) -> str:
    """In Markdown: what the UI's axes mean, and where the curves should end."""
    metrics = " or ".join(dict.fromkeys(arm.headline for arm in study.arms))
    units = " or ".join(dict.fromkeys(arm.example.budget_unit.removesuffix("s") + "s" for arm in study.arms))
    optima = dict.fromkeys(
        f"{shortened(problem.name, 60)} {rounded(optimum)}"
        for problem in study.problems
        if (optimum := landmarks(problem.example, problem.arms[0].headline).get("optimum")) is not None
    )
    listed = f" Optimum: {'; '.join(optima)}." if 0 < len(optima) <= MOST_OPTIMA else ""
    return in_markdown(f"Below: mean {metrics}; Step counts {units}.{listed}")
