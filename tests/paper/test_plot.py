import io
from itertools import product

import numpy as np
import pytest
from PIL import Image

import mcexp
from mcexp import McexpError
from mcexp.envs.taxi import taxi
from mcexp.paper.figures.style import styled
from mcexp.paper.figures.value_picture import value_picture
from tests.made_up import grid, made_up
from tests.paper.test_report import AWKWARD, NOISE

pytestmark = pytest.mark.filterwarnings("error")
GRID = [
    made_up([a * b] * 2, settings={"schedule.value": a, "step_size.c": b}) for a, b in product([1, 0.01, 0.1], [2, 3])
]


def ticks(axis):
    low, high = sorted(axis.get_view_interval())
    return [tick for tick in axis.get_majorticklocs() if low <= tick <= high]


@pytest.mark.parametrize("size", [3.25, (3.25, 3), (2.2, 3.2), (7, 2.5)])
def test_a_figure_has_the_size_asked_for_and_all_its_text_is_on_it(size):
    results = [made_up(1e3 * NOISE[n] - 12_345, settings={"algorithm.name": name}) for n, name in enumerate(AWKWARD)]
    figure = mcexp.plot(
        results, size=size, rename={"greedy_return": r"$\sum_t \gamma^t R_t$, in $", "episodes": "Games"}
    )
    figure.savefig(picture := io.BytesIO(), format="png")
    assert Image.open(picture).size[: np.size(size)] == tuple(np.ravel(300 * np.array(size)).round())
    with styled():
        (axes,), (legend,), drawn = figure.axes, figure.legends, figure.get_tightbbox()
        assert legend.get_window_extent().y1 < axes.xaxis.label.get_window_extent().y0
    assert (drawn.min >= 0).all()
    assert (drawn.max <= figure.get_size_inches()).all()
    assert min(len(ticks(axes.xaxis)), len(ticks(axes.yaxis))) >= 3
    assert (axes.get_xlabel(), axes.yaxis.label.get_parse_math()) == ("Games", True)
    assert not any(text.get_parse_math() for text in legend.get_texts())
    names = [text.get_text() for text in legend.get_texts()]
    assert [names[0], *names[-2:]] == [AWKWARD[0], "optimum", "policy=optimal"]


def test_a_figure_keeps_its_fonts_wherever_it_is_saved_and_shows_itself():
    figure = mcexp.plot(made_up())
    figure.savefig(saved := io.BytesIO(), format="pdf")
    assert b"/Type3" not in saved.getvalue()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert "ABC bootstrap" in figure.caption


def test_the_first_checkpoint_does_not_flatten_the_rest():
    result = made_up()
    result.curves.loc[::10, "greedy_return"] = -10_000
    figure = mcexp.plot(result)
    assert -1 < figure.axes[0].get_ylim()[0] < 0.22
    assert "off the scale" in figure.caption
    assert mcexp.plot(made_up()).axes[0].get_ylim()[0] < 0.16


@pytest.mark.parametrize("limits", [(0.3, 0.4), (0.03, 0.4), (0.001, 0.4), (1e-9, 1)])
def test_a_logarithmic_axis_has_enough_ticks(limits):
    assert 3 <= len(ticks(mcexp.plot(made_up(), log_y=True, y_limits=limits).axes[0].yaxis)) <= 9


def test_curves_by_steps_are_aligned_where_every_trial_has_been():
    result = made_up()  # 1,000 episodes of 5, 6 and 7 steps
    result.curves["greedy_return"] = result.curves["steps"] / 1000
    x, y = mcexp.plot(result, x="steps").axes[0].lines[0].get_data()
    assert (x[0], x[-1]) == (700, 5000)
    assert y == pytest.approx(x / 1000)


def test_single_trials_are_drawn_on_log_axes_with_the_exact_value():
    (axes,) = mcexp.plot(made_up([0.1, 0.2, 0.3]), lines=2, log_x=True, log_y=True).axes
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([0.1, 0.2, 1, 0.98])
    assert axes.get_xscale() == axes.get_yscale() == "log"


def test_each_metric_has_a_panel():
    assert [axes.get_ylabel() for axes in mcexp.plot(made_up(), metric="regret,greedy_return").axes] == [
        "Regret",
        "Greedy return",
    ]


def test_every_trial_is_a_dot():
    (axes,) = mcexp.plot(made_up(NOISE[0]), kind="spread").axes
    assert any(np.array_equal(line.get_xdata(), NOISE[0]) for line in axes.lines)


def test_swept_numbers_give_curves_and_a_heat_map():
    (axes,) = mcexp.plot(GRID, x="schedule.value").axes
    assert axes.get_xscale() == "log"
    assert axes.lines[0].get_xydata().tolist() == [[0.01, 0.02], [0.1, 0.2], [1, 2]]
    assert np.allclose(mcexp.plot(GRID, kind="heat").axes[0].images[0].get_array(), np.outer([2, 3], [0.01, 0.1, 1]))


def test_one_setting_is_drawn_at_the_best_of_another():
    figure = mcexp.plot(GRID, kind="sensitivity", best_per="schedule.value")
    assert figure.axes[0].lines[0].get_ydata() == pytest.approx([0.03, 0.3, 3])
    assert "at its best step_size.c" in figure.caption


def test_methods_are_drawn_against_a_tasks_size_each_at_its_best():
    jobs = product([4, 8], ["a", "b"], [1, 2])
    results = [
        made_up([c / n] * 2, settings={"env.size": n, "algorithm.name": a, "step_size.c": c}) for n, a, c in jobs
    ]
    (axes,) = mcexp.plot(results, x="env.size", best_per="algorithm").axes
    assert [line.get_xydata().tolist() for line in axes.lines[:2]] == [[[4, 0.5], [8, 0.25]]] * 2


def test_rows_under_comparison_share_their_colours():
    low, high = (made_up(states=4, actions=4, layout=grid(2, 2)) for _ in range(2))
    high.q += 5
    bars = [value_picture(one, beside=[low, high]).axes[-1].get_ylim() for one in (low, high)]
    assert bars[0] == bars[1] == (low.q[0].max(axis=1).min(), high.q[0].max())


def test_taxis_map_has_its_stands_and_walls():
    panel = taxi().layout.panels[0]
    assert panel.marks == ["R...G", ".....", ".....", ".....", "Y..B."]
    assert panel.walls == [[0, 1], [1, 1], [3, 0], [3, 2], [4, 0], [4, 2]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "curve"}, "did you mean curves"),
        ({"kind": "aggregate"}, "no aggregate plot"),
        ({"x": "schedule.valu"}, "did you mean schedule.value"),
        ({"size": (3, 1)}, "size is too small"),
    ],
)
def test_a_slip_is_named(options, message):
    with pytest.raises(McexpError, match=message):
        mcexp.plot(GRID, **options)
