"""The off-policy estimators as pandas scripts, at gamma 0.99. They trust the rows' order and check nothing.

Each returns V by state, from first visits: no Q, interval or effective sample size. To time one as a
command: python estimators.py NAME FILE
"""

import sys

import numpy as np
import pandas as pd

GAMMA = 0.99


def read(path):
    log = pd.read_parquet(path)
    log["ratio"] = log["target_prob"] / log["behaviour_prob"]
    log["next"] = log.groupby("episode")["state"].shift(-1, fill_value=-1)
    return log


def firsts(log):
    return log.drop_duplicates(["episode", "state"])


def weighted_sums(log, rewards):
    """All visits step forward together, and each drops out when its episode ends."""
    going = firsts(log)[["state"]].assign(weight=1.0).reset_index(names="row")
    value, ended, discount = 0.0, pd.Series(0.0, going["state"].unique()), 1.0
    ratio, rewards, is_last = log["ratio"].to_numpy(), rewards.to_numpy(), log["next"].to_numpy() < 0
    while len(going):
        going["weight"] *= ratio[going["row"]]
        going["gain"] = going["weight"] * rewards[going["row"]]
        sums = going.groupby("state")[["weight", "gain"]].sum().reindex(ended.index, fill_value=0)
        value += discount * sums["gain"] / (sums["weight"] + ended)
        over = is_last[going["row"]]
        ended = ended.add(going[over].groupby("state")["weight"].sum(), fill_value=0)
        going, discount = going[~over].assign(row=lambda rest: rest["row"] + 1), discount * GAMMA
    return value.sort_index()


def fit(log, n):
    """Q by state and action, and V by state, with a last 0 for the end."""
    pairs = log.groupby(["state", "action"]).agg(r=("reward", "mean"), pi=("target_prob", "first"), n=("next", "size"))
    moves = (
        log.groupby(["state", "action", "next"])
        .size()
        .rename("times")
        .reset_index()
        .join(pairs, on=["state", "action"])
    )
    moves = moves[moves["next"] >= 0].eval("p = times / n")
    chain = np.zeros((n, n))
    np.add.at(chain, (moves["state"], moves["next"]), moves["pi"] * moves["p"])
    v = np.linalg.solve(np.eye(n) - GAMMA * chain, (pairs["pi"] * pairs["r"]).groupby("state").sum())
    ahead = (moves["p"] * v[moves["next"]]).groupby([moves["state"], moves["action"]]).sum()
    return (pairs["r"] + GAMMA * ahead).unstack().to_numpy(), np.append(v, 0)


def with_guesses(log):
    half, n = log["episode"].to_numpy() % 2, log["state"].max() + 1
    q, v = map(np.array, zip(*(fit(log[half != h], n) for h in (0, 1)), strict=True))
    surprise = log["reward"] + GAMMA * v[half, log["next"]] - q[half, log["state"], log["action"]]
    return log.assign(guess=v[half, log["state"]], surprise=surprise)


def weighted_per_decision(log):
    return weighted_sums(log, log["reward"])


def doubly_robust(log):
    log = with_guesses(log)
    weight = log.groupby("episode")["ratio"].cumprod() * GAMMA ** log["step"]
    later = (weight * log["surprise"]).iloc[::-1].groupby(log["episode"], sort=False).cumsum()
    return firsts(log.assign(value=log["guess"] + later / weight * log["ratio"])).groupby("state")["value"].mean()


def weighted_doubly_robust(log):
    log = with_guesses(log)
    return firsts(log).groupby("state")["guess"].mean() + weighted_sums(log, log["surprise"])


def fitted_q(log):
    return pd.Series(fit(log, log["state"].max() + 1)[1][:-1])


def marginalised(log):
    v, targets = pd.Series(dtype=float), np.empty(len(log))
    for _, rows in reversed(list(log[["state", "next", "reward", "ratio"]].groupby(log["step"]))):
        target = rows["ratio"] * (rows["reward"] + GAMMA * rows["next"].map(v).fillna(0))
        v, targets[rows.index] = target.groupby(rows["state"]).mean(), target
    return firsts(log.assign(value=targets)).groupby("state")["value"].mean()


if __name__ == "__main__":
    globals()[sys.argv[1]](read(sys.argv[2]))
