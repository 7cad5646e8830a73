import io
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mcexp import McexpError
from mcexp.paper.figures.curves import curve_pictures
from mcexp.paper.figures.sensitivity import sensitivity_pictures
from mcexp.paper.figures.spread import spread_pictures
from mcexp.paper.figures.style import styled
from mcexp.paper.latex import latex
from mcexp.paper.options import CurveOptions, report_options
from mcexp.paper.report import report_files
from mcexp.paper.tables import standings_table
from mcexp.stats.standings import standings
from mcexp.stats.study import Run, study_of
from tests.made_up import made_up

pytestmark = pytest.mark.filterwarnings("error")

NOISE = np.random.default_rng(0).normal(0, 0.05, size=(100, 50))
AWKWARD = [
    "_a_b 50% R&D #1",
    "[<script>document.title='run'</script>]",
    r"=1+1 $\frac{x}$ \input{nothing} ~^|",
    "ε-café 湖 " + "long_name_" * 30,
]


def study_with(*results):
    return study_of(Run(result) for result in results)


@pytest.fixture(scope="module")
def files():
    results = [
        made_up(NOISE[n] + n / 4, settings={"algorithm.name": name, "env.name": "../lake_1 & 2"})
        for n, name in enumerate(AWKWARD)
    ]
    return report_files(study_with(*results), report_options({"title": "<i>Mine</i>"}))


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def compiled(table):
    """The log of pdflatex on a plain article that holds the table."""
    Path("table.tex").write_text(table, encoding="ascii")
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_every_figure_is_a_column_wide_pdf_and_png_with_a_plain_name(files):
    figures = {Path(name).stem for name in files if name.endswith(".pdf")}
    assert {"curves_greedy_return", "spread_greedy_return"} < figures
    assert sum(name.startswith("values_") for name in figures) == len(AWKWARD)
    for name in figures:
        assert name.isidentifier()
        assert b"/MediaBox [ 0 0 244.8 " in files[f"{name}.pdf"]  # 3.4 inches
        assert b"/Type3" not in files[f"{name}.pdf"]
        assert files[f"{name}.png"].startswith(b"\x89PNG")


def test_the_table_compiles_within_the_margins(files):
    assert "Overfull" not in compiled(files["table.tex"].decode())
    text = subprocess.run([program("pdftotext"), "paper.pdf", "-"], capture_output=True, text=True).stdout
    assert all(words in " ".join(text.split()) for words in ("50% R&D #1", "n = 50 trials", "95% confidence"))


def test_a_long_table_is_split_over_pages():
    study = study_with(*(made_up(NOISE[n] / 10 - n / 1000, settings={"schedule.value": n}) for n in range(100)))
    log = compiled(latex([standings_table(study, standings(study)["greedy_return"], tolerance=False)]))
    assert "too large" not in log
    assert "Overfull" not in log
    assert Path("table.tex").read_text().count("schedule.value=") == 100


def test_the_page_shows_names_as_text_and_needs_no_other_file(files):
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = program("chromium", "chromium-browser", "google-chrome")
    Path("alone.html").write_bytes(files["report.html"])
    address, requests = Path("alone.html").resolve().as_uri(), []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, timeout=120_000).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address, timeout=120_000)
        assert page.title() == page.inner_text("h1") == "<i>Mine</i>"
        assert page.locator("table").first.locator("td:first-child").all_text_contents() == AWKWARD
        assert page.locator("tr:has(b) td:first-child").all_text_contents() == AWKWARD[-1:]
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert widths == [1020] * sum(name.endswith(".png") for name in files)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_names_stay_text_in_csv_and_markdown(files):
    frame = pd.read_csv(io.BytesIO(files["results.csv"]))
    assert frame["label"][2] == "'" + AWKWARD[2]
    assert frame["mean"].tolist() == pytest.approx(NOISE[:4].mean(axis=1) + np.arange(4) / 4)
    rows = [line.replace(r"\|", "") for line in files["table.md"].decode().splitlines() if line.startswith("|")]
    assert len({row.count("|") for row in rows}) == 1
    assert b"<script" not in files["table.md"]


def curves(results, **options):
    with styled():
        (picture,) = curve_pictures(standings(study_with(*results))["greedy_return"], CurveOptions(**options), "column")
    return picture.figure


def test_the_legend_is_whole_and_off_the_data():
    figure = curves([made_up(NOISE[n], settings={"algorithm.name": name}) for n, name in enumerate(AWKWARD)])
    (axes,), (legend,) = figure.axes, figure.legends
    with styled():
        figure.draw_without_rendering()
        box = legend.get_window_extent()
    assert box.y1 < axes.xaxis.label.get_window_extent().y0
    assert 0 <= box.x0 < box.x1 <= figure.bbox.x1
    names = [text.get_text() for text in legend.get_texts()]
    assert [names[0], *names[-2:]] == [AWKWARD[0], "optimum", "policy=optimal"]


def test_curves_by_steps_are_aligned_where_every_trial_has_been():
    result = made_up()  # 1,000 episodes of 5, 6 and 7 steps
    result.curves["greedy_return"] = result.curves["steps"] / 1000
    x, y = curves([result], x="steps").axes[0].lines[0].get_data()
    assert (x[0], x[-1]) == (700, 5000)
    assert y == pytest.approx(x / 1000)


def test_single_trials_are_drawn_on_log_axes_with_the_exact_value():
    (axes,) = curves([made_up([0.1, 0.2, 0.3])], lines=2, log_x=True, log_y=True).axes
    assert [line.get_ydata()[-1] for line in axes.lines] == pytest.approx([0.1, 0.2, 1, 0.98])
    assert axes.get_xscale() == axes.get_yscale() == "log"


def test_every_trial_is_a_dot():
    with styled():
        (picture,) = spread_pictures(standings(study_with(made_up(NOISE[0])))["greedy_return"], "column")
    assert any(np.array_equal(line.get_xdata(), NOISE[0]) for line in picture.figure.axes[0].lines)


def test_swept_numbers_give_curves_and_a_heat_map():
    grid = product([1, 0.01, 0.1], [2, 3])
    study = study_with(*(made_up([a * b] * 2, settings={"schedule.value": a, "step_size.c": b}) for a, b in grid))
    with styled():
        drawn = {
            p.name: p.figure.axes[0] for p in sensitivity_pictures(study, standings(study)["greedy_return"], "page")
        }
    by_value = drawn["sensitivity_greedy_return_schedule.value"]
    assert by_value.get_xscale() == "log"
    assert by_value.lines[0].get_xydata().tolist() == [[0.01, 0.02], [0.1, 0.2], [1, 2]]
    heat = drawn["heat_greedy_return_schedule.value_step_size.c"].images[0].get_array()
    assert np.allclose(heat, np.outer([2, 3], [0.01, 0.1, 1]))


def test_a_mixed_bag_of_runs_is_reported():
    gaps = made_up(settings={"algorithm.name": "gaps"})
    gaps.curves.loc[::3, "greedy_return"] = np.nan
    results = [
        made_up([0.5]),
        gaps,
        made_up([np.nan] * 3, settings={"algorithm.name": "never"}),
        made_up([1, np.inf], settings={"algorithm.name": "overflow"}),
        made_up(exact=False, settings={"env.name": "no_model", "episodes": None, "steps": 1000}),
        made_up(goal="prediction", settings={"algorithm.name": "td0"}),
    ]
    files = report_files(study_with(*results), report_options({"width": "page", "x": "steps"}))
    frame = pd.read_csv(io.BytesIO(files["results.csv"]))
    assert frame["n"].tolist() == [1, 2, 0, 2, 3, 3]
    assert not frame["best"].any()
    assert {f"curves_{metric}.pdf" for metric in ("greedy_return", "rollout_return", "value_rmse")} <= set(files)


def test_a_metric_may_have_its_own_options():
    options = report_options({"log_x": True, "metric": {"start_value": {"lines": 10}, "regret": None}})
    assert options.metrics == {"start_value": CurveOptions(log_x=True, lines=10), "regret": CurveOptions(log_x=True)}


@pytest.mark.parametrize(
    "given",
    [
        {"logx": True},
        {"x": "time"},
        {"lines": -1},
        {"y_limits": [1, 0]},
        {"metric": 3},
        {"metric": {"regret": {"title": "a"}}},
    ],
)
def test_bad_options_are_refused(given):
    with pytest.raises(McexpError, match="report"):
        report_options(given)
