from pathlib import Path

import numpy as np
import pytest

from mcexp import McexpError
from mcexp.envs.file import from_file
from mcexp.mdp.optimal import optimal_values
from mcexp.mdp.solution import solve

# pymdptoolbox's forest: wait or cut.
P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0.0, 0], [0, 1], [4, 2]])
FOREST = [26.244, 29.484, 33.484]

CSV = """state,action,next_state,probability,reward,done,start
home,walk,work,1,-3,true,1
home,bus,stop,1,-1,false,
stop,wait,stop,0.5,-0.5,false,
stop,wait,work,0.5,-0.5,true,
"""
YAML = """start: home
terminal: [work]
transitions:
  - {state: home, action: walk, next_state: work, reward: -3}
  - [home, bus, 1, stop, -1]
  - {from: stop, action: wait, to: stop, p: 1/2, reward: -0.5}
  - [stop, wait, 0.5, null, -5e-1]
"""


def from_arrays(gamma=0.9, **arrays):
    np.savez("model.npz", **arrays)
    return from_file(Path("model.npz"), gamma=gamma)


def from_text(name, text, **settings):
    Path(name).write_text(text, encoding="utf-8")
    return from_file(Path(name), **settings)


def changed(array, index, value):
    array = array.astype(float)
    array[index] = value
    return array


def test_the_forest_in_every_form():
    action, state, following = np.nonzero(P)
    listed = {"state": state, "action": action, "next_state": following}
    for arrays in (
        {"P": P, "R": R},
        {"P": P.astype(np.float32), "R": np.broadcast_to(R.T[:, :, None], P.shape)},
        {**listed, "probability": P[P > 0], "reward": R[state, action]},
    ):
        solution = solve(from_arrays(**arrays))
        assert solution.v == pytest.approx(FOREST, rel=1e-6)
        assert solution.start_value == pytest.approx(np.mean(FOREST), rel=1e-6)


def test_start_terminal_and_names():
    task = from_arrays(
        1.0, P=changed(P, (0, 2), np.nan), R=-np.ones(3), start=[0, 1, 0], terminal=[True, False, True], states=[*"abc"]
    )
    assert task.states == ["a", "b", "c"]
    assert solve(task).v.tolist() == [0, -1, 0]


def test_an_absorbing_state_ends_the_episode():
    task = from_arrays(1.0, P=[[[0.5, 0.5], [0, 1]]], R=[[1], [0]])
    assert (solve(task).v.tolist(), task.model.start.tolist()) == ([2, 0], [0.5, 0.5])
    assert task.model.successor.tolist() == [0, 1, task.model.end]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"P": changed(P, (1, 2, 0), 0.9)}, "model.npz: state 2, action 1: the probabilities sum to 0.9"),
        ({"P": changed(P, (1, 2, 0), 0)}, "state 2, action 1: the probabilities sum to 0"),
        ({"P": changed(P, (0, 1, 1), np.nan)}, "state 1, action 0: a probability is nan"),
        ({"R": changed(R, (1, 1), np.nan)}, "state 1, action 1: a reward is nan"),
        ({"R": changed(0 * P, (1, 0, 2), np.nan)}, "state 0, action 1: a reward is nan"),
        ({"P": P.transpose(1, 2, 0)}, r"P has shape \(3, 3, 2\)"),
        ({"R": R.T}, r"R has shape \(2, 3\)"),
        ({"R": R.astype(str)}, "R holds no real numbers"),
        ({"R": R.astype(object)}, "pickled"),
        ({"start": [0.5, 0.2, 0]}, "start probabilities sum to 0.7"),
        ({"start": 1}, "each of 3 states"),
        ({"terminal": [2]}, "terminal is no mask"),
        ({"terminals": [0, 0, 1]}, "'terminals'"),
        ({"states": [*"aab"]}, "does not name each"),
        ({"gamma": 1.0}, r"state \d has no finite value"),
    ],
)
def test_bad_arrays_are_refused_by_place(arrays, message):
    with pytest.raises(McexpError, match=message):
        optimal_values(from_arrays(**{"P": P, "R": R, **arrays}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", CSV),
        ("m.csv", "\ufeffCommute\n\n" + CSV.replace(",", ";").replace(".", ",").replace("next_state", "Next State")),
        ("m.yaml", YAML),
    ],
)
def test_a_list_of_transitions(name, text):
    solution = solve(from_text(name, text))
    assert (solution.states[:2], solution.actions) == (["home", "stop"], ["walk", "bus", "wait"])
    assert solution.q[:2] == pytest.approx(np.array([[-3, -2, np.nan], [np.nan, np.nan, -1]]), nan_ok=True)
    assert solution.start_value == -2
    assert solve(from_text(name, text, start="stop")).start_value == -1


def test_numbered_states_keep_their_order_and_names_their_spelling():
    task = from_text("m.csv", "s,a,next,r\n10,go,end,1\n2,go,10,1\n")
    assert (task.states, solve(task).v.tolist()) == ([2, 10], [2, 1])
    task = from_text("m.yaml", "- [on, no, 1, [0, 1], 1]\n- [[0, 1], yes, 1, null, 2]\n")
    assert (task.states, task.actions) == (["on", "(0, 1)"], ["no", "yes"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.csv", CSV.replace("bus,stop", "bus,stpo"), "row 3: the next_state 'stpo' is unknown"),
        ("m.csv", CSV.replace("stop,0.5", "stop,0.4"), "state 'stop', action 'wait': the probabilities sum to 0.9"),
        ("m.csv", CSV.replace("home,bus", "Home,bus"), "row 3: the state 'Home' is also spelt 'home'"),
        ("m.csv", CSV.replace("-3", "NaN"), "row 2: 'NaN' in column 'reward'"),
        ("m.csv", CSV.replace("reward", "cost"), "no reward column"),
        ("m.csv", CSV.replace("true,1", "true,0.5"), "start probabilities sum to 0.5"),
        ("m.yaml", YAML.replace("1, stop", "1, stpo"), "row 5: the next_state 'stpo' is unknown"),
        ("m.yaml", YAML.replace("reward: -3", "rewrad: -3"), "line 4 has the fields.*'rewrad'"),
        ("m.yaml", YAML.replace("-3", ".nan"), "line 4 has '.nan' for a number"),
        ("m.yaml", YAML.replace("start: home", "start: hmoe"), "'hmoe' is unknown"),
        ("m.yaml", YAML + "gamma: 0.9", "set env.gamma instead"),
        ("m.yaml", YAML + "start: stop", "line 8 repeats 'start'"),
        ("m.yaml", YAML + "states: [home, work]", "'stop' is unknown"),
        ("m.yaml", YAML + "  - [a", "not valid YAML"),
        ("m.yaml", "", "is empty"),
        ("m.mat", CSV, "named .csv, .*, .yaml, .yml, .npz$"),
        ("m.npz", "text", "damaged"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_lists_are_refused_by_place(name, text, message):
    with pytest.raises(McexpError, match=message):
        from_text(name, text)
