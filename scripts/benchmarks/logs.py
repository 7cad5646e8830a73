"""`mcexp estimate`: its speed against pandas, its memory and scaling, and its intervals' coverage."""

import inspect
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import mcexp
from benchmarks.measure import Row, cpu_seconds, process
from benchmarks.peers import estimators
from mcexp.logs.options import OFFLINE

STEPS = 10_000_000
COPIES = 2000  # of one state, each with episodes of its own: as many independent intervals


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        yield from speed(Path(folder))
    yield from coverage()


def write_log(path: str, steps: int, off_policy: bool = False) -> None:
    """Episodes of 20 steps on average, over 500 states and 4 actions."""
    rng = np.random.default_rng(0)
    starts = np.append(True, rng.random(steps - 1) < 1 / 20)
    episode = starts.cumsum() - 1
    columns = {
        "episode": episode,
        "step": np.arange(steps) - np.flatnonzero(starts)[episode],
        "state": rng.integers(500, size=steps),
        "action": rng.integers(4, size=steps),
        "reward": rng.normal(size=steps).round(2),
    }
    if off_policy:
        columns |= {"behaviour_prob": 0.25, "target_prob": np.array([0.2, 0.2, 0.3, 0.3])[columns["action"]]}
    pd.DataFrame(columns).to_parquet(path)


def with_pandas(path: str | Path) -> pd.DataFrame:
    """First-visit V with its standard error, and Q. It trusts the rows' order and checks nothing."""
    log = pd.read_parquet(path, columns=["episode", "state", "action", "reward"])
    log["g"] = log.iloc[::-1].groupby("episode", sort=False)["reward"].cumsum()
    pairs = log.drop_duplicates(["episode", "state", "action"])
    v = pairs.drop_duplicates(["episode", "state"]).groupby("state")["g"].agg(["mean", "count", "sem"])
    return v.join(pairs.groupby(["state", "action"])["g"].mean().unstack())


def as_command(function: Callable[..., object], *arguments: object) -> list[str]:
    source = f"from pathlib import Path\nimport numpy as np, pandas as pd\n{inspect.getsource(function)}"
    return [sys.executable, "-c", f"{source}\n{function.__name__}(*{arguments!r})"]


def speed(folder: Path) -> Iterator[Row]:
    large, small = folder / "large.parquet", folder / "small.parquet"
    # A child's peak memory starts from its parent's, so the commands run before this process grows.
    process(as_command(write_log, str(large), STEPS), folder)
    write_log(str(small), STEPS // 10)
    command = [Path(sys.executable).with_name("mcexp"), "estimate", "--no-track"]
    process([*command, small], folder)  # compiles
    ours, theirs = process([*command, large], folder), process(as_command(with_pandas, str(large)), folder)
    yield Row(
        "estimate, 10M steps: peak memory", ours.peak_mb, "MB", at_most=2000, detail=f"pandas {theirs.peak_mb:.0f} MB"
    )
    yield Row(
        "estimate, 10M steps: the command / a pandas script",
        ours.cpu / theirs.cpu,
        "x",
        at_most=0.5,
        detail=f"{ours.cpu:.2f} s against {theirs.cpu:.2f} s of CPU",
    )

    yield from off_policy(folder, command)

    found, expected = mcexp.estimate(small), with_pandas(small)
    np.testing.assert_allclose(found[["value", "count", "q_0", "q_3"]], expected[["mean", "count", 0, 3]], atol=1e-9)
    tenth, whole = (min(cpu_seconds(lambda p=path: mcexp.estimate(p)) for _ in range(3)) for path in (small, large))
    pandas = min(cpu_seconds(lambda: with_pandas(large)) for _ in range(2))
    yield Row(
        "estimate, 10M steps: the call / a pandas group-by",
        whole / pandas,
        "x",
        at_most=0.5,
        detail=f"{whole:.2f} s against {pandas:.2f} s of CPU",
    )
    yield Row("estimate: ten times the steps", whole / tenth, "x", at_most=13)


def off_policy(folder: Path, command: list) -> Iterator[Row]:
    large, small = folder / "explored.parquet", folder / "glimpse.parquet"
    for path, steps in ((large, STEPS), (small, STEPS // 100)):
        process(as_command(write_log, str(path), steps, True), folder)
    for name in OFFLINE:
        words = [*command, "--gamma", str(estimators.GAMMA), "--sampling", name]
        process([*words, small], folder)  # compiles
        ours, theirs = (
            process([*words, large], folder),
            process([sys.executable, estimators.__file__, name, large], folder),
        )
        detail = f"{ours.cpu:.2f} s against {theirs.cpu:.2f} s of CPU"
        yield Row(
            f"`{name}`, 10M steps: the command / a pandas script",
            ours.cpu / theirs.cpu,
            "x",
            at_most=0.5,
            detail=detail,
        )
        yield Row(
            f"`{name}`, 10M steps: peak memory",
            ours.peak_mb,
            "MB",
            at_most=2000,
            detail=f"pandas {theirs.peak_mb:.0f} MB",
        )
    for name in OFFLINE:
        found = mcexp.estimate(small, gamma=estimators.GAMMA, sampling=name)["value"]
        np.testing.assert_allclose(found, getattr(estimators, name)(estimators.read(small)), atol=1e-6)


def coverage() -> Iterator[Row]:
    """The share of 95% intervals that hold the true value, among those that are given."""
    rng = np.random.default_rng(0)
    laws: dict[str, tuple[Callable[[int], np.ndarray], float]] = {
        "normal returns": (lambda size: rng.normal(size=size), 0),
        "exponential returns": (lambda size: rng.exponential(size=size), 1),
        "5% wins": (lambda size: 1.0 * (rng.random(size) < 0.05), 0.05),
    }
    for n in (5, 50, 500):
        episode = np.arange(COPIES * n)
        one_step = pd.DataFrame({"episode": episode, "state": episode % COPIES})
        for name, (draw, truth) in laws.items():
            yield covered(name, n, mcexp.estimate(one_step.assign(reward=draw(len(episode)))), truth)
        yield covered("every visit", n, mcexp.estimate(loops(rng, n, cap=100), "every"), 4)
        yield covered("56% cut short", n, mcexp.estimate(loops(rng, n, cap=2)), 4)
        for sampling in ("weighted", "ordinary"):
            log = loops(rng, n, cap=100).eval("behaviour_prob = 0.5").eval("target_prob = 0.4 + 0.2 * (reward > 1)")
            yield covered(
                f"{sampling} sampling", n, mcexp.estimate(log, sampling=sampling), 4 * (1 + 0.2 * np.sqrt(2 / np.pi))
            )


def loops(rng: np.random.Generator, n: int, cap: int) -> pd.DataFrame:
    """A state pays N(1, 1) and ends with chance 1/4, so is worth 4. Each copy's first episode finishes."""
    lengths = rng.geometric(0.25, COPIES * n)
    logged = np.where(np.arange(len(lengths)) < COPIES, lengths, np.minimum(lengths, cap))
    episode = np.repeat(np.arange(len(lengths)), logged)
    done = np.zeros(len(episode), bool)
    done[logged.cumsum() - 1] = logged == lengths
    state = episode % COPIES
    return pd.DataFrame(
        {"episode": episode, "state": state, "next_state": state, "done": done, "reward": rng.normal(1, size=len(done))}
    )


def covered(name: str, n: int, frame: pd.DataFrame, truth: float) -> Row:
    given = frame.dropna(subset="ci_low")
    share = ((given["ci_low"] <= truth) & (truth <= given["ci_high"])).mean()
    return Row(
        f"estimate's interval: {name}, {n} episodes",
        100 * share,
        "%",
        detail=f"given for {len(given) / len(frame):.0%}",
    )
