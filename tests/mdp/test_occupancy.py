import numpy as np
import pytest

from mcexp import McexpError, exact_return, finite_task
from mcexp.envs.blackjack import blackjack
from mcexp.envs.darts import pi
from mcexp.mdp.occupancy import pair_visits, with_hidden
from mcexp.policies.fixed import stick_20
from tests.mdp.small_models import dense, random_task

MOVES = [("a", "stay", 1, "a", 1), ("a", "go", 1, "b", 3), ("b", "go", 1, "home", 0)]
TASK = finite_task(MOVES, start="a", terminal=["home"], max_steps=3)
STAY, GO = [[1, 0], [0, 1], [np.nan, 7]], [[0, 1], [0, 1], [0, 0]]


@pytest.mark.parametrize("is_timed", [False, True])
@pytest.mark.parametrize(("gamma", "cap"), [(1.0, 1), (1.0, 30), (0.5, 200), (0.0, 4)])
def test_visits_agree_with_dense_matrices(gamma, cap, is_timed):
    for seed in range(15):
        task = random_task(seed, [0, 1, -2], gamma, cap)
        weights = np.random.default_rng(seed).random((cap + 2 if is_timed else 1, *task.legal.shape)) * task.legal
        tables = weights / weights.sum(axis=2, keepdims=True)
        (p, r), mass, expected = dense(task.model), task.model.start, 0
        for t in range(cap):
            taken = mass[:, None] * tables[t * is_timed]
            expected, mass = expected + taken, gamma * np.einsum("sa,sat->t", taken, p)
        policy = tables if is_timed else tables[0]
        assert pair_visits(task.model, policy, gamma, cap) == pytest.approx(expected, abs=1e-12)
        assert exact_return(task, policy) == pytest.approx((expected * r).sum(), abs=1e-11)


def test_a_policy_may_watch_the_clock_and_say_anything_in_terminal_states():
    assert [exact_return(TASK, policy) for policy in (STAY, GO, [STAY, STAY, GO])] == [3, 3, 5]


def test_hidden_states_need_no_rows():
    task = blackjack(max_steps=30)
    whole = stick_20(task)
    timed = np.tile(whole[:200], (30, 1, 1))
    assert (with_hidden(task, timed) == whole).all()
    for policy in whole, whole[:200], timed:
        assert exact_return(task, policy) == pytest.approx(-0.3501111461, abs=1e-10)


@pytest.mark.parametrize(
    ("task", "policy", "message"),
    [
        (pi(), [[1]], "needs a transition table"),
        (TASK, "go", "no array of numbers"),
        (TASK, [0, 1, 0], r"shape \(3,\); give probabilities of shape \(3, 2\), or \(3, 3, 2\)"),
        (TASK, [GO, GO], r"shape \(2, 3, 2\)"),
        (TASK, [[0.5, 0.4], [0, 1], [0, 0]], "does not fit state 'a'"),
        (TASK, [[-1, 2], [0, 1], [0, 0]], "does not fit state 'a'"),
        (TASK, [[np.nan, 1], [0, 1], [0, 0]], "does not fit state 'a'"),
        (TASK, [GO, [[0, 1], [0.5, 0.5], [0, 0]], GO], "does not fit state 'b' at step 1"),
    ],
)
def test_what_is_no_policy_is_refused(task, policy, message):
    with pytest.raises(McexpError, match=message):
        exact_return(task, policy)
