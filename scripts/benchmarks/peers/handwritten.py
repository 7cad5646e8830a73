"""The default job as one would write it by hand: Hydra, MLflow and plain Numba, logging the same."""

import tempfile
from pathlib import Path

import gymnasium
import hydra
import mlflow
import numba
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from mlflow.entities import Metric
from omegaconf import DictConfig, OmegaConf

from benchmarks.plain_numba import END, tables_from_gymnasium, trainer

GAMMA = 0.99
TASKS = {
    "frozen_lake": ("FrozenLake-v1", 100),
    "frozen_lake_8x8": ("FrozenLake8x8-v1", 200),
    "cliff": ("CliffWalking-v1", 200),
    "taxi": ("Taxi-v4", 200),
}
EPSILONS = {
    "constant": lambda k: 0.1,
    "glie": lambda k: min(1, 10_000 / (k + 1)),
    "power": lambda k: (1000 / (1000 + k)) ** 0.5,
}


@numba.njit(cache=True)
def greedy_return(q, start, probability, successor, reward, cap):
    """Push the start distribution forward under the greedy policy."""
    here, total = start.copy(), 0.0
    for t in range(cap):
        there = np.zeros_like(here)
        for s in np.flatnonzero(here):
            a = q[s].argmax()
            for k in range(probability.shape[2]):
                chance = here[s] * probability[s, a, k]
                total += GAMMA**t * chance * reward[s, a, k]
                if successor[s, a, k] != END:
                    there[successor[s, a, k]] += chance
        here = there
    return total


def run_trials(config):
    name, cap = TASKS[config.env]
    tables = tables_from_gymnasium(gymnasium.make(name))
    start, probability = np.diff(tables[0], prepend=0), np.diff(tables[1], prepend=0)
    successor, reward = tables[2:4]
    best = np.zeros(probability.shape[:2])
    for _ in range(1000):
        best = (probability * (reward + GAMMA * np.append(best.max(axis=1), 0)[successor])).sum(axis=2)
    optimum = start @ best.max(axis=1)

    train, window = trainer("mc_control", config.schedule, "harmonic"), config.episodes // config.checkpoints
    qs, visits = np.zeros((2, config.trials, *best.shape))
    unused_policy, seed, budget, rows = np.zeros_like(best), config.seed, config.episodes, []
    for trial, (q, n) in enumerate(zip(qs, visits, strict=True)):
        for first in range(0, budget, window):
            stream = hash((seed, trial, first)) % 2**32
            steps, collected = train(
                *tables, unused_policy, GAMMA, cap, 0.0, q, n, first, first + window, budget, stream
            )
            score, start_value = (greedy_return(q, start, probability, successor, reward, cap), start @ q.max(axis=1))
            row = {"trial": trial, "episode": first + window, "train_return": collected / window}
            row |= {"greedy_return": score, "regret": optimum - score, "value_rmse": np.mean((q - best) ** 2) ** 0.5}
            row |= {"start_value": start_value, "start_squared_error": (start_value - optimum) ** 2}
            row |= {"episode_length": steps / window, "coverage": np.mean(n > 0)}
            rows.append(row | {"epsilon": EPSILONS[config.schedule](first + window)})
    return qs, visits, pd.DataFrame(rows)


def save_artifacts(folder, config, qs, visits, curves, series):
    OmegaConf.save(config, folder / "config.yaml")
    np.savez_compressed(folder / "tables.npz", q=qs, v=qs.max(axis=2), visits=visits)
    curves.to_csv(folder / "curves.csv")
    pd.DataFrame(qs.mean(axis=0)).to_csv(folder / "q.csv")
    mean, low, high = (series[part]["greedy_return"] for part in ("mean", "ci_low", "ci_high"))
    axes = Figure().subplots()
    axes.plot(mean)
    axes.fill_between(mean.index, low, high, alpha=0.3)
    axes.figure.savefig(folder / "learning_curve.png")
    axes = Figure().subplots()
    axes.figure.colorbar(axes.imshow(qs.mean(axis=0), aspect="auto"))
    axes.figure.savefig(folder / "values.png")


@hydra.main(config_path="conf", config_name="config", version_base="1.3")
def main(config: DictConfig) -> None:
    qs, visits, curves = run_trials(config)
    by_checkpoint = curves.drop(columns="trial").groupby("episode")
    mean, margin = by_checkpoint.mean(), 1.96 * by_checkpoint.sem()
    series = {"mean": mean, "ci_low": mean - margin, "ci_high": mean + margin}
    points = [
        Metric(f"{metric}/{part}", value, 0, int(step))
        for part, frame in series.items()
        for (step, metric), value in frame.stack().items()
    ]
    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run() as run, tempfile.TemporaryDirectory() as folder:
        mlflow.log_params(dict(config))
        mlflow.MlflowClient().log_batch(run.info.run_id, metrics=points)
        save_artifacts(Path(folder), config, qs, visits, curves, series)
        mlflow.log_artifacts(folder)


if __name__ == "__main__":
    main()
