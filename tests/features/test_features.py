from pathlib import Path

import numpy as np
import pytest

from mcexp import McexpError, finite_task
from mcexp.envs.blackjack import blackjack
from mcexp.envs.boyan import boyan
from mcexp.envs.gambler import gambler
from mcexp.features.file import from_file
from mcexp.features.named import aggregate, of_task, one_hot

TASK = finite_task([("home", "go", 1, "stop", 0), ("stop", "go", 1, "work", 1)], terminal=["work"])
SHEET = "state,bias,distance\nstop,1,0.5\nhome,1,2\n"


def from_text(text):
    Path("x.csv").write_text(text)
    return from_file(TASK, Path("x.csv"))


def test_one_hot_covers_the_labelled_states():
    assert (one_hot(blackjack()).toarray() == np.eye(200)).all()


def test_a_tasks_own_features_or_else_one_hot():
    assert of_task(boyan()).shape == (13, 4)
    assert (of_task(TASK).toarray() == np.eye(3)).all()


def test_groups_are_runs_of_non_terminal_states():
    task = gambler(goal=7)
    assert aggregate(task, 2).toarray().T.tolist() == [[0, 1, 1, 1, 0, 0, 0, 0], [0, 0, 0, 0, 1, 1, 1, 0]]
    assert sorted(aggregate(task, 4).sum(axis=0)) == [1, 1, 2, 2]
    assert (aggregate(task, 100).toarray() == np.eye(8)[:, 1:7]).all()


@pytest.mark.parametrize("text", [SHEET, "My features\n\nbias;State;distance\n1;Home;2\n1;stop;0,5\n0;work;0\n"])
def test_a_sheet(text):
    assert from_text(text).tolist() == [[1, 2], [1, 0.5], [0, 0]]


@pytest.mark.parametrize(("name", "save"), [("x.npy", np.save), ("x.npz", np.savez)])
def test_an_array(name, save):
    save(name, [[1, 2], [3, 4], [5, 6]])
    assert from_file(TASK, Path(name)).tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHEET.replace("state", "place"), "no state column"),
        ("state\nhome\nstop\n", "has no features"),
        (SHEET.replace("home", "hmoe"), "row 3: there is no state 'hmoe'"),
        (SHEET + "stop,1,1\n", "row 4: this state was given in row 2"),
        (SHEET.replace("home", "work"), "no row for state 'home'"),
        (SHEET.replace("0.5", "near"), "row 2: 'near' in column 'distance' is not a number"),
        (SHEET.replace("0.5", ""), "row 2: column 'distance' has no value"),
        (SHEET.replace("bias", "distance"), "more than one column named 'distance'"),
    ],
)
def test_a_bad_sheet_is_refused(text, message):
    with pytest.raises(McexpError, match=message):
        from_text(text)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([np.ones((2, 3))], r"x.npz: the features have shape \(2, 3\)"),
        ([[[1], [np.nan], [1]]], "feature 0 of state 'stop' is nan"),
        ([np.eye(3), np.eye(3)], "not one dense array"),
    ],
)
def test_a_bad_array_is_refused(arrays, message):
    np.savez("x.npz", *arrays)
    with pytest.raises(McexpError, match=message):
        from_file(TASK, Path("x.npz"))
