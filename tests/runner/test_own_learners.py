"""Learners of the user's own, with shaped tables and companions. Most runs are in plain Python."""

import re
from pathlib import Path

import numpy as np
import pytest

import mcexp
from mcexp import McexpError, learning
from mcexp.files.places import BUILT_IN
from mcexp.parts import learn
from tests.cli.commands import write
from tests.support import assert_mean, final, learned, own, run

SMALL = "trials=2 checkpoints=2 episodes=10 debug=true"
ACTOR_CRITIC = """
def rule(agent, state, action, reward, next_state, theta: Table, v: Annotated[Table, Shape("state")],
         pi: Annotated[Table, Shape("action", kept=False)]):
    error = reward + agent.gamma * v[next_state] - v[state]
    v[state] += 0.1 * error
    rule_policy(agent, state, pi, theta)
    for other in legal_actions(agent, state):
        theta[state, other] += 0.5 * error * ((other == action) - pi[other])

def rule_policy(agent, state, chances, theta):
    softmax_chances(agent, state, theta[state], chances)

def rule_value(state, v):
    return v[state]
"""
NEW_KINDS = (
    "n_step_td n_step_sarsa td_lambda sarsa_lambda retrace double_q dyna_q dyna_q_plus reinforce mcts psrl ucbvi tdc"
)


def control(source, **keys):
    own("algorithm", "rule", source, goal="control", **keys)


@pytest.mark.parametrize("algorithm", [*NEW_KINDS.split(), "gradient_mc", "linear_td"])
def test_a_built_in_uses_nothing_that_a_user_cannot(algorithm):
    config = (BUILT_IN / "algorithm" / f"{algorithm}.yaml").read_text()
    module = re.search(r"mcexp\.learning\.(\w+)", config)[1]
    source = Path(learning.__file__).with_name(f"{module}.py").read_text()
    write(
        "copied.py",
        re.sub(r"from mcexp\.(engine\.\w+|bounds) import", "from mcexp.parts import", source).replace(
            "from mcexp.arrays import Floats", "Floats = object"
        ),
    )
    write("conf/algorithm/copy.yaml", config.replace(f"mcexp.learning.{module}", "copied"))
    line = f"env=gambler env.goal=6 env.max_steps=5 step_size=constant {SMALL}"
    line = line.replace("step_size=constant", "") if module == "model_based" else line
    ours, theirs = run(f"algorithm={algorithm} {line}"), run(f"algorithm=copy {line}")
    assert not re.search(r"from mcexp\.(?!parts)", Path("copied.py").read_text())
    assert [table.tobytes() for table in learned(theirs)] == [table.tobytes() for table in learned(ours)]
    assert theirs.curves[theirs.headline].equals(ours.curves[ours.headline])


def test_an_episode_is_a_named_tuple():
    def by_position(agent, episode):
        states, actions, rewards = episode[:3]
        learn(agent, states[0], actions[0], rewards.sum())

    assert mcexp.run("env=bandit", "tracking=none", algorithm=by_position, episodes=20, trials=1).visits.sum() == 20


def test_an_actor_critic_is_scored_by_its_own_policy_and_values():
    control(ACTOR_CRITIC)
    result, exact = run("algorithm=rule env=two_goals trials=3 episodes=2000"), mcexp.solve("env=two_goals")
    odds = np.exp(result.tables["theta"][:, :-1])
    live = ~result.terminal
    assert result.policy[:, live] == pytest.approx((odds / odds.sum(axis=2, keepdims=True))[:, live])
    assert result.headline == "policy_return"
    assert final(result, "policy_return") == pytest.approx([mcexp.exact_return(exact.task, pi) for pi in result.policy])
    assert final(result, "policy_return").min() > 0.85  # the nearer goal is worth 0.9
    assert (result.v == result.tables["v"][:, :-1]).all()
    assert final(result, "value_rmse") == pytest.approx(np.sqrt(((result.v - exact.v)[:, live] ** 2).mean(axis=1)))
    assert (result.q, set(result.tables)) == (None, {"theta", "v"})
    assert "greedy_return" not in result.metrics


def test_a_learner_acts_by_its_policy_and_may_watch_the_clock():
    control("""
def rule(): pass

def rule_policy(t, chances):
    chances[1] = 0.9 if t < 15 else 0.0
    chances[0] = 1 - chances[1]
""")
    result = run("algorithm=rule env=river_swim trials=40 episodes=20 checkpoints=1 debug=true")
    timed = np.array([[[0.1, 0.9]] * 6] * 15 + [[[1, 0]] * 6] * 5)
    assert result.policy[0] == pytest.approx(timed)
    assert final(result, "policy_return") == pytest.approx(
        mcexp.exact_return(mcexp.solve("env=river_swim").task, timed)
    )
    assert_mean(final(result, "train_return"), final(result, "policy_return")[0])
    assert result.visits.sum() == 40 * 20 * 20


def test_without_a_model_the_rollouts_follow_the_learners_policy():
    control("def rule(): pass\ndef rule_policy(state, chances): chances[1 if state == 0 else 2] = 1")
    lake = "env=gymnasium env.id=FrozenLake-v1 env.table=ignore env.gamma=0.5 +env.kwargs.is_slippery=false"
    assert (run(f"algorithm=rule {lake} +env.kwargs.desc=[SF,FG] {SMALL}").curves.rollout_return == 0.5).all()


def test_tables_have_their_shapes_and_initial_values():
    control(
        """
def rule(agent, state, action, next_state, t, counts: Annotated[Table, Shape("state", "action", "state", whole=True)],
         timed: Annotated[Table, Shape("time", initial=7)], heads: Annotated[Table, Shape("k", 2, initial="first")],
         spare: Scratch):
    counts[state, action, next_state] += 1
    timed[t] += 1
    learn(agent, state, action, 0.0)
""",
        k=3,
        first=[1, 2],
    )
    result = run(f"algorithm=rule env=river_swim algorithm.k=4 {SMALL}")
    assert {name: table.shape for name, table in result.tables.items()} == {
        "counts": (2, 7, 2, 7),
        "timed": (2, 21),
        "heads": (2, 4, 2),
    }
    assert result.tables["timed"][0].tolist() == [17] * 20 + [7]
    assert result.tables["heads"][0].tolist() == [[1, 2]] * 4
    assert (result.tables["counts"].sum(axis=3)[:, :-1] == result.visits).all()
    assert len(set(result.fingerprints.ravel())) == 4  # although q is all zeros


def test_what_a_rule_and_its_companions_are_told():
    own(
        "algorithm",
        "rule",
        """
def rule(t, ratio, terminated, truncated, history, told: Annotated[Table, Shape(7)]):
    assert len(history.states) == t + 1
    told[0] += terminated; told[1] += truncated; told[2] += ratio

def rule_begin(told): told[3] += 1

def rule_end(t, episode, terminated, truncated, told):
    assert len(episode.states) == t
    told[4] += terminated; told[5] += truncated; told[6] += t
""",
        goal="prediction",
        off_policy=True,
    )
    line = "algorithm=rule env=gridworld env.max_steps=6 policy=always policy.action=up behaviour=uniform"
    result = run(f"{line} env.gamma=0.9 episodes=300 checkpoints=1 trials=1 debug=true")
    ended, capped, ratios, begun, *at_the_end = result.tables["told"][0]
    assert 0 < capped == pytest.approx(300 * final(result, "truncated_share")[0])
    assert [ended + capped, begun, *at_the_end] == [300, 300, ended, capped, steps := final(result, "steps")[0]]
    assert ratios % 4 == 0
    assert abs(ratios - steps) < 4 * np.sqrt(3 * steps)
    assert result.headline == "train_return"
    assert "define rule_value" in " ".join(result.notes)


def test_a_simulator_can_read_the_clock():
    own(
        "env",
        "world",
        """
def step(t, episode, steps):
    return 0, 1e4 * t + 100.0 * episode + steps, t == 1

def world():
    return mcexp.Task(mcexp.Simulator(lambda: 0, step), ["here"], ["wait"], 1.0, 5)
""",
    )
    result = run("env=world algorithm=mc_prediction episodes=3 checkpoints=3 trials=1 debug=true")
    assert result.curves.train_return.tolist() == [10_001, 10_205, 10_409]


def test_exploring_starts_follow_their_weights():
    write("starts.csv", "state,action,weight\n0,left,3\n4,right,1\n")
    line = "algorithm=mc_es env=river_swim env.max_steps=1 start_weights=file start_weights.path=starts.csv"
    visits = run(f"{line} episodes=100 checkpoints=1 trials=30 debug=true").visits
    assert (visits[:, 0, 0] + visits[:, 4, 1] == 100).all()
    assert_mean(visits[:, 0, 0], 75)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('def rule(z: Annotated[Table, Shape("sate")]): pass', r"line \d+: rule's table `z` has the axis 'sate'"),
        ("def rule(z: Annotated[Table, Shape(0)]): pass", "rule's table `z` has the axis 0"),
        ("def rule(z: Annotated[Table, Shape()]): pass", "rule's table `z` has no axes"),
        ('def rule(z: Annotated[Table, Shape(2, initial="w")]): pass', "`z` cannot start from w"),
        ("def rule(z: Table): pass\ndef rule_end(z: Annotated[Table, Shape(2)]): pass", "has another Shape"),
        ('def rule(z: Annotated[Table, Shape("time", "time", "time", "time", "time")]): pass', "table `z` of rule"),
        ("def rule(): pass\ndef rule_policy(state): return 0", "rule_policy must take `chances`"),
        ("def rule(): pass\ndef rule_policy(chances): chances[0] = 0.5", "rule_policy gave chances that are no"),
        ("def rule(): pass\ndef rule_policy(chances): chances[0], chances[1] = 2, -1", "rule_policy gave chances"),
        ("def rule(): pass\ndef rule_policy(chances): chances[0] = np.nan", "rule_policy gave chances"),
        ("def rule(): pass\ndef rule_value(state): return 0.0", "or define rule_policy"),
    ],
)
def test_a_slip_is_named_in_one_line(source, message):
    control(source)
    with pytest.raises(McexpError, match=message) as refusal:
        run(f"algorithm=rule {SMALL}")
    assert "\n" not in str(refusal.value)


def test_a_compiled_policy_that_takes_an_illegal_action_is_named():
    control("def rule(): pass\ndef rule_policy(chances): chances[len(chances) - 1] = 1.0")
    with pytest.raises(McexpError, match="rule_policy gave chances that are no probabilities"):
        run("algorithm=rule env=gambler episodes=10")


def test_a_companion_that_cannot_be_compiled_is_named():
    control("def rule(): pass\ndef rule_begin(z: Table):\n    z[0, 0] = len(str({1: [None]}))")
    with pytest.raises(McexpError, match=r"mine.py, line [67]: Numba cannot compile"):
        run("algorithm=rule")
