"""Redirected output is in cp1252 on Windows, and a terminal may know only ASCII."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

from mcexp.cli import main
from mcexp.tracking.reading import select
from tests.cli.commands import SMALL, process

NAME = "é状"  # cp1252 has the first, in a byte that is not UTF-8, and lacks the second


@pytest.fixture(params=["cp1252", "ascii"])
def printed(request, monkeypatch):
    def run(*words, terminal=False):
        stream = io.TextIOWrapper(written := io.BytesIO(), request.param)
        stream.isatty = lambda: terminal
        with monkeypatch.context() as patch:
            patch.setattr("sys.stdout", stream)
            assert main(words) == 0
        return written.getvalue().decode(request.param if terminal else "utf-8")

    return run


def test_policies_are_printed_with_their_arrows(printed):
    assert "←" in printed("solve")
    assert "\\u2190" in printed("solve", terminal=True)
    assert NAME in printed(*SMALL, f"tracking.experiment='{NAME}'") + printed("runs")
    assert "←" in printed("show", select([NAME])[0].run_id)


def test_what_programs_read_comes_back_whole(printed):
    assert yaml.safe_load(printed("--cfg", "job", f"tracking.experiment='{NAME}'"))["tracking"]["experiment"] == NAME
    Path("log.csv").write_text(f"episode,state,reward\n0,{NAME},1\n", encoding="utf-8")
    estimate = ["estimate", "log.csv", "--no-track", "--format"]
    assert pd.read_csv(io.StringIO(printed(*estimate, "csv")))["state"].tolist() == [NAME]
    assert json.loads(printed(*estimate, "json"))[0]["state"] == NAME


def test_a_real_process_prints_a_study_with_greek_labels():
    ran = process("--cfg", "job", "experiment=constant_alpha", env={"PYTHONIOENCODING": "cp1252"})
    assert (ran.status, ran.err) == (0, "")
    assert "α = 0.1" in ran.out
