from pathlib import Path

import pytest

from mcexp import McexpError, finite_task
from mcexp.envs.blackjack import blackjack
from mcexp.policies.fixed import weighted
from mcexp.policies.start_weights import from_file

PAIRS = [("home", "walk"), ("home", "bus"), ("stop", "bus"), ("stop", "wait")]
TASK = finite_task([(*pair, 1, "work", 0) for pair in PAIRS], terminal=["work"])


def start_weights(text, name="starts.csv", task=TASK):
    Path(name).write_text(text)
    return from_file(task, Path(name))


def test_weights_are_shared_among_the_legal_actions():
    assert weighted(TASK, [3, 1, 1]).tolist() == [[0.75, 0.25, 0], [0, 0.5, 0.5], [0, 0, 0]]
    assert weighted(TASK, [2, 0, 0]).tolist() == [[1, 0, 0], [0, 0.5, 0.5], [0, 0, 0]]


@pytest.mark.parametrize(("weights", "message"), [([1], "1 weight for 3 actions"), ([1, -1, 1], "at least 0")])
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(McexpError, match=message):
        weighted(TASK, weights)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("starts.csv", "state,action,weight\nhome,walk,3\nstop,wait,1\n"),
        ("starts.csv", "state,walk,wait\nhome,3,\nstop,0,1\n"),
        ("starts.yaml", "home: {walk: 3}\nstop: wait\n"),
    ],
)
def test_pairs_that_a_file_leaves_out_never_start(name, text):
    assert start_weights(text, name).tolist() == [[3, 0, 0], [0, 0, 1], [0, 0, 0]]


def test_hidden_states_never_start():
    weights = start_weights("state,action,weight\n13 2 1,hit,2\n", task=blackjack())
    assert (weights.shape, weights.sum(), weights[200].sum()) == ((201, 2), 2, 0)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("home,walk,-1", "state 'home', action 'walk' has the weight -1"),
        ("home,wait,1", "illegal there"),
        ("work,walk,1", "illegal there"),
        ("home,walk,0", "every weight is 0"),
        ("hmoe,walk,1", "row 2: there is no state 'hmoe'"),
    ],
)
def test_bad_start_weights_are_refused(row, message):
    with pytest.raises(McexpError, match=message):
        start_weights(f"state,action,weight\n{row}\n")
