"""The two pictures stored with every run. Each job of a sweep draws them, so they are placed by hand."""

import numpy as np
from matplotlib.figure import Figure

from mcexp.paper.figures.style import COLOURS, INK, band, placed, plain_ticks, png, styled, unflattened
from mcexp.paper.figures.value_picture import value_picture
from mcexp.result import Result
from mcexp.stats import metrics
from mcexp.stats.declared import declared
from mcexp.text import counted, rounded, shortened, task_name

DPI = 160


def run_figures(result: Result) -> dict[str, bytes]:
    with styled():
        return {
            "learning_curve.png": png(_learning_curve(result), DPI),
            "values_and_policy.png": png(value_picture(result), DPI),
        }


def _learning_curve(result: Result) -> Figure:
    figure = Figure(figsize=(4.4, 2.8))
    axes = placed(figure, 0.68, 0.42, 3.55, 1.95)
    metric, config = result.headline, result.config
    x = result.by_trial(result.budget_unit)[0]
    mean, low, high = metrics.metric_interval(result, metric)
    if config.get("spacing") == "log":
        axes.set_xscale("log")
    band(axes, x, low, high, COLOURS[0], alpha=0.25)
    axes.plot(x, mean, color=COLOURS[0], marker="o" if len(x) < 10 else "")

    spread = "mean and 95% interval" if np.any(high > low) else "no spread observed"
    key = [f"{counted(len(result.visits), 'trial')}, {spread}"]
    marks = metrics.landmarks(result, metric).items()
    if moving := metrics.moving_landmark(result, metric):
        axes.plot(x, result.by_trial(moving[1]).mean(axis=0), "--", color=INK, linewidth=0.7, drawstyle="steps-pre")
        key.append(f"– – {moving[0]}")
    for (label, value), dashes, sample in zip([] if moving else marks, ("--", ":"), ("– –", "···"), strict=False):
        axes.axhline(value, color=INK, linewidth=0.7, linestyle=dashes)
        key.append(f"{sample} {label} {rounded(value)}")
    if config.get("spacing") != "log" and (closer := unflattened([mean], (value for _, value in marks))):
        axes.set_ylim(closer)
    names = [shortened(name, 30) for name in (config["algorithm"]["name"], task_name(config["env"]))]
    figure.text(0.5, 0.94, " on ".join(names), ha="center", fontsize=8.5)
    figure.text(0.5, 0.885, "   ".join(key), ha="center", fontsize=6.5, color=INK)
    figure.text(0.558, 0.025, metrics.AXES[result.budget_unit], ha="center")
    figure.text(0.015, 0.5, declared(config, metric).title, va="center", rotation=90)
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    return figure
