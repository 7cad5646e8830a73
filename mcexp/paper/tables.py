"""Standings as tables of plain text, ready for any markup."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mcexp.paper.summary import budget_text
from mcexp.stats import metrics
from mcexp.stats.labels import value_text
from mcexp.stats.standings import Aggregate, Row, Standing, trials_text
from mcexp.stats.study import Study, problem_settings
from mcexp.text import printable, rounded, with_interval

MEAN = 2  # the column that may be bold


@dataclass(frozen=True)
class Line:
    cells: list[str]  # a name, then numbers
    bold: bool = False


@dataclass(frozen=True)
class TextTable:
    caption: str
    header: list[str]
    sections: list[tuple[str, list[Line]]]  # each under a heading, which may be empty


def standings_table(study: Study, standings: Sequence[Standing], tolerance: bool) -> TextTable:
    """One metric's table. Columns in which no row has anything to say are left out."""
    rows = [row for standing in standings for row in standing.rows]
    cells = {row: _cells(row, standing) for standing in standings for row in standing.rows}
    header = [
        column
        for column in cells[rows[0]]
        if any(cells[row][column] for row in rows) and (tolerance or column != "Tolerance interval")
    ]
    sections = [
        (_heading(standing), [Line([cells[row][column] for column in header], row.bold) for row in standing.rows])
        for standing in standings
    ]
    return TextTable(" ".join(_caption(study, standings, header)), header, sections)


def _cells(row: Row, standing: Standing) -> dict[str, str]:
    mean, low, high = map(float, row.interval)
    found, (least, most) = row.difference, row.tolerance
    difference = "baseline" if row is standing.baseline else ""
    if found:
        difference = with_interval(found.mean, found.low, found.high) + ("" if found.paired else " ‡")
    digits = max(high - low, (most - least) / 10)
    return {
        "Configuration": row.arm.label,
        "n": f"{len(row.finals):,}",
        "Mean [95% CI]": with_interval(mean, low, high) + (" †" if _no_spread(row) else ""),
        "Tolerance interval": "" if math.isnan(least) else f"[{rounded(least, digits)}, {rounded(most, digits)}]",
        "Difference [95% CI]": difference,
        "p": "" if math.isnan(row.p_holm) else "<0.001" if row.p_holm < 0.001 else f"{row.p_holm:.3f}",
        "P(better)": "" if math.isnan(row.improvement) else f"{row.improvement:.2f}",
    }


def _no_spread(row: Row) -> bool:
    return bool(row.interval.low == row.interval.high) and math.isfinite(row.interval.mean)


def _heading(standing: Standing) -> str:
    problem = standing.problem
    env = problem.example.config["env"]
    terms = {key: env[key] for key in ("gamma", "max_steps") if env.get(key) is not None}
    if len({arm.settings.get("env.max_steps") for arm in problem.arms}) > 1:  # in prediction
        terms.pop("max_steps", None)
    given = [f"{key}={value_text(value)}" for key, value in terms.items() if f"{key}=" not in problem.label]
    if "episodes=" not in problem.label and " steps=" not in problem.label:
        given.append(budget_text(problem.example.config))
    exact = [f"{name} {rounded(value)}" for name, value in metrics.landmarks(problem.example, standing.metric).items()]
    return printable(f"{problem.label}: " + "; ".join(filter(None, [", ".join(given), ", ".join(exact)]))).rstrip(": ")


def _caption(study: Study, standings: Sequence[Standing], header: list[str]) -> list[str]:
    metric, rows = standings[0].metric, [row for standing in standings for row in standing.rows]
    better = {1: "; higher is better", -1: "; lower is better", 0: ""}[standings[0].about.direction]
    ranks = any(row.bold for row in rows) or "P(better)" in header
    sentences = {
        f"{standings[0].about.title} ({metric}{better}) at the end of the budget: "
        f"the mean of n = {trials_text(standings)}, with its 95% confidence interval.": True,
        "The tolerance interval holds 90% of all trials, with 95% confidence.": "Tolerance interval" in header,
        "Differences from the baseline are paired by seed and trial; p is the larger of the paired t-test's "
        "and that implied by the interval, Holm-corrected within each block.": "p" in header,
        "P(better) is the chance that one trial beats one of the baseline.": ranks,
        "Bold: better than all others in its block (p < 0.05, Holm-corrected over all pairs).": ranks,
        "Blocks differ in task or budget, and are not ranked against each other.": len(standings) > 1,
        "Fresh seeds: the row with the best mean was run again, since the best of a sweep is biased.": any(
            standing.problem.confirmation for standing in standings
        ),
        "† No spread observed.": any(map(_no_spread, rows)),
        "‡ Unpaired (Welch's test), as the seeds differ.": any(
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
        if not problem_settings({key: None})
        and any(len({s[key] for s in same if key in s}) > 1 for same in by_label.values())
    ]
    if tuned:
        caveats.append(f"Rows of one name differ between blocks in {printable(', '.join(tuned))}.")
    return list(dict.fromkeys(caveats))


def aggregate_table(aggregate: Aggregate) -> TextTable:
    lines = [Line([name, with_interval(*map(float, score))]) for name, score in aggregate.scores.items()]
    return TextTable(aggregate.caption, ["Configuration", "Interquartile mean [95% CI]"], [(aggregate.label, lines)])
