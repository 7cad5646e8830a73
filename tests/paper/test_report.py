import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mcexp import McexpError
from mcexp.cli.report import write
from mcexp.paper.latex import latex
from mcexp.paper.options import CurveOptions, report_options
from mcexp.paper.report import report_files
from mcexp.paper.tables import TOLERANCE, standings_table
from mcexp.stats.arms import Run
from mcexp.stats.standings import standings
from mcexp.stats.viewing import viewed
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
    return viewed(Run(result) for result in results)


@pytest.fixture(scope="module")
def files():
    results = [
        made_up(NOISE[n] + n / 4, settings={"algorithm.name": name, "env.name": "../lake_1 & 2"})
        for n, name in enumerate(AWKWARD)
    ]
    return report_files(study_with(*results), report_options({"title": "<i>Mine</i>"}))


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def compiled(table, options=""):
    """The log of pdflatex on a plain article that holds the table."""
    Path("table.tex").write_text(table, encoding="ascii")
    Path("paper.tex").write_text(
        f"\\documentclass[{options}]" + r"{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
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
    assert all(words in " ".join(text.split()) for words in ("50% R&D #1", "mean of 50 trials", "95% confidence"))


def test_a_long_table_is_split_over_pages():
    study = study_with(*(made_up(NOISE[n] / 10 - n / 1000, settings={"schedule.value": n}) for n in range(100)))
    log = compiled(latex([standings_table(study, standings(study)["greedy_return"], [TOLERANCE])]))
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
        page.set_viewport_size({"width": 390, "height": 800})
        ends = page.evaluate("[...document.querySelectorAll('td')].map(cell => cell.getBoundingClientRect().right)")
        assert max(*ends, page.evaluate("document.documentElement.scrollWidth")) <= 390
        assert page.locator("nav a").all_text_contents() == page.locator("h2").all_text_contents()
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_names_stay_text_in_csv_and_markdown(files):
    frame = pd.read_csv(io.BytesIO(files["results.csv"]))
    assert frame["label"][2] == "'" + AWKWARD[2]
    assert frame["mean"].tolist() == pytest.approx(NOISE[:4].mean(axis=1) + np.arange(4) / 4)
    rows = [line.replace(r"\|", "") for line in files["table.md"].decode().splitlines() if line.startswith("|")]
    assert len({row.count("|") for row in rows}) == 1
    assert b"<script" not in files["table.md"]


def test_a_tuned_comparison_fits_a_column_and_says_what_was_run():
    results = [
        made_up(NOISE[n] + alpha, settings={"algorithm.name": name, "step_size.value": alpha, "schedule.p": p})
        for n, (name, p, alpha) in enumerate([("td", 2, 0.1), ("td", 2, 0.5), ("mc", None, 0.1), ("mc", None, 0.3)])
    ]
    names = {"td": r"TD($\lambda$) 5% $", "step_size.value": r"$\alpha_{0}$", "lake": "The lake"}
    folder = write(results, best_per="algorithm", rename=names, summary="mean", size=3.25).parent
    table, said = (folder / "table.tex").read_text(), (folder / "methods.txt").read_text(encoding="utf-8")
    assert r"\begin{table}" in table
    assert r"\label{tab:greedy_return}" in table
    texts = [table, (folder / "methods.tex").read_text(), (folder / "captions.tex").read_text()]
    assert "Overfull" not in compiled(table, "twocolumn")
    compiled("\n".join(texts), "twocolumn")
    for words in (
        "gamma = 0.99",
        "schedule.p = 2",
        "α_{0} in {0.1, 0.5}",
        "50 independent trials",
        "the best of 2",
        "Holm",
    ):
        assert words in said
    runs = (folder / "report.html").read_text(encoding="utf-8").partition(">Runs</h2>")[2]
    assert "<th>schedule.p</th>" in runs


@pytest.mark.parametrize("name", [r"$\input{secrets}$", r"$\text{\input secrets}$", r"$\text{^^5cinput}$", "$x^$"])
def test_mathematics_can_make_latex_do_nothing_else(name):
    with pytest.raises(McexpError, match="is not mathematics"):
        write(made_up(), rename={"mc": name})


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
        {"size": [3, 2, 1]},
        {"lines": -1},
        {"y_limits": [1, 0]},
        {"metric": 3},
        {"metric": {"regret": {"title": "a"}}},
    ],
)
def test_bad_options_are_refused(given):
    with pytest.raises(McexpError, match="report"):
        report_options(given)
