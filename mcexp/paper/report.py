"""Everything that a paper needs from a study, as files by name."""

import io
import re
from collections.abc import Iterator, Sequence

import numpy as np

from mcexp.paper.figures.curves import curve_pictures
from mcexp.paper.figures.panels import Picture, Width, headed
from mcexp.paper.figures.sensitivity import sensitivity_pictures
from mcexp.paper.figures.spread import aggregate_picture, spread_pictures
from mcexp.paper.figures.style import COLUMN, PAGE, png, styled
from mcexp.paper.figures.surfaces import has_surfaces, value_surfaces
from mcexp.paper.figures.value_picture import value_picture
from mcexp.paper.latex import latex
from mcexp.paper.options import ReportOptions
from mcexp.paper.page import Chapter, Illustration, markdown, page
from mcexp.paper.tables import Line, TextTable, aggregate_table, standings_table
from mcexp.stats.frames import standings_frame, trials_frame
from mcexp.stats.labels import value_text
from mcexp.stats.standings import Standing, aggregates, standings
from mcexp.stats.study import Arm, Study
from mcexp.text import counted, csv_text, printable
from mcexp.version import __version__

DPI = 300
MOST_VALUE_PICTURES = 12
MOST_PLACES = 6  # named after a note
UNEQUAL_EXPERIENCE = 1.5  # the ratio of steps taken at which equal episodes stop being a fair budget


def report_files(study: Study, options: ReportOptions, remarks: Sequence[str] = ()) -> dict[str, bytes]:
    tables = standings(study, list(options.metrics), options.baseline)
    across = aggregates(study, tables)
    files: dict[str, bytes] = {}

    def saved(pictures: Iterator[Picture]) -> list[Illustration]:
        return [_save(picture, files) for picture in pictures]

    notes = [*remarks, *_notes(study)]
    chapters = [Chapter("Notes", notes=notes)] if notes else []
    with styled():
        for found in tables.values():
            table = standings_table(study, found, tolerance=True)
            chapters.append(Chapter(found[0].about.title, [table], saved(_pictures(study, found, options))))
        if across:
            drawn = (aggregate_picture(one, f"aggregate_{one.metric}", options.width) for one in across)
            chapters.append(Chapter("Across environments", [*map(aggregate_table, across)], saved(drawn)))
        chapters.append(Chapter("Values and policies", [], saved(_value_pictures(study, tables, options.width))))

    narrow = [standings_table(study, found, tolerance=False) for found in tables.values()]
    texts = {
        "table.tex": latex([*narrow, *map(aggregate_table, across)]),
        "table.md": markdown([table for chapter in chapters for table in chapter.tables]),
        "results.csv": csv_text(standings_frame(study, tables)),
        "trials.csv": csv_text(trials_frame(study, final=True)),
        "report.html": page(options.title, _introduction(study), [*chapters, Chapter("Runs", [_runs(study)])]),
    }
    return files | {name: text.encode(errors="replace") for name, text in texts.items()}


def _pictures(study: Study, found: Sequence[Standing], options: ReportOptions) -> Iterator[Picture]:
    if swept := [standing for standing in found if not standing.problem.confirmation]:
        own = options.metrics.get(found[0].metric, options.curves)
        yield from curve_pictures(swept, own, options.width)
        yield from sensitivity_pictures(study, swept, options.width, own.log_y)
    yield from spread_pictures(found, options.width)


def _value_pictures(study: Study, tables: dict[str, list[Standing]], width: Width) -> Iterator[Picture]:
    """One for every arm, or if those are many, for the best of each problem."""
    best = {standing.problem: standing.ranked[0].arm for found in reversed(tables.values()) for standing in found}
    problems = [problem for problem in study.problems if not problem.confirmation]
    shown = [(problem, arm) for problem in problems for arm in problem.arms]
    remark = ""
    if len(shown) > MOST_VALUE_PICTURES:
        shown = [(problem, best.get(problem, problem.arms[0])) for problem in problems][:MOST_VALUE_PICTURES]
        remark = " Others are in `mcexp ui`."
    inches = COLUMN if width == "column" else PAGE
    for problem, arm in shown:
        name = f"{problem.label}: {arm.label}"
        about = f"What the first trial learned on {problem.label}, with {arm.label}."
        yield Picture(f"values_{name}", about + remark, headed(value_picture(arm.example, inches), name))
        if has_surfaces(arm.example):
            yield Picture(f"surfaces_{name}", about, headed(value_surfaces(arm.example, inches), name))


def _save(picture: Picture, files: dict[str, bytes]) -> Illustration:
    stem = name = re.sub(r"[^a-z0-9]+", "_", picture.name.lower()).strip("_")[:100]
    for repeat in range(2, len(files) + 2):
        if f"{name}.pdf" not in files:
            break
        name = f"{stem}_{repeat}"
    vector = io.BytesIO()
    picture.figure.savefig(vector, format="pdf", dpi=DPI, metadata={"CreationDate": None})
    files[f"{name}.pdf"], files[f"{name}.png"] = vector.getvalue(), png(picture.figure, DPI, compression=4)
    return Illustration(name, picture.caption, files[f"{name}.png"], picture.figure.get_figwidth())


def _introduction(study: Study) -> str:
    runs = len({source for arm in study.arms for source in arm.sources})
    trials = sum(len(arm.trials) for arm in study.arms)
    return (
        f"{counted(trials, 'trial')} of {counted(len(study.arms), 'configuration')}, "
        f"from {counted(runs, 'run')}. Written by mcexp {__version__}."
    )


def _notes(study: Study) -> list[str]:
    doubts: dict[str, list[str]] = {}
    unequal = []
    for problem in study.problems:
        for arm in problem.arms:
            for note in arm.notes:
                doubts.setdefault(note, []).append(f"{problem.label}: {arm.label}")
        steps = [float(np.mean(arm.finals("steps"))) for arm in problem.arms]
        if max(steps) > UNEQUAL_EXPERIENCE * min(steps):
            unequal.append(f"{problem.label}: {min(steps):,.0f} to {max(steps):,.0f} steps")
    if unequal:
        doubts["Equal episodes were unequal experience. To compare by steps, give the budget as steps=."] = unequal
    return [
        printable(f"{note} ({'; '.join(places[:MOST_PLACES])}{'; and more' * (len(places) > MOST_PLACES)})")
        for note, places in doubts.items()
    ]


def _runs(study: Study) -> TextTable:
    """Where each row came from, and every setting that differs."""
    keys = study.varying

    def line(arm: Arm) -> Line:
        seeds = dict.fromkeys(str(seed) for seed, _ in arm.trials)
        ids = dict.fromkeys(source[:8] for source in arm.sources)
        settings = [printable(value_text(arm.settings.get(key, ""))) for key in keys]
        return Line([arm.label, " ".join(ids), " ".join(seeds), *settings])

    sections = [(problem.label, [*map(line, problem.arms)]) for problem in study.problems]
    caption = "Every setting that differs. `mcexp show RUN` prints a run, and `mcexp reproduce RUN` repeats it."
    return TextTable(caption, ["Configuration", "Runs", "Seeds", *keys], sections)
