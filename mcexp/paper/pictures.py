"""Which figures a study has, by kind. A report saves them all, and `mcexp.plot` takes one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from matplotlib.figure import Figure

from mcexp.errors import McexpError
from mcexp.paper.figures.curves import curve_pictures
from mcexp.paper.figures.heat import heat_pictures
from mcexp.paper.figures.panels import Picture, headed
from mcexp.paper.figures.sensitivity import sensitivity_pictures, swept_keys
from mcexp.paper.figures.spread import aggregate_picture, spread_pictures
from mcexp.paper.figures.style import PaperFigure, styled
from mcexp.paper.figures.surfaces import has_surfaces, value_surfaces
from mcexp.paper.figures.value_picture import value_picture
from mcexp.paper.maths import formulas_of, typeset
from mcexp.paper.options import ReportOptions
from mcexp.schema import suggestion
from mcexp.stats.aggregates import Aggregate, aggregates
from mcexp.stats.labels import meant
from mcexp.stats.standings import Standing, standing_of, standings
from mcexp.stats.study import Study

MOST_VALUE_PICTURES = 12


@dataclass
class Pictures:
    """Call its methods inside `styled()`."""

    study: Study
    options: ReportOptions

    @cached_property
    def tables(self) -> dict[str, list[Standing]]:
        return standings(self.study, list(self.options.metrics), self.options.baseline, self.options.statistics)

    @cached_property
    def across(self) -> list[Aggregate]:
        return aggregates(self.study, self.tables)

    def quoted(self, metric: str) -> list[Standing]:
        by_problem = {standing.problem: standing for standing in self.tables[metric]}
        return [by_problem[problem] for problem in self.study.quoted if problem in by_problem]

    def curves(self, *metrics: str) -> Iterator[Picture]:
        """With several metrics, each task has a panel for each."""
        found = [standing for metric in metrics for standing in self.quoted(metric)]
        found.sort(key=lambda standing: self.study.quoted.index(standing.problem))
        name = "curves" if len(metrics) > 1 else f"curves_{metrics[0]}"
        yield from curve_pictures(self.study, name, found, self.options) if found else ()

    def sensitivity(self, metric: str) -> Iterator[Picture]:
        """Against the setting that was asked for, and then against any other."""
        drawn = {key: swept for swept in reversed(list(self._sweeps(metric))) for key in swept_keys(*swept)}
        asked = self.options.of(metric).setting
        first = meant(asked, drawn) if asked else [key for key in self.study.best_per if key in drawn]
        if asked and len(first) != 1:
            mend = suggestion(asked, ["episodes", "steps", *drawn])
            raise McexpError(f"x={asked} is no number that these runs sweep; {mend}")
        for key in dict.fromkeys([*first, *drawn]):
            yield from sensitivity_pictures(*drawn[key], key, self.options)

    def heat(self, metric: str) -> Iterator[Picture]:
        *_, everything = self._sweeps(metric)
        yield from heat_pictures(*everything, replace(self.options.size, height=None)) if everything[1] else ()

    def _sweeps(self, metric: str) -> Iterator[tuple[Study, list[Standing]]]:
        """The rows that are shown, and then all that they were chosen from."""
        yield self.study, self.quoted(metric)
        if whole := self.study.chosen_from:
            problems = [problem for problem in whole.quoted if problem.measuring(metric)]
            yield whole, [standing_of(whole, problem, metric, self.options.statistics) for problem in problems]

    def spread(self, metric: str) -> Iterator[Picture]:
        if shown := self.shown(metric):
            yield from spread_pictures(self.study, shown, self.options.size)

    def shown(self, metric: str) -> list[Standing]:
        """For a paper's table: what was run again on fresh seeds, in place of or beside what chose it."""
        return self.quoted(metric) if self.study.best_per else self.tables[metric]

    def aggregate(self, *metrics: str) -> Iterator[Picture]:
        for one in (one for one in self.across if one.metric in metrics):
            yield aggregate_picture(one, f"aggregate_{one.metric}", self.options.size)

    def values(self, *metrics: str) -> Iterator[Picture]:
        """One for every arm, or if those are many, for the best of each problem."""
        best = {one.problem: one.ranked[0].arm for metric in reversed(metrics) for one in self.tables[metric]}
        shown, remark = {problem: problem.arms for problem in self.study.quoted}, ""
        if sum(map(len, shown.values())) > MOST_VALUE_PICTURES:
            shown = {problem: [best.get(problem, problem.arms[0])] for problem in list(shown)[:MOST_VALUE_PICTURES]}
            remark = " `mcexp ui` has the others, once `mcexp draw` has drawn those of a large sweep."
        inches = self.options.size.width
        for problem, arms in shown.items():
            for arm in arms:
                name, about = (
                    f"{problem.name}: {arm.label}",
                    f"What the first trial learned on {problem.name}, with {arm.label}.",
                )
                figure = value_picture(arm.example, inches, beside=[other.example for other in arms])
                yield Picture(f"values_{name}", about + remark, headed(figure, name))
                if has_surfaces(arm.example):
                    yield Picture(f"surfaces_{name}", about, headed(value_surfaces(arm.example, inches), name))


KINDS = ("curves", "sensitivity", "heat", "spread", "aggregate", "values")


def one_figure(study: Study, options: ReportOptions, kind: str | None) -> Figure:
    pictures = Pictures(study, replace(options, size=replace(options.size, is_one_figure=True)))
    metrics: Sequence[str] = list(pictures.tables)
    kind = kind or ("sensitivity" if options.of(metrics[0]).setting else "curves")
    if kind not in KINDS:
        raise McexpError(f"there is no kind of plot {kind!r}; {suggestion(kind, KINDS)}")
    draw: Callable[..., Iterator[Picture]] = getattr(pictures, kind)
    with styled(), formulas_of(options.view.rename.values()):
        if (picture := next(draw(*(metrics if kind == "curves" else metrics[:1])), None)) is None:
            raise McexpError(f"these runs have no {kind} plot: it needs a sweep of numbers, or of environments")
        assert isinstance(picture.figure, PaperFigure)
        picture.figure.caption = picture.caption
        return typeset(picture.figure)
