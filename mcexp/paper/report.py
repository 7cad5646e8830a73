"""Everything that a paper needs from a study, as files by name."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends import backend_pdf  # noqa: F401  (once, and not in every process that renders)
from matplotlib.figure import Figure

from mcexp.errors import McexpError
from mcexp.forking import results_of
from mcexp.paper.figures.panels import Picture
from mcexp.paper.figures.style import PRINT_DPI, png, styled
from mcexp.paper.latex import COLUMN_LETTERS, latex, paragraph, shape
from mcexp.paper.maths import formulas_of, plain, typeset
from mcexp.paper.methods import methods
from mcexp.paper.options import ReportOptions
from mcexp.paper.page import Chapter, Illustration, markdown, page
from mcexp.paper.pictures import Pictures
from mcexp.paper.tables import BETTER, TOLERANCE, TRIALS, Line, TextTable, aggregate_table, standings_table
from mcexp.stats.arms import Arm
from mcexp.stats.frames import standings_frame, trials_frame
from mcexp.stats.labels import label, value_text
from mcexp.stats.standings import Standing
from mcexp.stats.study import Study
from mcexp.text import counted, csv_text, printable
from mcexp.version import __version__

MOST_PLACES = 6  # named after a note
MOST_PANELS_TOGETHER = 6
UNEQUAL_EXPERIENCE = 1.5  # the ratio of steps taken at which equal episodes stop being a fair budget


def report_files(study: Study, options: ReportOptions, remarks: Sequence[str] = ()) -> dict[str, bytes]:
    pictures, files = Pictures(study, options), dict[str, bytes]()
    tables, across, notes = pictures.tables, [*map(aggregate_table, pictures.across)], [*remarks, *notes_on(study)]
    with styled(), formulas_of(options.view.rename.values()):
        chapters = [Chapter("Notes", notes=notes)] if notes else []
        chapters += _illustrated(list(_sections(pictures, across)), files)
        said = methods(study, tables)
        chapters += [Chapter("Methods", text=said), Chapter("Runs", [runs_table(study)])]
        captions = [
            f"% {one.name}.pdf\n{paragraph(one.caption)}" for chapter in chapters for one in chapter.illustrations
        ]
        texts = {
            "table.tex": latex(
                [*(_for_print(study, shown) for metric in tables if (shown := pictures.shown(metric))), *across]
            ),
            "table.md": markdown([table for chapter in chapters[:-1] for table in chapter.tables]),
            "methods.tex": paragraph(said),
            "methods.txt": plain(said) + "\n",
            "captions.tex": "\n".join(captions),
            "results.csv": csv_text(standings_frame(study, tables)),
            "trials.csv": csv_text(trials_frame(study, options.statistics.summary)),
            "report.html": page(options.title, introduction(study), chapters),
        }
    return files | {name: text.encode(errors="replace") for name, text in texts.items()}


Section = tuple[str, list[TextTable], list[Picture]]


def _sections(pictures: Pictures, across: list[TextTable]) -> Iterator[Section]:
    metrics = list(pictures.tables)
    for metric, found in pictures.tables.items():
        kinds = pictures.curves, pictures.sensitivity, pictures.heat, pictures.spread
        drawn = [picture for kind in kinds for picture in kind(metric)]
        yield found[0].about.title, [standings_table(pictures.study, found)], drawn
    panels = sum(len(pictures.quoted(metric)) for metric in metrics)
    if len(pictures.options.metrics) > 1 and panels <= MOST_PANELS_TOGETHER:
        with suppress(McexpError):  # a height that was chosen for one metric's panels
            yield "All the metrics", [], list(pictures.curves(*metrics))
    if across:
        yield "Across environments", across, list(pictures.aggregate(*metrics))
    yield "Values and policies", [], list(pictures.values(*metrics))


def _illustrated(sections: Sequence[Section], files: dict[str, bytes]) -> Iterator[Chapter]:
    """Each figure is also added to `files`. Rendering takes most of a report's time, so the cores share it."""
    rendered = iter(results_of([partial(_rendered, one.figure) for *_, drawn in sections for one in drawn]))
    for title, tables, drawn in sections:
        yield Chapter(title, tables, [_save(picture, *next(rendered), files) for picture in drawn])


def _rendered(figure: Figure) -> tuple[bytes, bytes]:
    typeset(figure).savefig(vector := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    both = vector.getvalue(), png(figure, PRINT_DPI, compression=3)
    FigureCanvasBase(figure)  # in place of the one that holds the pixels
    return both


def _for_print(study: Study, found: Sequence[Standing]) -> TextTable:
    """Columns that a paper can spare are dropped, if that makes it fit one of the paper's columns."""
    same_trials = len({len(row.values) for standing in found for row in standing.rows}) == 1
    spare = [[TOLERANCE], [TOLERANCE, *[TRIALS] * same_trials], [TOLERANCE, *[TRIALS] * same_trials, BETTER]]
    tables = [standings_table(study, found, without) for without in spare]
    return next((table for table in tables if shape(table).width == COLUMN_LETTERS), tables[0])


def _save(picture: Picture, vector: bytes, pixels: bytes, files: dict[str, bytes]) -> Illustration:
    stem = name = re.sub(r"[^a-z0-9]+", "_", picture.name.lower()).strip("_")[:100]
    for repeat in range(2, len(files) + 2):
        if f"{name}.pdf" not in files:
            break
        name = f"{stem}_{repeat}"
    files[f"{name}.pdf"], files[f"{name}.png"] = vector, pixels
    return Illustration(name, picture.caption, files[f"{name}.png"], picture.figure.get_figwidth())


def introduction(study: Study) -> str:
    arms = (study.chosen_from or study).arms
    runs, trials = len({source for arm in arms for source in arm.sources}), sum(len(arm.trials) for arm in arms)
    algorithms, tasks = (
        ", ".join(dict.fromkeys(label(arm.settings, [group], study.words) for arm in arms))
        for group in ("algorithm", "env")
    )
    return (
        f"{algorithms} on {tasks}: {counted(trials, 'trial')} of {counted(len(arms), 'configuration')}, "
        f"from {counted(runs, 'run')}. Written by mcexp {__version__}."
    )


def notes_on(study: Study) -> list[str]:
    doubts: dict[str, list[str]] = {}
    unequal = []
    for problem in study.problems:
        for arm in problem.arms:
            for note in arm.notes:
                doubts.setdefault(note, []).append(f"{problem.label}: {arm.label}")
        steps = [float(np.mean(arm.summaries("steps"))) for arm in problem.arms]
        if max(steps) > UNEQUAL_EXPERIENCE * min(steps):
            unequal.append(f"{problem.label}: {min(steps):,.0f} to {max(steps):,.0f} steps")
    if unequal:
        doubts["Equal episodes were unequal experience. To compare by steps, give the budget as steps=."] = unequal
    return [
        printable(f"{note} ({'; '.join(places[:MOST_PLACES])}{'; and more' * (len(places) > MOST_PLACES)})")
        for note, places in doubts.items()
    ]


def runs_table(study: Study) -> TextTable:
    """Where each row came from, and every setting that differs."""
    keys, study = list(dict.fromkeys(["algorithm", *study.varying])), study.chosen_from or study

    def line(arm: Arm) -> Line:
        seeds = dict.fromkeys(str(seed) for seed, _ in arm.trials)
        ids = dict.fromkeys(source[:8] for source in arm.sources)
        settings = [printable(value_text(arm.settings.get(key, ""))) for key in keys]
        return Line([arm.label, " ".join(ids), " ".join(seeds), *settings])

    sections = [(problem.label, [*map(line, problem.arms)]) for problem in study.problems]
    caption = "Every setting that differs. `mcexp show RUN` prints a run, and `mcexp reproduce RUN` repeats it."
    return TextTable(caption, ["Configuration", "Runs", "Seeds", *keys], sections)
