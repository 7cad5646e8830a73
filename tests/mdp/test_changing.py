from dataclasses import replace

import pytest

from mcexp import McexpError, Normal, changing_task, finite_task
from mcexp.envs.darts import pi

MOVES = [
    ("a", "on", 0.25, "b", Normal(1, 0.5)),
    ("a", "on", 0.75, "c", 2),
    ("a", "off", 1, None, 3),
    ("b", "on", 1, "c", Normal(4, 2)),
    ("c", "off", 1, None, 5),
]
FIRST = finite_task(MOVES)


def test_changes_are_put_in_order():
    second, third = finite_task(MOVES, start="b"), finite_task(MOVES, start="c")
    task = changing_task(FIRST, {2e3: third, 10: second})
    assert task.model is FIRST.model
    assert list(task.changes.items()) == [(10, second.model), (2000, third.model)]


def test_a_later_task_is_numbered_as_the_first():
    start = {"a": 0.25, "b": 0.75}
    shuffled = finite_task(MOVES, states=["b", "c", "a"], actions=["off", "on"], start=start)
    model, expected = changing_task(FIRST, {5: shuffled}).changes[5], finite_task(MOVES, start=start).model
    for name in "offsets", "probability", "successor", "reward", "reward_noise", "start":
        assert getattr(model, name).tolist() == getattr(expected, name).tolist()


@pytest.mark.parametrize(
    ("first", "changes", "message"),
    [
        (pi(), {5: FIRST}, "the first task is no task with a transition table"),
        (FIRST, {5: pi()}, "the task at 5 is no task with a transition table"),
        (FIRST, [FIRST], "give a dict"),
        (FIRST, {0: FIRST}, "a change is at 0"),
        (FIRST, {2.5: FIRST}, "a change is at 2.5"),
        (FIRST, {"5": FIRST}, "a change is at '5'"),
        (FIRST, {5: replace(FIRST, gamma=0.5)}, "has gamma 0.5"),
        (FIRST, {5: replace(FIRST, max_steps=3)}, "has max_steps 3"),
        (FIRST, {5: finite_task(MOVES[3:])}, "has the state 'a'"),
        (FIRST, {5: finite_task([*MOVES, ("c", "up", 1, None, 0)])}, "has the action 'up'"),
        (FIRST, {5: finite_task([*MOVES, ("c", "on", 1, None, 0)])}, "whether action 'on' is legal in state 'c'"),
        (changing_task(FIRST, {5: FIRST}), {9: FIRST}, "changes of its own"),
    ],
)
def test_phases_that_do_not_fit_are_refused(first, changes, message):
    with pytest.raises(McexpError, match=message):
        changing_task(first, changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({9: FIRST.model, 5: FIRST.model}, "increasing order"), ({5: FIRST}, "use mcexp.changing_task")],
)
def test_a_task_checks_the_changes_that_it_is_given(changes, message):
    with pytest.raises(McexpError, match=message):
        replace(FIRST, changes=changes)
