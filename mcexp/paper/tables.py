"""Standings as tables of plain text, ready for any markup."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from mcexp.paper.summary import budget_text
from mcexp.stats.aggregates import Aggregate
from mcexp.stats.labels import value_text
from mcexp.stats.standings import Row, Standing, interval_text, trials_text
from mcexp.stats.study import Study, problem_settings
from mcexp.text import printable, rounded, with_interval

MEAN, TOLERANCE, TRIALS, BETTER = "Mean [95% CI]", "Tolerance interval", "Trials", "P(better)"  # columns


@dataclass(frozen=True)
class Line:
    cells: list[str]  # a name, then numbers
    bold: bool = False  # of its MEAN
    detail: str = ""  # goes under the name


@dataclass(frozen=True)
class TextTable:
    caption: str
    header: list[str]
    sections: list[tuple[str, list[Line]]]  # each under a heading, which may be empty
    name: str = ""  # for LaTeX's \label


def standings_table(study: Study, standings: Sequence[Standing], without: Collection[str] = ()) -> TextTable:
    """One metric's table. Columns in which no row has anything to say are left out too."""
    rows = [row for standing in standings for row in standing.rows]
    cells = {row: _cells(row, standing) for standing in standings for row in standing.rows}
    header = [column for column in cells[rows[0]] if any(cells[row][column] for row in rows) and column not in without]

    def line(row: Row) -> Line:
        return Line([cells[row][column] for column in header], row.bold, row.arm.tuned)

    sections = [(_heading(study, standing), [*map(line, standing.rows)]) for standing in standings]
    return TextTable(" ".join(_caption(study, standings, header)), header, sections, standings[0].metric)


def _cells(row: Row, standing: Standing) -> dict[str, str]:
    mean, low, high = map(float, row.interval)
    found, (least, most) = row.difference, row.tolerance
    difference = "baseline" if row is standing.baseline else ""
    if found:
        difference = with_interval(found.mean, found.low, found.high) + ("" if found.paired else " ‡")
    digits = max(high - low, (most - least) / 10)
    return {
        "Configuration": row.arm.label,
        TRIALS: f"{len(row.values):,}",
        MEAN: with_interval(mean, low, high) + " †" * _no_spread(row) + " §" * _is_doubtful(row, standing),
        TOLERANCE: "" if math.isnan(least) else f"[{rounded(least, digits)}, {rounded(most, digits)}]",
        "Difference [95% CI]": difference,
        "p": "" if math.isnan(row.p_holm) else "<0.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}",
        BETTER: "" if math.isnan(row.improvement) else f"{row.improvement:.2f}",
    }


def _no_spread(row: Row) -> bool:
    return bool(row.interval.low == row.interval.high) and math.isfinite(row.interval.mean)


def _is_doubtful(row: Row, standing: Standing) -> bool:
    return row.sample.is_doubtful(standing.how.interval)


def _heading(study: Study, standing: Standing) -> str:
    problem = standing.problem
    env = problem.example.config["env"]
    terms = {key: env[key] for key in ("gamma", "max_steps") if env.get(key) is not None}
    if len({arm.settings.get("env.max_steps") for arm in problem.arms}) > 1:  # in prediction
        terms.pop("max_steps", None)
    given = [
        f"{study.name_of(f'env.{key}', key)}={value_text(v)}"
        for key, v in terms.items()
        if f"{key}=" not in problem.plain
    ]
    if "episodes=" not in problem.plain and " steps=" not in problem.plain:
        given.append(budget_text(problem.example.config))
    exact = [
        f"{study.name_of(name)} {rounded(value)}" for name, value in standing.landmarks.items() if name != "no bias"
    ]
    name = problem.label + ", tuning seeds" * bool(study.best_per and study.chose_for_fresh_seeds(problem))
    return printable(f"{name}: " + "; ".join(filter(None, [", ".join(given), ", ".join(exact)]))).strip(": ")


def _caption(study: Study, standings: Sequence[Standing], header: list[str]) -> list[str]:
    first, rows = standings[0], [row for standing in standings for row in standing.rows]
    better = {1: " (higher is better)", -1: " (lower is better)", 0: ""}[first.about.direction]
    fresh = [standing.problem.confirmation for standing in standings]
    doubts = sorted({row.sample.doubt for one in standings for row in one.rows if _is_doubtful(row, one)})
    differences = [row.difference for row in rows if row.difference and row.p_holm >= 0]
    uneven = any(
        row.difference and row.difference.paired and one.baseline and len(row.values) != len(one.baseline.values)
        for one in standings
        for row in one.rows
    )
    sentences = {
        f"{first.subject}{better}: the mean of {trials_text(standings)}, with its {interval_text(standings)}.": True,
        "The tolerance interval holds 90% of all trials, with 95% confidence.": TOLERANCE in header,
        "Each row is the best of the settings tried for it.": any(row.arm.tuned for row in rows),
        "Differences from the baseline, their intervals and p are those of a paired t-test; "
        "p has Holm's correction within each block.": differences,
        "A paired difference uses only the trials that both rows have.": uneven,
        "P(better) is the chance that one trial beats one of the baseline.": BETTER in header,
        "Bold: better than all others in its block (p < 0.05, with Holm's correction over all pairs).": any(
            row.bold for row in rows
        ),
        "Blocks differ in task or budget, and are not ranked against each other.": len(standings) > 1,
        "Fresh seeds: the best were run again, since the best of a sweep is biased.": any(fresh),
        "† No spread observed.": any(map(_no_spread, rows)),
        "Where a difference has no spread, p is the chance that every trial falls on the same side.": any(
            found.low == found.high != 0 and found.p >= 0 for found in differences
        ),
        f"§ The trials are {' or '.join(doubts)} for the interval to be trusted.": doubts,
        "‡ Unpaired (Welch's t-test), as the trials differ.": any(
            row.difference and not row.difference.paired for row in rows
        ),
    }
    return [sentence for sentence, applies in sentences.items() if applies] + _caveats(study, standings)


def _caveats(study: Study, standings: Sequence[Standing]) -> list[str]:
    """Whatever a reader would otherwise take to be equal between the rows."""
    caveats = []
    for standing in standings:
        versions: dict[str, list[str]] = {}
        for row in standing.rows:
            versions.setdefault(row.arm.settings["code"], []).append(row.arm.label)
        if len(versions) > 1 and "code" not in study.arm_keys:
            made = "; ".join(
                f"{code}: {names[0]}{' and others' * (len(names) > 1)}" for code, names in versions.items()
            )
            caveats.append(f"Rows were made by different code, of mcexp or of your own parts ({made}).")
    by_label: dict[str, list[dict]] = {}
    for row in (row for standing in standings for row in standing.rows):
        by_label.setdefault(row.arm.label, []).append(row.arm.settings)
    tuned = [
        key
        for key in study.varying
        if not (problem_settings({key: None}) or study.best_per)
        and any(len({s[key] for s in same if key in s}) > 1 for same in by_label.values())
    ]
    if tuned:
        caveats.append(f"Rows of one name differ between blocks in {printable(', '.join(tuned))}.")
    return list(dict.fromkeys(caveats))


def aggregate_table(aggregate: Aggregate) -> TextTable:
    lines = [Line([name, with_interval(*map(float, score))]) for name, score in aggregate.scores.items()]
    return TextTable(
        aggregate.caption,
        ["Configuration", "Interquartile mean [95% CI]"],
        [(aggregate.label, lines)],
        f"aggregate_{aggregate.metric}",
    )
