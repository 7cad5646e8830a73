"""Files in the layouts that people and other libraries save. The contents are this project's own."""

import json
import re
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import mcexp
from mcexp.logs.columns import ROLES
from tests.support import run

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture(autouse=True)
def _samples():
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)


def values(source, **options):
    frame = mcexp.estimate(source, **options)
    return dict(zip(map(str, frame["state"]), frame["value"], strict=True))


@pytest.mark.parametrize(
    "name", ["arrows.txt", "clean.csv", "spreadsheet.csv", "interleaved.csv", "no_episode_column.csv"]
)
def test_the_two_walks(name):
    assert values(name) == {"A": 1, "B": -2.5}
    assert values(name, visit="every") == {"A": 0.5, "B": -2.75}


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("off_policy.csv", {}, {"A": 5}),
        ("off_policy.csv", {"sampling": "ordinary"}, {"A": 10}),
        ("batch_two_episodes.json", {}, {"0": 3, "1": 3}),
        ("savetxt_default.csv", {}, {"0": 3, "1": 3}),
        ("log_arrays.npz", {}, {"0": 3, "1": 3}),
        ("batch_split_episode.json", {}, {"0": 7, "1": 6, "2": 7}),
        ("episode_terminals.csv", {"cut": "finished"}, {"0": 3, "1": 2, "5": 100, "6": 60}),
        ("padded_episode.parquet", {}, {"0": 3, "1": 2}),
        ("clicks.csv", {"columns": {"state": "slot", "action": "item", "reward": "click"}}, {"1": 1 / 3}),
    ],
)
def test_logs(name, options, expected):
    found = values(name, **options)
    assert {state.partition(".")[0]: value for state, value in found.items()} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "message"), [("missing_step.csv", "episode 1 is missing step 2"), ("batch_packed_obs.json", "unpacked")]
)
def test_logs_that_are_refused(name, message):
    with pytest.raises(mcexp.McexpError, match=message):
        mcexp.estimate(name)


@pytest.mark.parametrize("interval", ["abc", "percentile", "bca"])
def test_rare_clicks_get_a_bootstraps_interval(interval):
    row = mcexp.estimate("rare_clicks.csv", interval=interval).iloc[0]
    assert row["value"] == pytest.approx(0.003659, abs=1e-6)
    assert [row["ci_low"], row["ci_high"]] == pytest.approx([0.0019, 0.0058], abs=0.0005)


def test_rllibs_batches_interleaved_and_wrapped_by_policy():
    batches = [
        {"eps_id": [9, 4], "obs": [[0, 1], [1, 0]], "rewards": [1, 10], "terminateds": [False, False]},
        {"eps_id": [4, 9], "obs": [[0, 1], [1, 0]], "rewards": [20, 2], "terminateds": [True, True]},
    ]

    def saved(*policies):
        lines = [{"type": "MultiAgentBatch", "policy_batches": dict.fromkeys(policies, batch)} for batch in batches]
        Path("log.json").write_text("\n".join(map(json.dumps, lines)))
        return "log.json"

    assert values(saved("default_policy")) == {"(0, 1)": 11.5, "(1, 0)": 16}
    with pytest.raises(mcexp.McexpError, match="save one policy's alone"):
        values(saved("red", "blue"))


def test_arrays_with_vectors_and_other_things_beside_them():
    log = {
        "observations": [[0, 1], [1, 1]],
        "rewards": [[1.0], [2.0]],
        "terminals": [0, 1],
        "seed": 7,
        "infos": np.array([{}, {}]),
    }
    np.savez("log.npz", **log)
    assert values("log.npz") == {"(0, 1)": 3, "(1, 1)": 2}
    np.savez("log.npz", **log | {"observations": [0, 1, 2]})
    with pytest.raises(mcexp.McexpError, match="'observations' must hold a number or label for each of 2 rewards"):
        values("log.npz")
    np.savez("log.npz", **log | {"observations": np.array([{}, {}])})
    with pytest.raises(mcexp.McexpError, match="pickled"):
        values("log.npz")


def test_each_row_an_episode():
    log = pd.DataFrame({"state": "A", "reward": [1, 2, 6]})
    with pytest.raises(mcexp.McexpError, match="--bandit"):
        values(log)
    assert values(log, bandit=True) == {"A": 3}
    published = pd.read_csv("clicks.csv").rename(columns={"item": "item_id", "slot": "position"})
    assert values(published) == pytest.approx({"1": 1 / 3})


TWO = pd.DataFrame({"episode": [1, 1, 2, 2], "state": list("ABAB"), "reward": [1, 2, 3, 4]})


@pytest.mark.parametrize("name", ["cut", "TimeLimit.truncated", "hitTimeLimit", "game_over", "isdone"])
def test_a_column_that_looks_like_an_ending_is_neither_guessed_at_nor_passed_over(name):
    log = TWO.assign(**{name: [0, 0, 0, 1]})
    with pytest.raises(mcexp.McexpError, match=f"column '{name}' looks like an ending"):
        values(log)
    with pytest.raises(mcexp.McexpError, match="looks like an ending"):
        values(log.groupby("episode").agg(list))
    assert values(log, columns={"ignore": name}) == {"A": 5, "B": 3}
    assert values(log, columns={"truncated": name}, cut="drop") == {"A": 3, "B": 2}


@pytest.mark.parametrize(
    "others", [{"cut": ["Ideal", "Fair"] * 2}, {"cut": [1, 0, 0, 0]}, {"done": [0, 1] * 2, "end": [0, 1] * 2}]
)
def test_a_column_that_cannot_change_an_ending_is_let_be(others):
    assert values(TWO.assign(**others)) == {"A": 5, "B": 3}


def test_the_roles_are_printed_and_the_manual_lists_every_name():
    frame = mcexp.estimate("episode_terminals.csv", cut="finished")
    roles = "state=observations, action=actions, reward=rewards, terminated=terminals, done=episode_terminals"
    assert f"Columns: {roles}." in frame.attrs["notes"]
    manual = (Path(__file__).parents[2] / "docs" / "logged-episodes.md").read_text(encoding="utf-8")
    for role, names in ROLES.items():
        (row,) = re.findall(rf"^\| `{role}` \|(.*?)\|", manual, re.MULTILINE)
        assert re.findall("`(.+?)`", row) == names


def minari_dataset(form, monkeypatch):
    import minari
    from minari.data_collector import EpisodeBuffer

    def episode(states, rewards, is_cut):
        last = [False] * (len(rewards) - 1) + [True]
        flags = {"terminations": [x and not is_cut for x in last], "truncations": [x and is_cut for x in last]}
        return EpisodeBuffer(
            observations=(states, [1] * len(states)), actions=[1] * len(rewards), rewards=rewards, **flags
        )

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path.cwd()))
    return minari.create_dataset_from_buffers(
        "walk-v0",
        [episode([0, 1, 2], [1, 2], False), episode([0, 1], [5], True)],
        observation_space=gym.spaces.Tuple([gym.spaces.Discrete(3), gym.spaces.Discrete(2)]),
        action_space=gym.spaces.Discrete(2),
        data_format=form,
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", ["hdf5", "arrow", "parquet"])
def test_a_dataset_that_minari_wrote(form, monkeypatch):
    dataset, expected = minari_dataset(form, monkeypatch), {"(0, 1)": 5, "(1, 1)": 2}
    for source in (dataset, "walk-v0", "walk-v0/data", *Path().rglob("*.hdf5")):
        assert values(source) == expected
    if form == "parquet":
        files = sorted(Path("walk-v0").rglob("*.parquet"))
        assert values(files[0]) == {"(0, 1)": 3, "(1, 1)": 2}
        assert values(pd.concat(map(pd.read_parquet, files))) == expected


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_dataset_that_cannot_be_read_safely_or_at_all(monkeypatch):
    minari_dataset("hdf5", monkeypatch)
    Path("walk-v0/data/main_data.hdf5").write_bytes(b"half")
    with pytest.raises(mcexp.McexpError, match="Minari cannot read"):
        values("walk-v0")
    Path("walk-v0/data/metadata.json").write_text("{}")
    with pytest.raises(mcexp.McexpError, match="does not state its spaces"):
        values("walk-v0")
    monkeypatch.setitem(sys.modules, "minari", None)
    with pytest.raises(mcexp.McexpError, match=r"mcexp\[minari\]"):
        values("walk-v0")


def solved(line):
    return mcexp.solve(*line.split())


@pytest.mark.parametrize("name", ["model.npz", "model_P.json", "model_discount.npz env.gamma=1"])
def test_models(name):
    assert solved(f"env=file env.path={name}").v == pytest.approx([6, 4, 0])


def test_a_models_own_discount_is_used_and_recorded():
    assert solved("env=file env.path=model_discount.npz").v[1] == pytest.approx(2 / (1 - 0.45))
    assert run("env=file env.path=model_discount.npz episodes=5 trials=1").config["env"]["gamma"] == 0.9


def test_a_policy_may_say_nothing_where_there_is_nothing_to_choose():
    line = "env=file env.path=model.npz policy=file policy.path=policy_zero_terminal_row.npy"
    assert solved(line).v == pytest.approx([6, 4, 0])
    np.save("policy_zero_terminal_row.npy", [[1, 0], [0, 0], [0, 0]])
    with pytest.raises(mcexp.McexpError, match="has no action"):
        solved(line)


def test_the_state_may_be_the_first_axis_and_one_file_may_hold_model_and_policy():
    p, r = (np.load("model.npz")[name] for name in "PR")
    np.savez("first.npz", P=p.swapaxes(0, 1), R=r)
    assert solved("env=file env.path=first.npz").v == pytest.approx([6, 4, 0])
    square = np.concatenate([p, p[:1]]).swapaxes(0, 1)  # three states and three actions
    rewards = np.broadcast_to(np.column_stack([r, r[:, 0]])[:, :, None], square.shape)
    expert = [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    np.savez("both.npz", tx_mat=square, r_mat=rewards, d_0=[0.5, 0.5, 0], expert_policy=expert, scores=np.ones(3))
    assert solved("env=file env.path=both.npz").start_value == pytest.approx(5)
    assert solved("env=file env.path=both.npz policy=file policy.path=both.npz").start_value == pytest.approx(2.75)


@pytest.mark.parametrize("name", ["planner.txt", "tiger.POMDP", "model.mat"])
def test_other_forms_of_model_are_told_the_forms_that_are_read(name):
    Path(name).write_text("numStates 2\nnumActions 2\ntransition 0 0 1 0.5 1\n")
    with pytest.raises(mcexp.McexpError, match="Gymnasium's P as JSON"):
        solved(f"env=file env.path={name}")


def test_tracks():
    assert solved("env=racetrack env.path=track_digits.txt").start_value == pytest.approx(-2.171971, abs=1e-6)
    with pytest.raises(mcexp.McexpError, match=r"set env\.min_speed"):
        solved("env=racetrack env.path=track_u_turn.txt")
    # Up, up and right, right, down, down. A speed changes by at most 1, so the turn needs its level step.
    turn = solved("env=racetrack env.path=track_u_turn.txt env.min_speed=-1 env.max_speed=1 env.noise=0")
    assert turn.start_value == -5


def test_a_track_turned_upside_down_is_as_fast_with_speeds_in_both_directions():
    rows = ["#....F", ".....F", "...###", "SSS###"]
    Path("track.txt").write_text("\n".join(rows))
    Path("turned.txt").write_text("\n".join(row[::-1] for row in rows[::-1]))
    both = [
        solved(f"env=racetrack env.path={name}.txt env.min_speed=-2 env.max_speed=2") for name in ("track", "turned")
    ]
    assert both[0].start_value == pytest.approx(both[1].start_value)
