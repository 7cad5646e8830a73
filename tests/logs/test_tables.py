import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import mcexp
from mcexp import McexpError
from mcexp.files.formats import parse_sheet

LOG = "episode,step,state,reward\n1,0,X,0.5\n1,1,Y,-2\n1,2,X,4\n2,0,Y,1\n"
VALUES = {"X": 2.5, "Y": 1.5}


def as_dict(frame):
    return dict(zip(frame["state"], frame["value"], strict=True))


@pytest.mark.parametrize(
    "text",
    [
        LOG.replace(",", "\t"),
        LOG.replace(",", ";").replace(".", ","),
        "\ufeffsep=;\n" + LOG.replace(",", ";"),
        "Walks, week 3\nepisodes,2\n\n" + LOG.upper() + ",,,\n\n",
        LOG.replace("\n", "\r"),
        LOG.replace("\n", ",\r\n  \r\n"),
        LOG.replace(",", ", ").replace("X", '"X"'),
        LOG.replace("-", "−").replace("reward", "Reward (points)"),
        LOG.replace("1,1,", "1.0,1.0,").replace("0.5", "5e-1"),
        LOG.replace(",", "|"),
        LOG.replace("reward", "reward,note").replace("-2", '-2,a 5" nail'),
        LOG.replace("reward", '"Reward\n(points)",note').replace("-2", '-2,"two\nlines"'),
        '"A title, never closed\n' + LOG.replace("-2", "-2, , ").replace(",4", ",4,"),
    ],
)
def test_ways_to_save_a_csv(values, text):
    assert values(text) == VALUES


@pytest.mark.parametrize("form", ["frame", "parquet", "jsonl", "json", "xlsx", "csv"])
def test_labels_stay_what_they_are_in_every_format(form):
    labels = ["007", "7", "NA", "(0, 1)", "null", "1.50", "2020-01-01", "True", "a\nb"]
    source = frame = pd.DataFrame({"episode": range(9), "state": labels, "reward": range(9)})
    if form != "frame":
        source = f"log.{form}"
        {
            "parquet": lambda: frame.to_parquet(source),
            "jsonl": lambda: frame.to_json(source, orient="records", lines=True),
            "json": lambda: frame.to_json(source, orient="records", indent=2),
            "xlsx": lambda: frame.to_excel(source, startrow=3, startcol=1),
            "csv": lambda: frame.to_csv(source),
        }[form]()
    assert as_dict(mcexp.estimate(source)) == dict(zip(labels, range(9), strict=True))


def test_a_frame_keeps_its_types_and_may_be_indexed_by_episode():
    frame = pd.DataFrame({"episode": [1, 2], "step": 0, "state": [(13, True), (2, False)], "reward": [1, 2]})
    assert list(as_dict(mcexp.estimate(frame.set_index(["episode", "step"]))).items()) == [
        ((2, False), 2),
        ((13, True), 1),
    ]
    assert as_dict(mcexp.estimate(frame.assign(state=[10, 9]))) == {9: 2, 10: 1}
    assert as_dict(mcexp.estimate(frame.assign(state=pd.Categorical(["b", "c"], ["a", "b", "c"])))) == {"b": 1, "c": 2}


def test_vectors_in_parquet_are_tuples():
    pd.DataFrame({"episode": [1, 1], "obs": [[0, 1], [1, 0]], "reward": [1, 2]}).to_parquet("log.parquet")
    assert as_dict(mcexp.estimate("log.parquet")) == {(0, 1): 3, (1, 0): 2}


def test_short_rows_keep_their_places(values):
    assert values("state,reward,done\nA,1\nB,2,1\nA,4\n\nA,8\nB,16,1") == {"A": (3 + 28) / 2, "B": (2 + 16) / 2}


def test_a_table_with_signs_in_its_cells_is_still_a_table(values):
    assert values("# obs,rewards,terminals\n0.0e+00,1.0e+00,0.0e+00\n1.0e+00,2.0e+00,1.0e+00") == {
        "0.0e+00": 3,
        "1.0e+00": 2,
    }


def test_an_empty_workbook():
    openpyxl.Workbook().save("log.xlsx")
    with pytest.raises(McexpError, match="is empty"):
        mcexp.estimate("log.xlsx")


def test_an_error_in_a_workbook_is_no_empty_cell():
    book = openpyxl.Workbook()
    for row in [[], ["state", "reward", "done"], ["A", 1, False], [], ["B", 2, "#N/A"], ["C", 4, True]]:
        book.active.append(row)
    book.save("log.xlsx")
    with pytest.raises(McexpError, match="row 5: '#N/A' in column 'done'"):
        mcexp.estimate("log.xlsx")


def test_accents_are_one_label_however_they_are_stored(values):
    assert values("episode,state,reward\n1,é,1\n2,e\u0301,3\n3, é ,5") == {"é": 3}


def test_the_sheet_with_the_log_is_found_and_two_need_a_choice():
    book = openpyxl.Workbook()
    book.active.append(["Read me", "first"])
    for title, reward in [("One", 1.5), ("Two", 2)]:
        sheet = book.create_sheet(title)
        for row in [["episode", "state", "reward"], [], [1, "A", reward]]:
            sheet.append(row)
        book.save(f"{title}.xlsx")
    assert as_dict(mcexp.estimate("One.xlsx")) == {"A": 1.5}
    assert as_dict(mcexp.estimate("Two.xlsx", sheet="two")) == {"A": 2}
    with pytest.raises(McexpError, match="sheets 'One', 'Two'"):
        mcexp.estimate("Two.xlsx")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "2"], [1234.5, 2]),
        (["1.234,5", "1.000"], [1234.5, 1000]),
        (["1\u00a0234,5", "1,234"], [1234.5, 1.234]),
        (["0.125", "1.125"], [0.125, 1.125]),
        (["–3", "＋４"], [-3, 4]),
    ],
)
def test_the_column_decides_the_decimal_mark(cells, numbers):
    data = "".join(f"{row}\n" for row in ["a;b", *(f"0;{cell}" for cell in cells)]).encode()
    assert parse_sheet(data, "f.csv", {"a": [], "b": []}).numbers("b").tolist() == numbers


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.sampled_from([",", "\t"]))
def test_numbers_are_read_to_the_last_bit(numbers, separator):
    data = "\n".join([f"a{separator}b", *(f"0{separator} {number!r}" for number in numbers)]).encode()
    assert np.array_equal(parse_sheet(data, "f.csv", {"a": [], "b": []}).numbers("b"), numbers)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"episode,state,reward\n", "no rows below its header"),
        (
            "Title\n\n" + LOG.replace("1,1,", "\n1,1,").replace("-2", "two"),
            "row 6: 'two' in column 'reward' is not a number",
        ),
        (LOG.replace("-2", "NaN"), "row 3: 'NaN' .* is not a number"),
        (LOG.replace("-2", "inf"), "row 3: 'inf' .* is infinite"),
        (LOG.replace("-2", ""), "row 3: column 'reward' has no value"),
        (LOG.replace("1,1,Y", "1,1,"), "row 3: column 'state' has no value"),
        (LOG.replace("0.5", "0,5"), "row 2: 5 cells under a header of 4"),
        (LOG.replace("-2", '"2,5"'), "row 3: '2,5' .* another decimal mark"),
        (LOG.replace(",", ";").replace("0.5", "1.250"), "row 2: '1.250' .* could mean 1.25 or 1250"),
        ('episode,state,reward,note\n1,A,1,"open\n1,B,2,\n', "unclosed quote"),
        (LOG.encode("utf-16"), "not UTF-8"),
        (LOG.replace("X", "é").encode("cp1252"), "not UTF-8"),
        ("episode,state,reward\n1,(0, 1),2", "row 2: 4 cells under a header of 3; put quotes"),
        ('episode,state,reward,note\n1,"A,1,\n1,B,2,\n', "unclosed quote"),
        ('Title\nepisode,state,reward,note\n1,A,1,"a\nb"\n1,B\n1,C,2,\n', "row 4: column 'reward' has no value"),
        ("state,reward,done\nA,1,wahr", "row 2: 'wahr' .* neither true nor false"),
    ],
)
def test_bad_files_get_one_line_with_the_row_and_the_cause(data, message):
    Path("log.csv").write_bytes(data if isinstance(data, bytes) else data.encode())
    with pytest.raises(McexpError, match=message) as caught:
        mcexp.estimate("log.csv")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("log", LOG, "end its name in one of .csv, .tsv, .txt, .xlsx, .parquet, .jsonl, .json, .npz$"),
        ("log.md", LOG, "cannot tell the format of log.md"),
        ("log.txt", "episode,state,reward\n1,A,-1", "row 1: a .txt log holds arrow notation"),
        ("log.txt", "game,cell,gain\n1,A,-1", "holds no episode.*name a table .csv"),
        ("log.parquet", LOG, "damaged"),
        ("log.xlsx", LOG, "no readable xlsx"),
        ("log.jsonl", LOG, "row 1: not valid JSON"),
        ("log.jsonl", json.dumps({"episode": 1, "state": "A", "reward": 1}) + "\n\n{oops}", "row 3: not valid JSON"),
    ],
)
def test_only_the_suffix_tells_the_format(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(McexpError, match=message):
        mcexp.estimate(name)


def test_a_suffix_in_capitals():
    Path("LOG.CSV").write_text(LOG)
    assert as_dict(mcexp.estimate("LOG.CSV")) == VALUES


def test_a_missing_file_or_a_folder():
    for path in ("nowhere.csv", "."):
        with pytest.raises(McexpError, match="cannot read"):
            mcexp.estimate(path)
