import re
import shutil
import signal
import socket
from urllib.parse import urlsplit

import pytest

from mcexp.errors import McexpError
from mcexp.tracking import ui
from tests.tracking.helpers import PATIENCE, answers, job, started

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


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_link_opens_a_sweeps_charts_after_the_folder_has_moved(empty_database, tmp_path, monkeypatch):
    playwright = pytest.importorskip("playwright.sync_api")
    (tmp_path / "old").mkdir()
    shutil.copy(empty_database, "old")
    monkeypatch.chdir("old")
    schedules = ["constant", "glie", "power"]
    runs = [job(f"schedule={name}", sweep="three").run_id for name in schedules]
    job("schedule=greedy", sweep="other")
    monkeypatch.chdir(tmp_path)
    moved = (tmp_path / "old").rename(tmp_path / "new place")

    with started("ui", "three", "--port", "0", cwd=moved) as child, playwright.sync_playwright() as driver:
        link = child.stdout.readline().strip()
        assert link.startswith("http://127.0.0.1:"), link
        origin = f"http://{urlsplit(link).netloc}"
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1600, "height": 1000})
        page.set_default_timeout(PATIENCE * 500)
        page.goto(link)
        for name in schedules:
            page.get_by_text(re.compile(f"^frozen_lake {name} mc_recency")).first.wait_for()
        chart = page.get_by_test_id("experiment-view-compare-runs-card").filter(has_text="greedy_return/mean").first
        chart.locator(".scatterlayer .trace").nth(2).wait_for(state="attached")
        assert sorted(re.findall(r"frozen_lake (\w+) mc_recency", chart.text_content())) == schedules
        page.screenshot(path=tmp_path / "charts.png")
        browser.close()
        assert answers(f"{origin}/get-artifact?run_uuid={runs[0]}&path=learning_curve.png")

        child.send_signal(signal.SIGINT)
        child.wait(PATIENCE)
        assert child.stdout.read() == "Ctrl-C stops the UI.\n"
    assert child.returncode == 0
    assert not answers(origin)
    assert not (tmp_path / "old").exists()
