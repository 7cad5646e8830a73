"""The logs here hold the same two episodes: `0+1 -> 1+2 -> terminate`, and `0+5 -> 1`, which is cut."""

import json
import random

import pandas as pd
import pytest

import mcexp
from mcexp import McexpError

BOOTSTRAPPED = {"0": (3 + 5 + 2) / 2, "1": 2}
AS_FINISHED = {"0": (3 + 5) / 2, "1": 2}
MINARI = [
    {
        "id": 0,
        "observations": [0, 1, 2],
        "actions": [1, 1],
        "rewards": [1, 2],
        "terminations": [False, True],
        "truncations": [False, True],
    },
    {"id": 1, "observations": [0, 1], "actions": [0], "rewards": [5], "terminations": [False], "truncations": [True]},
]


def json_lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    "text",
    [
        "Episode,Step,State,Action,Reward,Next State,Done\n1,1,0,up,1,1,no\n1,2,1,up,2,2,YES\n2,1,0,up,5,1,",
        "eps_id,t,obs,new_obs,actions,rewards,terminateds,truncateds,action_prob\n"
        "9e1f,0,0,1,1,1,False,False,0.5\n9e1f,1,1,2,1,2,True,False,0.5\n07aa,0,0,1,0,5,False,True,0.5",
        "state,action,reward,done,terminal,pscore,next_state\n0,1,1,0,0,.5,1\n1,1,2,1,0,.5,2\n0,0,5,1,1,.5,1",
        "episode,state,reward,next_state,done\n1,0,1,1.0,0\n1,1,2,,1\n2,0,5,1.0,0",
        "episode,state,action,reward,done\n1,0,up,1,0\n1,1,up,2,0\n1,2,,,1\n2,0,up,5,0\n2,1,,,0",
        json_lines(MINARI),
        pd.DataFrame(MINARI).to_csv(),
    ],
)
def test_logs_that_give_the_last_state(values, text):
    assert {str(state): value for state, value in values(text).items()} == BOOTSTRAPPED


def test_minari_in_parquet_and_in_a_frame():
    pd.DataFrame(MINARI).to_parquet("log.parquet")
    for source in ("log.parquet", pd.DataFrame(MINARI), pd.read_parquet("log.parquet")):
        assert mcexp.estimate(source)["value"].tolist() == list(BOOTSTRAPPED.values())


@pytest.mark.parametrize(
    "spread",
    [
        lambda seen: [[s, 7] for s in seen],
        lambda seen: [seen, [7] * len(seen)],
        lambda seen: {"x": seen, "y": [7] * len(seen)},
    ],
)
def test_minari_with_states_of_several_parts(values, spread):
    records = [{**record, "observations": spread(record["observations"])} for record in MINARI]
    assert values(json_lines(records)) == {(0, 7): 5, (1, 7): 2}


@pytest.mark.parametrize(
    "text",
    [
        "observations,actions,rewards,terminals,timeouts\n0,1,1,0.0,0.0\n1,1,2,1.0,0.0\n0,0,5,0.0,1.0",
        json.dumps({"observations": [[0], [1], [0]], "rewards": [[1], [2], [5]], "terminals": [0, 1, 0]}),
        json_lines(
            {"observations": [s], "rewards": [r], "terminals": end} for s, r, end in [(0, 1, 0), (1, 2, 1), (0, 5, 0)]
        ),
        "state,action,reward,done,terminal,pscore\n0,1,1,0,0,.5\n1,1,2,1,0,.5\n0,0,5,1,1,.5",
        "obs,rewards,terminals,episode_terminals\n0,1,0,0\n1,2,1,1\n0,5,0,1",
        "state,reward,terminal\n0,1,0\n1,2,1\n0,5,0",
        "episode,state,reward,truncated\n1,0,1,0\n1,1,2,0\n2,0,5,1",
    ],
)
def test_a_cut_episode_is_never_silently_taken_as_finished(values, text):
    with pytest.raises(McexpError, match=r"episode 2 is cut short.*--cut drop.*--cut finished"):
        values(text)
    assert list(values(text, cut="finished").values()) == list(AS_FINISHED.values())
    assert list(values(text, cut="drop").values()) == [3, 2]


def test_stopping_in_a_live_state_with_no_flag_needs_a_choice(values):
    text = "episode,state,reward,next_state\n1,0,1,1\n1,1,2,goal\n2,0,5,1"
    with pytest.raises(McexpError, match="row 4: episode 2 stops in '1'"):
        values(text)
    assert values(text, cut="bootstrap") == BOOTSTRAPPED
    assert values(text, cut="finished") == values(text, terminal=1) == values(text, terminal=1.0) == AS_FINISHED


@pytest.mark.parametrize(
    "text",
    [
        "step,state,reward\n1,0,1\n2,1,2\n1,0,5",
        "episode,step,state,reward\n1,0,0,1\n1,1,1,2\n2,2,0,5",
        "episode,state,reward\nb,0,1\na,0,5\nb,1,2",
        "episode,state,reward\n1,0,1\n1,1,2\n1,terminate,\n2,0,5\n2,terminate,",
    ],
)
def test_ways_to_tell_episodes_apart(values, text):
    assert values(text) == AS_FINISHED


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_rows_does_not_matter(seed):
    rng = random.Random(seed)
    rows = [(e, t, rng.choice("ABC"), rng.random()) for e in range(12) for t in range(rng.randint(1, 6))]
    frame = pd.DataFrame(rows, columns=["episode", "step", "state", "reward"])
    shuffled = frame.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(mcexp.estimate(shuffled, alpha=0.5), mcexp.estimate(frame, alpha=0.5))


def test_columns_named_by_the_user(values):
    text = "Report\ngame,r,c,gain,next_r,next_c,done\n1,0,0,1,0,1,0\n1,0,1,2,1,1,1\n2,0,0,5,0,1,0"
    for state in ("r,c", ["r", "c"]):
        found = values(text, columns={"episode": "Game", "state": state, "reward": "gain"})
        assert found == {("0", "0"): 5, ("0", "1"): 2}


def test_labels_that_look_alike_stay_apart_and_are_pointed_out(estimate):
    frame = estimate("episode,state,reward\n1,Home,1\n2,home,3")
    assert len(frame) == 2
    assert "'Home' and 'home' are two states" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("episode,step,state,reward\n7,0,A,1\n7,1,A,1\n7,3,A,1", "row 4: episode 7 is missing step 2"),
        ("episode,step,state,reward\n7,3,A,1\n8,0,A,1\n7,0,A,1\n7,1,A,1", "row 2: episode 7 is missing step 2"),
        ("episode,step,state,reward\n1,0,A,1\n1,1,A,1\n2,1,A,1", "row 4: episode 2 is missing step 0"),
        ("episode,step,state,reward\n1,0,A,1\n1,0,B,1", "row 3: episode 1 has step 0 twice"),
        ("episode,step,state,reward\n1,0,A,1\n1,0.5,B,1", "row 3: the step '0.5' is no whole number"),
        ("step,state,reward\n0,A,1\n1,A,1\n2,A,1\n1,A,1", "row 5: episode 1 has step 1 twice"),
        ("episode,state,reward,next_state\n1,A,1,B\n1,C,1,end", "row 2: episode 1 moves to 'B', but"),
        ("episode,state,reward,done\n1,A,1,1\n1,B,1,1", "row 2: episode 1 ends here, but has later steps"),
        ("state,reward,done\nA,1,maybe", "row 2: 'maybe' in column 'done' is neither"),
        ("episode,state,action,reward\n1,A,up,1\n1,A,Up.,1", "row 3: action 'Up.' is spelt 'up' elsewhere"),
        ("state,reward\nA,1\nB,2", "no column tells where an episode ends"),
        ("episode,state,obs,reward\n1,A,B,1", "state column is ambiguous.*'state', 'obs'.*--column state="),
        ("episode,state,reward,Reward\n1,A,1,2", "reward column is ambiguous"),
        ("state,reward,done,terminal\nA,1,1,1", "'terminal' is ambiguous"),
        ("episode,state,gain\n1,A,1", "no reward column among 'episode', 'state', 'gain'"),
        ("episode,state,action,reward\n1,A,up,1\n1,A,,1", "row 3: column 'action' has no value"),
        ("episode,state,reward,pscore\n1,A,1,1\n1,A,1,0", r"row 3: the behaviour probability 0.0 is outside \(0, 1]"),
        ("episode,state,reward,pscore\n1,A,1,1.5", r"row 2: the behaviour probability 1.5 is outside"),
        ("episode,state,reward,b,pi\n1,A,1,1,-0.1", r"row 2: the target probability -0.1 is outside \[0, 1]"),
        (json_lines([{**MINARI[0], "observations": "AAE="}]), "row 1: column 'observations' has one entry for several"),
        (json_lines([MINARI[0], {**MINARI[1], "actions": [0, 0]}]), "row 2: column 'actions' has 2 entries for 1"),
        (json_lines([MINARI[0], {**MINARI[1], "rewards": ["x"]}]), "row 2: 'x' in column 'rewards' is not a number"),
    ],
)
def test_mistakes_name_their_row_and_cause(values, text, message):
    with pytest.raises(McexpError, match=message):
        values(text)
