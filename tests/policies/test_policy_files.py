from pathlib import Path

import numpy as np
import pytest

from mcexp import McexpError, finite_task
from mcexp.envs.blackjack import blackjack
from mcexp.envs.gambler import gambler
from mcexp.envs.lake import frozen_lake
from mcexp.envs.racetrack import racetrack
from mcexp.mdp.solution import solve
from mcexp.policies.file import from_file
from mcexp.policies.fixed import always, stick_20, uniform

TASK = finite_task(
    [
        ("top", "a", 1, "low", 0),
        ("top", "b", 1, None, 1),
        ("low", "a", 1, None, 0),
        ("low", "b", 1, None, 2),
        ("low", "c", 1, None, 3),
    ],
    start="top",
)
MIXED = [[0.25, 0.75, 0], [0, 0, 1]]


def read(name, content, task=TASK, **settings):
    if isinstance(content, str):
        Path(name).write_text(content, encoding="utf-8")
    else:
        np.save(name, content)
    return from_file(task, Path(name), **settings)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("p.csv", "state,action,probability\ntop,a,0.25\ntop,b,0.75\nlow,c,1\n"),
        ("p.csv", "My policy\n\nState;Action;Prob\n0;0;0,25\nTOP;1;0,75\n\n1;C;1\n"),
        ("p.csv", "state,c,b,a\nlow,1,,\ntop,0,0.75,0.25\n"),
        ("p.yaml", "top: {a: 1/4, b: 0.75}\nlow: c\n"),
        ("p.yaml", "- [0.25, 0.75, 0]\n- 2\n"),
        ("p.txt", "state\tA\tB.\tC\nTop.\t0.25\t0.75\n'low'\t\t\t1\n"),
        ("p.yaml", "top: {a: 1/4, b: 0.75, c: &no 0}\nlow: {a: *no, c: 1}\n"),
        ("p.npy", MIXED),
    ],
)
def test_one_policy_in_every_form(name, content):
    assert read(name, content).tolist() == MIXED


def test_an_action_for_each_state():
    for name, content in ("p.npy", [0, 2]), ("p.csv", "state,action\ntop,a\nlow,c"), ("p.yaml", "[a, c]"):
        assert read(name, content).tolist() == [[1, 0, 0], [0, 0, 1]]


def test_blackjack_hands_in_one_column_or_three():
    task = blackjack()
    hands = [(hand, "stick" if hand[0] >= 20 else "hit") for hand in task.states]
    for name, text in (
        ("p.csv", "state,action\n" + "".join(f'"{hand}",{action}\n' for hand, action in hands)),
        ("p.csv", "sum,dealer,ace,action\n" + "".join(f"{s},{d},{u:d},{action}\n" for (s, d, u), action in hands)),
        ("p.yaml", "".join(f"{list(hand)}: {action}\n".lower() for hand, action in hands)),
    ):
        assert (read(name, text, task) == stick_20(task)).all()


@pytest.mark.parametrize("make", [frozen_lake, gambler, racetrack])
def test_a_table_of_action_values_gives_its_greedy_policy(make):
    solution = solve(make())
    q = solution.q.round(6)
    rows = [["state", *solution.actions], *([state, *row] for state, row in zip(solution.states, q, strict=True))]
    text = "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows).replace('"nan"', "")
    best = (q == np.nanmax(q, axis=1, keepdims=True)) & solution.task.legal
    assert ((read("q.csv", text, solution.task, greedy=True) > 0) == best).all()


def test_a_state_may_be_left_out_if_it_is_never_met_or_on_request():
    assert read("p.yaml", "top: b") == pytest.approx(np.array([[0, 1, 0], [1 / 3] * 3]))
    assert read("p.yaml", "low: c", fill=True).tolist() == [[0.5, 0.5, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.yaml", "top: a", "state 'low' has no action"),
        ("p.yaml", "top: c\nlow: c", "action 'c' is illegal in state 'top'"),
        ("p.yaml", "top: b\nlwo: c", "line 2: there is no state 'lwo'"),
        ("p.yaml", "top: {a: -1, b: 2}\nlow: c", "include a negative one"),
        ("p.yaml", "[a]", "lists 1 states of 2"),
        ("p.csv", "state,action\ntop,b\nlow,jump", "row 3: there is no action 'jump'"),
        ("p.csv", "state,action\ntop,b\ntop,b", "row 3: this state and action were given above"),
        ("p.csv", "state,action\ntop,b\ntop,a\nlow,a", "state 'top' sum to 2"),
        ("p.csv", "state,value\ntop,1", "no action column"),
        ("p.dat", "state,action\ntop,b", "end its name in one of .csv, .*, .yaml, .yml, .npy, .npz$"),
        ("p.npy", [0, 1, 2], r"has shape \(3,\)"),
        ("p.npy", [1, 7], "state 'low' has the action 7"),
        ("p.npy", [[0.5, 0.4, 0], [1, 0, 0]], "sum to 0.9"),
        ("p.npy", np.array([{}, {}]), "pickled"),
    ],
)
def test_a_policy_that_does_not_fit_is_refused(name, content, message):
    with pytest.raises(McexpError, match=message):
        read(name, content)


def test_named_policies_keep_to_legal_actions():
    assert uniform(gambler())[[0, 2]].tolist() == [[0] * 50, [0.5, 0.5] + [0] * 48]
    assert always(TASK, "c").tolist() == [[0.5, 0.5, 0], [0, 0, 1]]
    assert always(gambler(), 2)[10, 1] == 1
    with pytest.raises(McexpError, match="is for blackjack"):
        stick_20(frozen_lake())
