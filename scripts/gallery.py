"""Run the ready studies, copy their figures to docs/figures, and print the tables of docs/gallery.md.

python scripts/gallery.py [STUDY ...] [--keep DIR]
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from PIL import Image

import mcexp
from mcexp.text import with_interval

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
SQUARED_ERROR = "start_squared_error"


@dataclass(frozen=True)
class Exhibit:
    figures: dict[str, str]  # the name in docs/figures of each chosen figure of the report
    metrics: list[str] = field(default_factory=list)  # by default the report's own table
    theory: dict[str, float] = field(default_factory=dict)  # the expected SQUARED_ERROR, by row


def curves(study: str, metric: str) -> dict[str, str]:
    return {study: f"curves_{metric}"}


# From the middle of the random walk, the return is a fair coin.
COIN_VARIANCE = 0.25

EXHIBITS = {
    "first_vs_every_visit": Exhibit(curves("first_vs_every_visit", "value_rmse"), ["value_rmse", "start_value"]),
    "constant_alpha": Exhibit(
        curves("constant_alpha", "value_rmse"),
        ["value_rmse", SQUARED_ERROR],
        {"sample average": COIN_VARIANCE / 100_000}
        | {f"α = {alpha}": COIN_VARIANCE * alpha / (2 - alpha) for alpha in (0.001, 0.01, 0.1)},
    ),
    "greedy_stuck": Exhibit(
        curves("greedy_stuck", "greedy_return")
        | {"greedy_stuck_greedy": "values_two_goals_greedy", "greedy_stuck_glie": "values_two_goals_glie"},
        ["greedy_return"],
    ),
    "glie": Exhibit(curves("glie", "greedy_return") | {"glie_spread": "spread_greedy_return"}, ["greedy_return"]),
    "pi": Exhibit(
        curves("pi", "start_value") | curves("pi_error", SQUARED_ERROR),
        ["start_value", SQUARED_ERROR],
        {"darts": math.pi * (4 - math.pi) / 1_000_000},
    ),
    "bandit": Exhibit(curves("bandit", "train_return"), ["train_return", "greedy_return"]),
    "figure_5_1": Exhibit(
        {
            "figure_5_1_early": "surfaces_blackjack_episodes_10000_first_visit",
            "figure_5_1_late": "surfaces_blackjack_episodes_500000_first_visit",
        },
        ["value_rmse", "start_value"],
    ),
    "figure_5_2": Exhibit(
        {
            "figure_5_2_policy": "values_blackjack_exploring_starts",
            "figure_5_2_values": "surfaces_blackjack_exploring_starts",
        },
        ["greedy_return", "regret"],
    ),
    "figure_5_3": Exhibit(
        curves("figure_5_3", SQUARED_ERROR),
        ["start_value", SQUARED_ERROR],
        {"ordinary": 10.156213 / 10_000, "weighted": 9.578 / 10_000},
    ),
    "figure_5_4": Exhibit(curves("figure_5_4", "start_value"), ["start_value"]),
    "off_policy_estimators": Exhibit(curves("off_policy_estimators", SQUARED_ERROR), [SQUARED_ERROR]),
    "racetrack": Exhibit(
        curves("racetrack", "greedy_return") | {"racetrack_routes": "values_racetrack_default"}, ["greedy_return"]
    ),
    "mc_vs_td": Exhibit(curves("mc_vs_td", "value_rmse"), ["value_rmse", "start_value"]),
    "forgetting": Exhibit(curves("forgetting", "greedy_return"), ["greedy_return"]),
    "defaults": Exhibit(curves("defaults", "regret"), ["greedy_return"]),
    "figure_2_2": Exhibit({"figure_2_2": "curves"}),
    "figure_6_5": Exhibit(curves("figure_6_5", "action_share")),
    "figure_7_2": Exhibit({"figure_7_2": "sensitivity_value_rmse_step_size_value"}),
    "figure_8_2": Exhibit(curves("figure_8_2", "episode_length")),
    "figure_8_4": Exhibit(curves("figure_8_4", "episode")),
    "figure_9_1": Exhibit({"figure_9_1": "values_1000_state_walk_gradient_monte_carlo"}),
    "figure_12_6": Exhibit({"figure_12_6": "sensitivity_value_rmse_step_size_value"}),
    "figure_13_2": Exhibit(curves("figure_13_2", "train_return")),
    "baird": Exhibit(curves("baird", "value_rmse")),
    "visit_bias": Exhibit({"visit_bias": "curves"}),
    "tracking": Exhibit(curves("tracking", "greedy_return")),
    "river_swim": Exhibit(curves("river_swim", "cumulative_regret")),
    "deep_sea": Exhibit({"deep_sea": "sensitivity_cumulative_regret_env_size"}),
    "garnets": Exhibit({"garnets": "sensitivity_regret_algorithm_n"}),
}
README_WORDS = ["env=frozen_lake,frozen_lake_8x8,taxi", "report.out=reports/readme"]  # part of `forgetting`


def run_study(name: str, folder: Path, *words: str) -> None:
    command = [sys.executable, "-m", "mcexp", f"experiment={name}", f"tracking.uri={store_in(folder)}"]
    subprocess.run([*command, *words], cwd=folder, stdout=subprocess.DEVNULL, check=True)


def store_in(folder: Path) -> str:
    return f"sqlite:///{folder / 'mlflow.db'}"


def copy_figure(source: Path, name: str) -> None:
    """A palette makes the file a third of the size."""
    with Image.open(source) as picture:
        small = picture.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    small.save(FIGURES / f"{name}.png", optimize=True)


def agreement(exhibit: Exhibit, report: Path, uri: str) -> str:
    """A Markdown table of each configuration's final means, beside the exact values."""
    names = pd.read_csv(report / "results.csv", dtype=str).groupby("run_ids", sort=False).first()
    if exhibit.metrics:
        found = mcexp.compare(*names.index, uri=uri, metric=exhibit.metrics)
    else:
        found = pd.read_csv(report / "results.csv", dtype={"run_ids": str}).assign(exact=math.nan)
    found["label"] = found["run_ids"].map(names["label"])
    theory = [exhibit.theory.get(label, math.nan) for label in found["label"]]
    found["exact"] = found["exact"].where(found["metric"] != SQUARED_ERROR, theory)

    columns = {"Task": names["task"]} if names["task"].nunique() > 1 else {}
    columns["Configuration"] = names["label"]
    for metric, rows in found.set_index("run_ids").groupby("metric", sort=False):
        columns[f"`{metric}`"] = rows.apply(lambda r: with_interval(r["mean"], r.ci_low, r.ci_high), axis=1)
        if rows["exact"].notna().any():
            title = {SQUARED_ERROR: "Theory", "start_value": "Exact"}.get(metric, "Optimum")
            columns.pop(title, None)  # a column that metrics share follows the last of them
            columns[title] = rows["exact"].map(("{:.3g}" if metric == SQUARED_ERROR else "{:.6g}").format)
    table = pd.DataFrame(columns, index=names.index)
    lines = [table.columns, ["---"] * len(columns), *table.to_numpy()]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help="default: all")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work there, reusing its finished runs")
    options = parser.parse_args()
    if unknown := set(options.studies) - set(EXHIBITS):
        parser.error(f"no study {unknown.pop()}; choose from {', '.join(EXHIBITS)}")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        for name in options.studies or EXHIBITS:
            run_study(name, folder)
            report = folder / "reports" / name
            for copy, figure in EXHIBITS[name].figures.items():
                copy_figure(report / f"{figure}.png", copy)
            print(f"### {name}\n\n{agreement(EXHIBITS[name], report, store_in(folder))}\n", flush=True)
            if name == "forgetting":
                run_study(name, folder, *README_WORDS)
                copy_figure(folder / "reports" / "readme" / "curves_greedy_return.png", "readme")


if __name__ == "__main__":
    main()
