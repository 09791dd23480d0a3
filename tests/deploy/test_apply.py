"""Frames and files through `apply`, against answers worked out by hand."""

import gzip
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cutline.data.table import open_table
from cutline.decision import Decision, ExportedRule
from cutline.deploy.apply import apply_to_file, apply_to_frame
from cutline.deploy.apply.bound import Bound
from cutline.errors import InputError
from cutline.plan.sections import Capacity, FileOptions

NEW = ["cutline_score", "cutline_alert"]
PLAIN = Decision(score="x", threshold=0.5, columns={"x": "DOUBLE"})
DAYS = """id,at,x
4,2024-01-01,0.6
2,2024-01-01,0.7
3,2024-01-01,0.9
1,2024-01-01,0.1
5,2024-01-03,0.5
"""


def capped(mode, alerts=1):
    return Decision(
        score="x",
        threshold=0.5,
        columns={"x": "DOUBLE", "at": "DATE", "id": "BIGINT"},
        capacity=Capacity(alerts=alerts, per="day", mode=mode),
        time="at",
        id="id" if mode in ("first_come", "top") else None,
    )


def exported(decision, **files):
    return ExportedRule(
        rule="r",
        status="final",
        decision=decision,
        files=FileOptions(**files),
        version="0",
        plan_sha256="",
        data_sha256="",
    )


@pytest.fixture
def run(tmp_path):
    def run(text, decision=PLAIN, *, out="out.csv", settings=None, encoding="utf-8", **files):
        (tmp_path / "in.csv").write_text(text, encoding)
        rule = exported(decision, **files)
        run.applied = apply_to_file(rule, tmp_path / "in.csv", tmp_path / out, settings=settings)
        return (tmp_path / out).read_text() if out.endswith("sv") else tmp_path / out

    return run


def alerts(text):
    return [line.endswith("true") for line in text.splitlines()[1:]]


def test_pandas_keeps_its_index_and_is_untouched():
    frame = pd.DataFrame({"x": np.float32([0.5, np.nan, 0.25])}, index=["c", "a", "a"])
    before = frame.copy()
    out = apply_to_frame(PLAIN, frame)
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(out.drop(columns=NEW), before)
    assert out.cutline_alert.tolist() == [True, False, False]
    np.testing.assert_array_equal(out.cutline_score, [0.5, np.nan, 0.25])


@pytest.mark.parametrize("make", [pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch])
def test_frames_come_back_as_their_own_kind(make):
    frame = make({"x": [0.5, None, float("nan"), 0.25]})
    out = apply_to_frame(PLAIN, frame)
    assert type(out) is type(frame)
    out = pl.DataFrame(out.collect() if make is pl.LazyFrame else out)
    assert out["cutline_score"].to_list() == [0.5, None, None, 0.25]
    assert out["cutline_alert"].to_list() == [True, False, False, False]


def test_an_empty_frame_gets_empty_columns():
    assert list(apply_to_frame(PLAIN, pd.DataFrame({"x": []}))) == ["x", *NEW]


def test_lower_scores_keep_their_sign_and_missing_ones_can_alert():
    decision = Decision(
        score="x", direction="lower", threshold=2, missing_score="alert", columns={"x": "BIGINT"}
    )
    out = apply_to_frame(decision, pl.DataFrame({"x": [0, 2, 3, None]}))
    assert out["cutline_score"].to_list() == [0, 2, 3, None]
    assert out["cutline_alert"].to_list() == [True, True, False, True]


def test_a_model_needs_its_scores_and_then_uses_the_queue(run):
    fields = {key: getattr(capped("top"), key) for key in Decision.__struct_fields__}
    decision = Decision(**fields | {"score": "Forest(depth=3)", "model": "abc"})
    frame = pl.DataFrame({"id": [1, 2, 3], "at": [date(2024, 1, 1)] * 3})
    out = apply_to_frame(decision, frame, scores=[0.6, 0.9, 0.1])
    assert out["cutline_alert"].to_list() == [False, True, False]
    with pytest.raises(InputError, match="Python model"):
        apply_to_frame(decision, frame)
    with pytest.raises(InputError, match="Python model"):
        run(DAYS, decision)
    with pytest.raises(InputError, match="one for each of 3 rows"):
        apply_to_frame(decision, frame, scores=[0.6])


def test_the_marker_can_be_sent_to_another_process():
    engine = open_table(pl.DataFrame({"x": [0.4, 0.6]}), FileOptions()).load(["x"])
    bound = Bound(PLAIN, engine, FileOptions())
    [arrays] = engine.batches(bound.sql)
    assert pickle.loads(pickle.dumps(bound.marker))(arrays)[1].tolist() == [False, True]


@pytest.mark.parametrize(
    ("score", "studied", "values", "expected"),
    [
        ("x // 2", "BIGINT", [3.0, None], [1, None]),
        ("x // 2", "BIGINT", ["3", "NA"], [1, None]),
        ("x * 2", "BIGINT", [1.25], [2.5]),
        ("x * 2", "BIGINT", ["1.25"], [2.5]),
        ("x // 2", "DOUBLE", [3], [1.5]),
        ("x", "DOUBLE", ["10", "9.5"], [10, 9.5]),
        ("x", "DOUBLE", [Decimal("0.10")], [0.1]),
        ("x", "BOOLEAN", [0, 1], [0, 1]),
        ("x", "BOOLEAN", ["yes", "False"], [1, 0]),
        ("length(x)", "VARCHAR", [None], [None]),
        ("x - DATE '2024-01-01'", "DATE", [datetime(2024, 1, 3)], [2]),
        ("hour(x)", "TIMESTAMP", ["2024-01-03 07:30"], [7]),
        ("x // 2", "BIGINT", [3.5], "held whole numbers in the study, but here holds 3.5"),
        ("x = '007'", "VARCHAR", [7], "held text in the study"),
        ("x", "DOUBLE", ["high"], "'high', which is not a number"),
        ("x", "BOOLEAN", [2], "held true or false"),
        ("hour(x)", "TIMESTAMP", [datetime(2024, 1, 3, tzinfo=UTC)], "without a zone"),
    ],
)
def test_another_type_gives_the_studied_score_or_an_error(score, studied, values, expected):
    decision = Decision(score=score, threshold=1, columns={"x": studied})
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            apply_to_frame(decision, pa.table({"X": values}))
    else:
        assert apply_to_frame(decision, pa.table({"X": values}))[NEW[0]].to_pylist() == expected


def test_codes_that_look_like_numbers_in_one_file_stay_text(run):
    decision = Decision(score="code = '1.50'", threshold=1, columns={"code": "VARCHAR"})
    assert alerts(run("n,code\n1,1.50\n2,1.5\n3,\n", decision)) == [True, False, False]


def test_cells_and_names_are_kept_to_the_letter(run):
    text = ',Zip ,when,x,note\n0,00501,1 Feb 24,0.50,"a, ""b"""\n1,,2 Feb 24,NA,=1+1 \n'
    assert run(text) == (
        ",Zip ,when,x,note,cutline_score,cutline_alert\n"
        '0,00501,1 Feb 24,0.50,"a, ""b""",0.5,true\n1,,2 Feb 24,NA,=1+1 ,,false\n'
    )


def test_a_spreadsheet_export_stays_in_its_own_dialect(run):
    assert run("Ort;x\nKöln;0,75\nMünchen;0,25\n", encoding="utf-16") == (
        "\ufeffOrt;x;cutline_score;cutline_alert\nKöln;0,75;0,75;true\nMünchen;0,25;0,25;false\n"
    )


def test_tsv_and_gzip(run):
    written = gzip.decompress(run("n,x\n1,0.7\n", out="out.tsv.gz").read_bytes())
    assert written == b"n\tx\tcutline_score\tcutline_alert\n1\t0.7\t0.7\ttrue\n"


def test_text_to_parquet_types_only_plain_numbers(run):
    out = run("zip,n,x,long\n007,1,0.50,12345678901234567890\n12,,1,1\n", out="out.parquet")
    assert pq.read_table(out).to_pydict() == {
        "zip": ["007", "12"],
        "n": [1, None],
        "x": [0.5, 1.0],
        "long": ["12345678901234567890", "1"],
        "cutline_score": [0.5, 1.0],
        "cutline_alert": [True, True],
    }


def test_parquet_types_are_kept(tmp_path):
    table = pa.table(
        {
            "x": pa.array([0.7, None], pa.float32()),
            " Small ": pa.array([1, 2], pa.int8()),
            "big": pa.array([2**64 - 1, 0], pa.uint64()),
            "money": pa.array([Decimal("1.10"), None], pa.decimal128(9, 2)),
            "nanos": pa.array([1, 2], pa.timestamp("ns")),
            "zoned": pa.array([1, 2], pa.timestamp("us", "UTC")),
            "zoned_nanos": pa.array([1, 2], pa.timestamp("ns", "UTC")),
            "nested": [{"a": [1]}, None],
            "bytes": [b"\xff", None],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    apply_to_file(exported(PLAIN), tmp_path / "in.parquet", tmp_path / "out.parquet")
    out = pq.read_table(tmp_path / "out.parquet")
    assert out.drop_columns(NEW).equals(pq.read_table(tmp_path / "in.parquet"))
    assert out["cutline_score"].to_pylist() == [float(np.float32(0.7)), None]


def test_many_rows_in_several_files_keep_their_order(tmp_path):
    x = np.random.default_rng(0).random(1_200_000)
    rows = pa.table({"n": np.arange(len(x)), "x": x})
    pq.write_table(rows[:1_100_000], tmp_path / "a.parquet", row_group_size=50_000)
    pq.write_table(rows[1_100_000:], tmp_path / "b.parquet")
    apply_to_file(exported(PLAIN), tmp_path / "?.parquet", tmp_path / "out.parquet")
    out = pq.read_table(tmp_path / "out.parquet")
    assert out.drop_columns(NEW).equals(rows)
    np.testing.assert_array_equal(out["cutline_alert"], x >= 0.5)


@pytest.mark.parametrize(
    ("mode", "expected", "dropped"),
    [
        ("first_come", [0, 1, 0, 0, 1], 2),
        ("top", [0, 0, 1, 0, 1], 2),
        ("average", [1, 1, 1, 0, 1], 0),
        ("every", [1, 1, 1, 0, 1], 0),
    ],
)
def test_capacity(run, mode, expected, dropped):
    assert alerts(run(DAYS, capped(mode))) == expected
    applied = run.applied
    assert (applied.alerts, applied.dropped, applied.periods) == (sum(expected), dropped, 3)
    assert applied.over_capacity == {"2024-01-01": 3}


@pytest.mark.parametrize("mode", ["first_come", "top", "every"])
@pytest.mark.parametrize(("x", "alert"), [("0.5", True), ("", False), ("NA", False), ("-", False)])
def test_a_single_row(run, mode, x, alert):
    assert alerts(run(f"id,at,x\n1,2024-01-01,{x}\n", capped(mode))) == [alert]
    assert run.applied.missing_scores == (not alert)


def test_a_cap_that_drops_nothing_can_do_without_times(run):
    assert alerts(run("id,x\n1,0.6\n", capped("average"))) == [True]
    assert "could not be held against the cap" in run.applied.notes[0]
    assert alerts(run("id,at,x\n1,,0.6\n", capped("average"))) == [True]
    assert "have no time" in run.applied.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DAYS + "6,,0.8\n", "time = 'at' is missing in 1 flagged"),
        (DAYS + ",2024-01-01,0.8\n", "id = 'id' is missing in 1 flagged"),
        (DAYS + "5,2024-01-01,0.8\n", "'5' more than once"),
        (DAYS + "6,2024-01-01,high\n", "'high', which is not a number"),
        (DAYS.replace("at,", "date,"), "reads the column 'at', which is not in in.csv"),
        (DAYS.replace("id,", "Cutline_Alert,"), "already a column 'Cutline_Alert'"),
    ],
)
def test_bad_rows_leave_the_old_output_alone(run, tmp_path, text, message):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(InputError, match=message):
        run(text, capped("top"))
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


def test_no_input_is_replaced(run, tmp_path):
    run(DAYS)
    (tmp_path / "soft.csv").symlink_to(tmp_path / "in.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "in.csv")
    for out in ("in.csv", "soft.csv", "hard.csv"):
        with pytest.raises(InputError, match="is an input"):
            run(DAYS, out=out)
    assert (tmp_path / "in.csv").read_text() == DAYS
    with pytest.raises(InputError, match="Cannot tell what to write"):
        run(DAYS, out="out.xlsx")


def test_the_studys_layout_is_used_only_where_needed(run):
    assert run("1;0.7\n", columns=("n", "x"), delimiter=";").endswith("\n1;0.7;0.7;true\n")
    assert run("x,n\n0.2,1\n", columns=("n", "x"), delimiter=";").endswith("\n0.2,1,0.2,false\n")


def test_settings_come_before_the_studys(run):
    assert run("n;x\n1;1.250\n", decimal=",").endswith(";1250,0;true\n")
    assert run("n;x\n1;1.250\n", decimal=",", settings={"decimal": "."}).endswith(";1.25;true\n")
    assert alerts(run("0.7,1\n", settings={"columns": ["x", "n"]})) == [True]
    with pytest.raises(InputError, match="Did you mean 'decimal'"):
        run(DAYS, settings={"decimals": ","})
    with pytest.raises(InputError, match="cannot be used"):
        run(DAYS, settings={"decimal": "x"})
