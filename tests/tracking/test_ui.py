import re
import shutil
import signal
import socket
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest

from mcexp.errors import McexpError
from mcexp.tracking import ui, views
from mcexp.tracking.description import NOTE
from mcexp.tracking.store import open_store
from tests.sweep.servers import mlflow_server
from tests.tracking.helpers import PATIENCE, answers, as_module, command, job, started, wait_until

OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


def test_a_taken_port_gives_way_to_a_free_one(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(ui, "USUAL_PORT", port)
        with ui.listening(None) as listener:
            assert listener.getsockname()[0] == "127.0.0.1"
            assert listener.getsockname()[1] != port
        with pytest.raises(McexpError, match=f"port {port} is taken"):
            ui.listening(port)


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1600, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE * 500)
        yield context.new_page()


def curves(page, place, task, count):
    """The points of each curve in the chart at that place, which must be the task's."""
    chart = page.get_by_test_id("experiment-view-compare-runs-card").nth(place)
    chart.locator(".scatterlayer .trace").nth(count - 1).wait_for(state="attached")
    assert f"1 Task/{task}" in chart.text_content()
    lines = chart.locator(".js-plotly-plot").evaluate("plot => plot.data.map(line => line.y).filter(y => y?.length)")
    return [*map(list, set(map(tuple, lines)))]  # each is there smoothed and unsmoothed


def opened_comparison(page):
    with page.context.expect_page() as opened:
        page.get_by_text("Curves and table").click()
    return opened.value.frame_locator("iframe")


def test_the_link_opens_a_chart_for_each_task_and_survives_reload_and_back(page, empty_database, tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    shutil.copy(empty_database, "old")
    monkeypatch.chdir("old")
    lines = [(f"env={env}", f"schedule={name}") for env in ("cliff", "frozen_lake") for name in ("constant", "power")]
    results = [job(*line, sweep="four") for line in lines]
    job("schedule=greedy", sweep="other")
    store = open_store()
    store.tag_experiment(store.experiment_id("mcexp"), NOTE, "My own words.")
    monkeypatch.chdir(tmp_path)
    moved = (tmp_path / "old").rename(tmp_path / "new place")

    with started("ui", "four", "--port", "0", cwd=moved) as child:
        link = child.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:"), link
        origin = f"http://{urlsplit(link).netloc}"

        def visit_a_run_and_come_back():
            page.get_by_text(re.compile("^cliff power mc_recency")).first.click()
            page.get_by_text("mc_recency on cliff").wait_for()
            assert not page.get_by_text("Evaluation runs").count()
            page.go_back()

        for arrive in (lambda: page.goto(link), page.reload, visit_a_run_and_come_back):
            arrive()
            for place, task in enumerate(("cliff - optimum -13", "frozen_lake - optimum 0.5223")):
                means = [one.by_trial("greedy_return").mean(axis=0) for one in results[2 * place : 2 * place + 2]]
                np.testing.assert_allclose(sorted(curves(page, place, task, 2)), sorted(map(list, means)))
        page.get_by_text("Step counts episodes. Optimum: cliff -13").wait_for()
        page.get_by_text("My own words.").wait_for(state="attached")
        comparison = opened_comparison(page)
        comparison.get_by_text("16 trials of 4 configurations").wait_for()
        assert comparison.locator("img").first.evaluate("image => image.naturalWidth") > 1000

        child.send_signal(signal.SIGINT)
        child.wait(PATIENCE)
        assert child.stdout.read() == "Ctrl-C stops the UI.\n"
    assert child.returncode == 0
    assert not answers(origin)
    assert not (tmp_path / "old").exists()


def test_a_curve_grows_behind_a_real_server(page, tmp_path, monkeypatch, capsys):
    with mlflow_server(tmp_path) as place:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://{place}")
        store, words = open_store(), ("trials=4", "episodes=1e5", "checkpoints=1000", "workers=1")
        job("schedule=glie")
        status, said, complaints = command(capsys, "ui")
        assert (status, complaints) == (0, "")

        def logged():
            running = [run.run_id for run in store.runs() if run.status == "RUNNING"]
            return len(store.client.get_metric_history(running[0], "regret/mean")) if running else 0

        drawn = [[0] * 3]  # as long as the finished run's
        with started(*words, **as_module("haltingly")) as child:
            for arrive in (lambda: page.goto(said.split()[-1]), page.reload):
                wait_until(lambda: logged() > len(drawn[-1]), child)
                arrive()
                drawn.append(max(curves(page, 0, "frozen_lake", 2), key=len))
        assert 3 < len(drawn[1]) < len(drawn[2]) < 1000
        final = job(*words, "tracking=none").by_trial("greedy_return").mean(axis=0)
        np.testing.assert_allclose(drawn[1], final[: len(drawn[1])])
        opened_comparison(page).get_by_text("4 trials of 1 configuration").wait_for()


def test_the_comparison_follows_the_runs_and_puts_the_best_of_many_first(store, monkeypatch):
    monkeypatch.setattr(views, "DRAWN_AT_FIRST", 1)
    older, drawn = job("algorithm=mc_prediction"), []
    comparison = views.Comparison(store, None)
    for fresh in ([], ["seed=1"], ["seed=1"]):
        job("algorithm=mc_prediction", *fresh)
        comparison.publish(lambda selector: drawn.append(selector) or (b"page", "Key."))
    assert drawn == ["mcexp"] * 2
    (line,) = store.experiment_tags(store.experiment_id("mcexp"))[NOTE].splitlines()
    assert "for 2 finished runs" in line
    store.tag_experiment(store.experiment_id("mcexp"), NOTE, f"{line}Mine.")
    views.Comparison(store, None).publish(lambda _: (b"page", "Key."))
    assert store.experiment_tags(store.experiment_id("mcexp"))[NOTE] == f"{line}\n\nMine."
    query = parse_qs(comparison.path.partition("?")[2])
    assert query["orderByAsc"] == ["true"]
    assert query["orderByKey"] == ["metrics.`1 Task/frozen_lake uniform - value_rmse by episodes`"]
    assert job("algorithm=mc_prediction").run_id == older.run_id
