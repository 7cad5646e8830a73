import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcexp.errors import McexpError
from mcexp.mdp.layout import Layout, Panel
from mcexp.record.format import read_origin, read_record, write_record
from mcexp.record.identity import Origin
from mcexp.result import Reference, Result
from mcexp.tracking import series
from tests.tracking.helpers import assert_same

RECORD = Path("record")


def by_hand(**changes):
    result = Result(
        config={
            "env": {"name": "file", "path": "../my model.v2.csv", "note": "${oc.env:HOME}", "tiny": 1e-7},
            "algorithm": {"name": "007", "goal": "control", "on": "no", "start": [13, 2, True]},
            "trials": 2,
        },
        states=["007", (1, ("NA", True)), 7],
        actions=[False, 0.5],
        q=np.array([[[0.1, np.nan], [-0.0, 1e-320], [np.inf, 1 / 3]]] * 2),
        v=None,
        visits=np.arange(12).reshape(2, 3, 2),
        curves=pd.DataFrame(
            {
                "trial": [0, 0, 1, 1],
                "episode": [5, 10, 5, 10],
                "steps": [9, 2**40, 8, 17],
                "greedy_return": [0.25, 0.5, 0.75, 0.5],
                "train_return": [np.nan, np.inf, np.nan, 1.0],
            }
        ),
        fingerprints=np.array([[1, 2**64 - 1], [3, 4]], dtype=np.uint64),
        terminal=np.array([False, False, True]),
        reference=Reference(optimal_return=np.float64(0.1) + 0.2, v=np.array([1.0, np.nan, 0.0])),
        layout=Layout([Panel([[0, 1, -1, 2]], "t", ["S.#G"])], ["←", "→"]),
        paths=[[0, np.int64(1)]],
        notes=["Doubt."],
    )
    return replace(result, **changes)


def test_a_record_gives_back_the_result():
    stored = by_hand()
    write_record(stored, RECORD)
    loaded = read_record(RECORD)
    assert_same(loaded, stored)
    assert loaded.q.tobytes() == stored.q.tobytes()
    for name in ("config", "states", "actions", "layout", "notes"):
        assert repr(getattr(loaded, name)) == repr(getattr(stored, name))
    assert (loaded.paths, loaded.reference.optimal_return, loaded.reference.q) == ([[0, 1]], 0.1 + 0.2, None)
    np.testing.assert_array_equal(loaded.reference.v, stored.reference.v)


simple = st.one_of(st.text(), st.integers(), st.booleans(), st.floats(), st.none())
labels = st.recursive(simple, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=5)


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(labels, min_size=3, max_size=3), simple)
def test_labels_and_settings_keep_their_types(states, setting):
    stored = by_hand(states=states)
    stored.config["env"]["setting"] = setting
    with tempfile.TemporaryDirectory() as folder:
        write_record(stored, Path(folder))
        loaded = read_record(Path(folder))
    assert repr((loaded.states, loaded.config)) == repr((states, stored.config))


def test_inputs_and_sources_travel_with_the_record():
    origin = Origin("abc", {"env.path": b"\xff,1"}, {"lab/rule.py": b"x = 1"}, {}, {"python": "3.11"})
    write_record(by_hand(), RECORD, origin)
    assert read_origin(RECORD) == origin
    assert (RECORD / "inputs/env.path.v2.csv").read_bytes() == b"\xff,1"


@pytest.mark.parametrize("name", ["record.json", "config.yaml", "tables.npz", "details.npz", "curves.parquet"])
@pytest.mark.parametrize("kept", [None, 0, 0.5])
def test_damage_is_one_line(name, kept):
    write_record(by_hand(), RECORD)
    content = (RECORD / name).read_bytes()
    (RECORD / name).unlink()
    if kept is not None:
        (RECORD / name).write_bytes(content[: int(len(content) * kept)])
    with pytest.raises(McexpError, match=r"\Athe run's files .* missing or damaged .*force=true\Z"):
        read_record(RECORD)


def edit_index(**changes):
    index = RECORD / "record.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | changes))


def test_a_later_format_asks_for_an_upgrade():
    write_record(by_hand(), RECORD)
    edit_index(format=99)
    with pytest.raises(McexpError, match="upgrade mcexp"):
        read_record(RECORD)


def test_pickles_and_yaml_aliases_are_refused():
    write_record(by_hand(), RECORD)
    np.savez(RECORD / "tables.npz", q=np.array([object()]), visits=np.zeros(1))
    with pytest.raises(McexpError, match="allow_pickle"):
        read_record(RECORD)
    write_record(by_hand(), RECORD)
    (RECORD / "config.yaml").write_text("a: &a [1]\nb: [*a, *a]")
    with pytest.raises(McexpError, match="aliases"):
        read_record(RECORD)


@pytest.mark.parametrize("name", ["../../private.txt", "..\\..\\private.txt", "link.py"])
def test_a_record_reads_nothing_outside_its_folder(name):
    Path("private.txt").write_text("mine")
    write_record(by_hand(), RECORD, Origin(sources={"rule.py": b""}))
    (RECORD / "sources/link.py").symlink_to(Path("private.txt").resolve())
    edit_index(sources=[name])
    with pytest.raises(McexpError, match="leads outside"):
        read_origin(RECORD)


def test_series_hold_plain_finite_numbers():
    points = list(series.points(by_hand()))
    assert [point[:3] for point in points if point.key.endswith("/mean")] == [
        ("greedy_return/mean", 0.5, 5),
        ("greedy_return/mean", 0.5, 10),
    ]
    assert {(type(point.value), type(point.step)) for point in points} == {(float, int)}
