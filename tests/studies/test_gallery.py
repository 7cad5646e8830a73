import re
from pathlib import Path

import pandas as pd
from PIL import Image

from scripts import gallery

ROOT = Path(__file__).parents[2]
STUDIES = {file.stem for file in ROOT.glob("conf/experiment/*.yaml")}
PAGE = (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")


def test_the_gallery_gives_the_command_of_every_study():
    assert set(re.findall(r"mcexp experiment=([a-z]\w*)", PAGE)) == STUDIES == set(gallery.EXHIBITS)


def test_the_gallery_shows_the_figures_that_its_script_copies():
    copied = {f"{name}.png" for exhibit in gallery.EXHIBITS.values() for name in exhibit.figures}
    assert set(re.findall(r"figures/(\w+\.png)", PAGE)) == copied
    assert all((gallery.FIGURES / name).stat().st_size < 160_000 for name in copied)


def test_the_script_runs_a_study_to_its_figure_and_table(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(gallery, "FIGURES", tmp_path)
    monkeypatch.setattr("sys.argv", ["gallery.py", "figure_5_3", "--keep", "work"])
    gallery.main()

    assert Image.open("figure_5_3.png").width > 1000
    table = capsys.readouterr().out
    assert re.search(r"\| ordinary \| .+ \| -0\.277204 \| .+ \| 0\.00102 \|", table)
    trials = pd.read_csv("work/reports/figure_5_3/trials.csv").groupby("label")
    for metric, exact in ("start_value", -0.2772041918), ("start_squared_error", 10.156213 / 10_000):
        ordinary = trials.get_group("ordinary")[metric]
        assert abs(ordinary.mean() - exact) < 4 * ordinary.sem()
