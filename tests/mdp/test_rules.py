import pytest

from mcexp import McexpError, Normal, finite_task
from mcexp.files.labels import find_label
from mcexp.mdp import rules
from mcexp.mdp.builder import build_model
from mcexp.mdp.solution import solve


def corridor(position, action):
    if action == "right":
        return [(0.8, position + 1, -1), (0.2, position, -1)]
    return [(1, position - 1, -1)] if position > 0 else []


def test_a_rule_finds_its_states_from_the_start():
    task = finite_task(corridor, start=0, actions=["left", "right"], terminal=[3])
    assert task.states == [0, 1, 2, 3]
    assert task.legal.tolist() == [[False, True], [True, True], [True, True], [False, False]]
    assert solve(task).v == pytest.approx([-3 / 0.8, -2 / 0.8, -1 / 0.8, 0])


def test_a_set_of_starts_is_drawn_from_evenly():
    task = finite_task(corridor, start={1, 2}, actions=["right"], terminal=[3])
    assert solve(task).start_value == pytest.approx(-1.5 / 0.8)


def test_every_way_to_end_an_episode():
    moves = [("a", 0, 1, None, 1), ("b", 0, 1, "a", 2, True), ("c", 0, 1, "goal", 3), ("d", 0, 1, "a", 4, False)]
    solution = solve(finite_task(moves, terminal=["goal"], start={"a": 0.25, "d": 0.75}))
    assert dict(zip(solution.states, solution.v, strict=True)) == {"a": 1, "b": 2, "c": 3, "d": 5, "goal": 0}
    assert solution.start_value == 4


def test_noise_stays_with_its_outcome():
    moves = [("a", 0, 0, None, Normal(1, 10)), ("a", 0, 0.5, None, Normal(2, 20)), ("a", 0, 0.5, None, 3)]
    model = finite_task(moves).model
    assert (model.reward.tolist(), model.reward_noise.tolist()) == ([2, 3], [20, 0])
    assert not len(finite_task([moves[0], ("a", 0, 1, None, Normal(1, 0))]).model.reward_noise)
    unordered = {"state": [2, 1, 0], "reward": [2, 1, 0.5], "noise": [20, 10, 5], "terminal": [False, True, False]}
    model = build_model("abc", ["go"], action=0, probability=1, successor=3, **unordered)
    assert (model.reward.tolist(), model.reward_noise.tolist()) == ([0.5, 2], [5, 20])


@pytest.mark.parametrize("features", [lambda cell: [1, cell], [[1, 0], [1, 1], [1, 2]]])
def test_features_are_a_function_or_an_array(features):
    task = finite_task(corridor, start=0, actions=["right"], terminal=[2], features=features)
    assert (task.features.dtype, task.features.tolist()) == (float, [[1, 0], [1, 1], [1, 2]])


@pytest.mark.parametrize(
    ("moves", "options", "message"),
    [
        ([("a", "go", 0.9, None, 0)], {}, "state 'a', action 'go': the probabilities sum to 0.9"),
        ([("a", "go", -1, None, 0), ("a", "go", 2, None, 0)], {}, "a probability is -1"),
        ([("a", "go", float("nan"), None, 0)], {}, "a probability is nan"),
        ([("a", "go", 1, None, float("inf"))], {}, "state 'a', action 'go': a reward is inf"),
        ([("a", "go", 1, "A", 0)], {}, "unknown state 'A'"),
        ([("a", "go", "b", 1)], {}, "is not .probability, next_state, reward"),
        ([("a", "go", 1, [0, 1], 0)], {}, "string, number or tuple"),
        ([("a", "go", 1, None, 0)], {"start": "b"}, "'b' is unknown"),
        ([("a", "go", 1, None, 0)], {"start": {"a": 0.5}}, "start probabilities sum to 0.5"),
        ([("a", "go", 1, "b", 0)], {"start": "b", "terminal": ["b"]}, "it is terminal"),
        ([("a", "go", 1, "b", 0)], {"states": ["a", "b"]}, "'b' has no transitions"),
        ([("a", "go", 1, None, 0)], {"states": ["a", "a"]}, "listed twice"),
        ([("a", "go", 1, None, 0)], {"actions": ["stay"]}, "'go' is not among the actions"),
        ([("a", "go", 1, None, 0)], {"gamma": 1.5}, "gamma is 1.5"),
        ([("a", "go", 1, None, 0)], {"max_steps": 0}, "max_steps is 0"),
        ([("a", "go", 1, None, Normal(0, -1))], {}, "state 'a', action 'go': a reward's sd is -1"),
        ([("a", "go", 1, None, Normal(0, float("nan")))], {}, "a reward's sd is nan"),
        ([("a", "go", 1, None, 0)], {"features": [[1], [2]]}, r"shape \(2, 1\)"),
        ([("a", "go", 1, None, 0)], {"features": lambda state: 1}, "a list of numbers for each"),
        ([("a", "go", 1, None, 0)], {"features": [[1, float("inf")]]}, "feature 1 of state 'a' is inf"),
        ([("a", "go", 1, "bb", 0)], {"terminal": ["bb"], "features": lambda state: [1] * len(state)}, "same length"),
        ([], {}, "every state is terminal"),
        (corridor, {"start": 0}, "needs actions="),
    ],
)
def test_bad_rules_are_refused_by_name(moves, options, message):
    with pytest.raises(McexpError, match=message):
        finite_task(moves, **options)


def test_a_rule_whose_states_never_run_out_is_stopped(monkeypatch):
    monkeypatch.setattr(rules, "MAX_FOUND_STATES", 100)
    with pytest.raises(McexpError, match="over 100 states"):
        finite_task(corridor, start=0, actions=["right"])


@pytest.mark.parametrize("name", ["(13, 2, True)", "[13,2,true]", "13 2 1", "13.0; 2; TRUE", "1", 1])
def test_a_label_is_found_however_it_is_typed(name):
    assert find_label([(13, 2, False), (13, 2, True)], name, "state") == 1


def test_a_number_is_a_label_before_it_is_an_index_and_nothing_is_guessed():
    assert find_label([1, 2, 3], "1.0", "action") == 0
    assert find_label(["go", "Go"], "Go", "action") == 1
    for labels, name in ([1, 2, 3], 0), (["go", "Go"], "GO"), (["a", "b"], 2), (["a", "b"], "true"):
        with pytest.raises(McexpError, match="there is no action"):
            find_label(labels, name, "action")
