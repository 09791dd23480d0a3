"""JSON, workbooks, Parquet, globs and frames."""

import gzip
import json
import subprocess
import sys
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from loading import load, read, save, values, workbook

from cutline.data.table import VERBATIM, open_table
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

RECORDS = [{"id": "007", "s": 1.234, "t": "2024-03-01"}, {"s": 2, "id": "8", " late": True}]
LINES = "\n".join(map(json.dumps, RECORDS))


def parquet(path, **columns):
    path.parent.mkdir(exist_ok=True)
    pq.write_table(pa.table(columns), path, row_group_size=2)
    return path


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.jsonl", LINES),
        ("rows.txt", LINES.replace("\n", "\r\n\r\n")),
        ("rows.json", json.dumps(RECORDS, indent=2)),
        ("rows.ndjson.gz", gzip.compress(LINES.encode(), mtime=0)),
        ("rows.JSON", json.dumps(RECORDS).encode("utf-16")),
        ("rows.jsonl", LINES.encode("utf-8-sig")),
    ],
    ids=range(6),
)
def test_json(tmp_path, name, content):
    assert read(save(tmp_path, content, name)) == {
        "id": ["007", "8"],
        "s": [1.234, 2],
        "t": [date(2024, 3, 1), None],
        "late": [None, True],
    }


def test_json_numbers_stay_exact(tmp_path):
    text = '{"a": 1.234, "b": "1.234", "id": 123456789012345678901234567890, "c": NaN}\n' * 2
    rows = read(save(tmp_path, text, "rows.jsonl"), decimal=",")
    assert [cells[0] for cells in rows.values()] == [1.234, 1234, "1234567890" * 3, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LINES[:-5], "cut short"),
        (json.dumps(RECORDS)[:-1], "cut short"),
        ("[]", "no rows"),
        ("[[1, 2]]", "Record 1 .* not an object"),
        ('{"a": 1, "a": 2}', "two columns"),
        ('{"a": 1}\n{"A": 2}', "two columns"),
        (json.dumps({"data": RECORDS}), "single object"),
        ("s,y\n1,2", "not JSON"),
    ],
)
def test_wrong_json(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as error:
        load(save(tmp_path, content, "rows.json"))
    assert str(tmp_path) not in str(error.value)


SHEET = [
    [],
    [None, "Scores"],
    [],
    [None, "id", "s ", "t", "ok", "text"],
    [None, 1, 1.234, datetime(2024, 3, 1, 6), True, "0,5"],
    [],
    [None, 2, "NA", datetime(2024, 3, 2), False, "7"],
]


@pytest.mark.parametrize("decimal", [None, ","])
def test_workbook(tmp_path, decimal):
    path = save(tmp_path, workbook(Empty=[], Notes=[["See the next"]], Rows=SHEET), "rows.xlsx")
    assert read(path, decimal=decimal) == {
        "id": [1, 2],
        "s": [1.234, None],
        "t": [datetime(2024, 3, 1, 6), datetime(2024, 3, 2)],
        "ok": [True, False],
        "text": [0.5, 7],
    }


def test_a_merged_cell_counts_for_each_of_its_rows(tmp_path):
    rows = [[], [None, "Scores"], [None, "s", "y"], [None, 5, 1], [None, 6], [None, 7]]
    path = save(tmp_path, workbook(merged=["B2:C2", "C4:C5"], A=rows), "rows.xlsx")
    assert read(path) == {"s": [5, 6, 7], "y": [1, 1, None]}


def test_several_sheets_need_a_choice(tmp_path):
    path = save(tmp_path, workbook(May=SHEET, June=[["s", "y"], [5, 1]]), "rows.xlsx")
    with pytest.raises(InputError, match=r"'May', 'June'.*data\.sheet"):
        load(path)
    assert read(path, sheet="june") == read(path, sheet=2) == {"s": [5], "y": [1]}
    with pytest.raises(InputError, match="Did you mean 'June'"):
        load(path, sheet="Jun")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (workbook(A=[]), "is empty"),
        (workbook(A=SHEET)[:-40], "damaged"),
        (workbook(A=[*SHEET, [None, "Total", 1.234]]), "Line 8 .* totals"),
    ],
    ids=range(3),
)
def test_wrong_workbooks(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(save(tmp_path, content, "rows.xlsx"))


def test_parquet_keeps_its_types(tmp_path):
    columns = {" s ": pa.array([1.5], "f4"), "n": [{"a": {"b": 1}, "c": [2]}], "id": ["007"]}
    table = open_table(parquet(tmp_path / "y=1" / "a.parquet", **columns), FileOptions())
    assert table.names == ["s", "n", "id"]
    engine = table.load(["s"], verbatim=["id"])
    assert engine.columns == {"s": "FLOAT", VERBATIM + "id": "VARCHAR"}


def test_parquet_columns_named_like_duckdbs_own(tmp_path):
    for name in "ab":
        parquet(tmp_path / f"{name}.parquet", file_row_number=[7], file_index=[9], c0=[3])
    assert read(tmp_path / "*") == {"file_row_number": [7, 7], "file_index": [9, 9], "c0": [3, 3]}


def test_duplicate_parquet_columns(tmp_path):
    with pytest.raises(InputError, match="two columns"):
        load(parquet(tmp_path / "a.parquet", s=[1], S=[2]))


def test_a_parquet_glob_rounds_nothing(tmp_path):
    parquet(tmp_path / "1.parquet", s=[1, 16_777_217, 3], y=["a", "b", "c"])
    parquet(tmp_path / "2.parquet", s=[4], y=["d"])
    parquet(tmp_path / "3.parquet", Y=[None], s=pa.array([0.75], "f4"))
    save(tmp_path, "", "_SUCCESS")
    assert read(tmp_path / "*") == {"s": [1, 16_777_217, 3, 4, 0.75], "y": [*"abcd", None]}
    parquet(tmp_path / "4.parquet", s=[2**53 + 1], y=["e"])
    with pytest.raises(InputError, match="no one type"):
        load(tmp_path / "*")


def test_a_text_glob_matches_columns_by_name(tmp_path):
    save(tmp_path, "Y;s;more\n0;0.7;x\n", "run [1]/b.csv")
    save(tmp_path, "s,y\n1,1\n2,1\n", "run [1]/a.csv")
    table = open_table(tmp_path / "run [1]" / "*.csv", FileOptions())
    assert (table.name, [path.name for path in table.paths]) == ("*.csv", ["a.csv", "b.csv"])
    engine = table.load(["s", "y"], optional=["more"])
    assert values(engine, "(s, y, more)") == [(1, 1, None), (2, 1, None), (0.7, 0, "x")]
    with pytest.raises(InputError, match=r"'a\.csv' lacks the column 'more'"):
        table.load(["more"])


def test_the_very_name_wins_over_a_glob(tmp_path):
    save(tmp_path, "s\n1\n", "weird.csv")
    assert read(save(tmp_path, "s\n2\n", "we[i]rd.csv")) == {"s": [2]}
    assert read(tmp_path / "we[ij]rd.csv") == {"s": [1]}


def test_a_path_through_a_link_or_a_parent(tmp_path):
    (tmp_path / "link.csv").symlink_to(save(tmp_path, "s\n2\n", "a [1]/it's.csv"))
    assert read(tmp_path / "a [1]" / ".." / "link.csv") == {"s": [2]}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("row.csv", "no file 'row.csv'.*Did you mean 'rows.csv'"),
        ("*.json", "No file matches"),
        ("", "is a folder"),
        ("*", "both Parquet"),
        ("x" * 300, "too long|no file"),
    ],
    ids=range(5),
)
def test_wrong_paths(tmp_path, name, message):
    save(tmp_path, "s\n1\n")
    parquet(tmp_path / "a.parquet", s=[1])
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.table,
        pa.record_batch,
        lambda columns: pa.table(columns).to_reader(max_chunksize=2),
        lambda columns: pd.DataFrame(columns).convert_dtypes(dtype_backend="pyarrow"),
    ],
)
def test_frames_can_be_scanned_again(make):
    columns = {"s": [0.5, None, 2.0], "a.b": ["x", None, "a text of over twelve bytes"]}
    table = open_table(make(columns), FileOptions())
    for _ in range(2):
        engine = table.load(table.names)
        assert {name: values(engine, f'"{name}"') for name in table.names} == columns
    assert table.paths == []


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_positions_in_a_large_sliced_frame(make):
    numbers = np.arange(600_000)
    engine = load(make({"n": numbers, "odd": numbers % 2 == 1})[5:])
    right = "n = cutline_row + 5 AND odd = (n % 2 = 1)"
    assert engine.partial(f"SELECT count(*) FROM cutline_source WHERE {right}") == [(599_995,)]


def test_a_named_pandas_index_is_a_column():
    frame = pd.DataFrame({"id": [9, 4], 0: [0.5, 0.7]}).set_index("id")
    assert read(frame) == {"id": [9, 4], "0": [0.5, 0.7]}
    assert read(frame.rename_axis(None)) == {"0": [0.5, 0.7]}


@pytest.mark.parametrize(
    ("column", "last"),
    [
        (pd.Series([1] * 5000 + [0.7], dtype=object), 0.7),
        (pd.Series([1] * 5000 + ["high"], dtype=object), "high"),
        (pd.Series([None] * 5000 + [2**53 + 1], dtype=object), 2**53 + 1),
        (pd.Series([Decimal(1)] * 5000 + [Decimal("0.125")]), 0.125),
        (pd.Series([date(2024, 1, 1)] * 5000 + [datetime(2024, 1, 1, 5)]), datetime(2024, 1, 1, 5)),
        (pd.Series([True, np.nan], dtype=object), None),
        (pd.Series([1, 2], dtype="category"), 2),
        (pd.Series(["a", "b"], dtype="category"), "b"),
        (pd.cut(pd.Series([1]), [0, 2]), "(0, 2]"),
        (pd.Series([0.5], dtype="float16"), 0.5),
        (pd.Series([0, 0.5], dtype="Sparse[float]"), 0.5),
        (pd.Series(pd.period_range("2024-03", periods=1, freq="M")), datetime(2024, 3, 1)),
    ],
)
def test_awkward_pandas_columns(column, last):
    assert read(pd.DataFrame({"x": column}))["x"][-1] == last


@pytest.mark.parametrize(
    ("kind", "cell"),
    [(pl.Categorical, "a"), (pl.Enum(["a"]), "a"), (pl.Float16, 0.5), (pl.Int128, 5), (None, None)],
)
def test_awkward_polars_columns(kind, cell):
    assert read(pl.DataFrame({"x": pl.Series([cell, None], dtype=kind)})) == {"x": [cell, None]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([1, 2], "of type list"),
        (pl.Series([1]), "of type Series"),
        (pd.DataFrame({"s": []}), "no rows"),
        (pl.DataFrame({"s": [1], "S": [2]}), "two columns"),
        (pl.LazyFrame({"s": ["x"]}).cast(pl.Int64), "Cannot read the data frame"),
    ],
    ids=range(5),
)
def test_wrong_frames(source, message):
    with pytest.raises(InputError, match=message):
        load(source)


def test_frames_need_no_pyarrow():
    program = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import pandas, polars
        from cutline.data.table import open_table
        from cutline.plan.sections import FileOptions
        for library in (pandas, polars):
            table = open_table(library.DataFrame({"s": [1, 2], "y": ["a", "b"]}), FileOptions())
            print(table.load(["s", "y"]).partial("FROM cutline_source WHERE s > 1"))
    """
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stdout == "[(2, 'b', 1)]\n" * 2, result.stderr
