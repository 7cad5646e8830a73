import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from mcexp import McexpError
from mcexp.mdp.layout import Layout, Panel
from mcexp.paper.figures.run_figures import run_figures
from mcexp.paper.figures.track import legs
from mcexp.paper.figures.value_map import tie_texts
from mcexp.paper.figures.value_picture import value_picture
from mcexp.paper.policy_text import draw_policy, policy_text
from mcexp.paper.summary import summary
from mcexp.result import Reference
from mcexp.stats.metrics import metric_interval
from mcexp.text import csv_text, rounded, with_interval
from tests.made_up import card_chart, grid, made_up


def test_the_summary_sets_the_result_beside_both_optima():
    result = made_up([1] * 9 + [0])
    result.notes = ["Most episodes\x1b were capped."]
    lines = summary(result).splitlines()
    assert lines[0] == "mc on lake: 10 trials of 1,000 episodes"
    assert "0.90 [0.55, 1.00]" in lines[1]  # Clopper and Pearson's interval for 9 in 10
    assert [line.split()[:2] for line in lines[2:4]] == [["optimum", "1"], ["policy=optimal", "0.98"]]
    assert lines[-1] == "Note: Most episodes  were capped."


def test_the_summary_claims_no_more_than_it_knows():
    assert "no spread observed" in summary(made_up([0.5]))
    assert "estimate" in summary(made_up(exact=False))
    assert "optimum" not in summary(made_up(exact=False))
    result = made_up()
    result.reference = replace(result.reference, optimal_policy_return=1.0)
    assert "policy=optimal" not in summary(result)


def corridor(ties):
    layout = Layout([Panel([[0, 1, 2, 3, 4]], marks=["S...G"])], ["←", "→"])
    result = made_up([1], states=5, layout=layout, settings={"algorithm.ties": ties})
    result.q[0] = [[0, 1], [1, 0], [1, 1], [0, 0], [0, 0]]
    result.reference = Reference(q=np.array([[1, 1 - 1e-12], [0, 1], [1, 0], [0, 1], [0, 0]]))
    result.visits[0, 3:], result.terminal[4] = 0, True
    return result


def test_departures_are_marked_and_ties_with_the_optimum_are_not():
    _, chart, departures, unseen = policy_text(corridor("random")).splitlines()
    assert chart.split() == ["→", "←*", "←→*", "?", "G"]
    assert "in 2 of 3 visited states" in departures
    assert unseen == "? never visited: 1 state"
    assert policy_text(corridor("first")).splitlines()[1].split() == ["→", "←*", "←", "?", "G"]
    with pytest.raises(McexpError, match="no trial 1"):
        policy_text(corridor("first"), trial=1)


def test_without_a_layout_the_policy_is_a_list():
    chosen = np.array([[True, False], [True, True], [False, False]])
    text = draw_policy(None, ["a", "b", "end"], ["go", "stay"], chosen, np.array([False, False, True]))
    assert [line.split() for line in text.splitlines()] == [["state", "action"], ["a", "go"], ["b", "go,", "stay"]]


def test_prediction_shows_values_beside_the_truth():
    result = made_up([1], states=2, goal="prediction")
    result.v[0], result.reference = [0.25, -3], Reference(v=np.array([0.5, -2]))
    assert [line.split() for line in policy_text(result).splitlines()[2:]] == [["0", "0.25", "0.5"], ["1", "-3", "-2"]]


def track():
    result = made_up(states=6, layout=grid(2, 3, "ab", kind="track"))
    result.states, result.paths = [(*divmod(state, 3), 0, 0) for state in range(6)], [[3, 1, 2]]
    return result


def test_a_route_breaks_at_a_crash_and_ends_on_the_finish():
    layout = Layout([Panel([[-1] * 3] * 2, marks=["..G", "S.#"])], ["a", "b"], "track")
    result = made_up(states=3, layout=layout)
    result.states, result.actions = [(1, 0, 0, 0), (0, 0, 1, 0), (0, 1, 1, 1)], [(0, 0), (-1, 0)]
    result.q[0, 2], result.paths = [0, 1], [[0, 1, 0, 2]]
    (crashed, finished), crashes = legs(result)
    assert crashed.tolist() == [[0, 1], [0, 0]]
    assert crashes.tolist() == [[0, 0]]
    assert finished.round().tolist() == [[0, 1], [1, 0], [2, 0]]


def unvisited():
    result = made_up([np.nan], states=4, actions=4, layout=grid(2, 2), settings={"env.name": r"$\oops$ 湖"})
    result.visits[:] = 0
    return result


def action_values():
    result = made_up(states=40, actions=3)
    result.config["algorithm"]["goal"] = "prediction"
    result.curves["value_rmse"] = 1.0
    return result


KINDS = {
    "grid": lambda: made_up(states=16, actions=4, layout=grid(4, 4)),
    "grid of values": lambda: made_up(states=16, layout=grid(4, 4), goal="prediction"),
    "huge grid": lambda: made_up([1], states=90_000, actions=4, layout=grid(300, 300)),
    "cards": lambda: made_up(states=200, layout=card_chart()),
    "line": lambda: made_up(states=99, actions=4, layout=grid(1, 99, kind="line")),
    "track": track,
    "one state": lambda: made_up(states=1, actions=10),
    "huge, no model": lambda: made_up([1], states=100_000, exact=False),
    "nothing learned": unvisited,
    "action values": action_values,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_run_is_drawn_and_printed_at_a_sane_size(kind):
    result = KINDS[kind]()
    pictures = [Image.open(io.BytesIO(content)) for content in run_figures(result).values()]
    assert len(pictures) == 2
    for picture in pictures:
        assert 200 < min(picture.size) <= max(picture.size) < 1400
        assert np.asarray(picture.convert("L")).std() > 5
    assert 2 < len(policy_text(result).splitlines()) < 130


def test_names_stay_text_in_a_spreadsheet_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=name": ["=1+1", "@a", "-2+3", " +x", "-1.5", 'a,"b"'], "value": -np.arange(6.0)})
    header, *rows = csv.reader(io.StringIO(csv_text(frame)))
    assert header == ["'=name", "value"]
    assert [row[0] for row in rows] == ["'=1+1", "'@a", "'-2+3", "' +x", "-1.5", 'a,"b"']
    assert rows[1][1] == "-1.0"


def test_digits_follow_the_interval():
    assert with_interval(0.518234, 0.512111, 0.524999) == "0.518 [0.512, 0.525]"
    assert with_interval(-1234.56, -1500.1, -1000.9) == "-1,235 [-1,500, -1,001]"
    assert with_interval(2.481e-6, 1.681e-6, 3.594e-6) == "2.5e-06 [1.7e-06, 3.6e-06]"
    assert with_interval(-13.0, -13.0, -13.0) == "-13"


def test_an_interval_leaves_out_what_the_metric_cannot_be():
    result = made_up([0.5, 0.7, 0.9])  # the optimum is 1, and Student's interval is 0.7 ± 0.4968
    assert [end[-1] for end in metric_interval(result, "greedy_return")] == pytest.approx([0.7, 0.2032, 1], abs=1e-4)
    assert [end[-1] for end in metric_interval(result, "regret")] == pytest.approx([0.3, 0, 0.7968], abs=1e-4)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"env.name": "gymnasium", "env.id": "CartPole-v1"}, "CartPole-v1"),
        ({"env.name": "file", "env.path": "models/forest.npz"}, "forest.npz"),
    ],
)
def test_the_summary_calls_an_environment_by_its_own_name(settings, name):
    assert summary(made_up(settings=settings)).startswith(f"mc on {name}:")


def test_only_arrows_are_drawn_over_each_other():
    ties = (["←", "↑"], ["←", "P"], ["S", "H"], ["P"])
    assert [tie_texts(tie) for tie in ties] == [["←", "↑"], ["…"], ["SH"], ["P"]]


def test_labels_too_long_for_an_axis_give_way_to_indices():
    result = made_up(states=21, exact=False)
    result.states = [(0.125, -0.349, state) for state in range(21)]
    ticks = value_picture(result).axes[-1].get_xticklabels()
    assert [tick.get_text() for tick in ticks] == ["0", "5", "10", "15", "20"]


def test_a_width_of_rounding_error_adds_no_digits():
    assert rounded(-9.57608842, 2e-15) == "-9.576"
