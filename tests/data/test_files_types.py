"""The types and values of text columns. Expected values are written by hand."""

import csv
import io
from datetime import date, datetime

import pytest
from loading import ZONED, load, read, save, values

from cutline.data.table import open_table
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

MANY = 300
INF = float("inf")


def column_file(folder, cells, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("n", "x"), *enumerate(cells)])
    return save(folder, text.getvalue())


def typed(folder, cells, delimiter=",", **options):
    engine = load(column_file(folder, cells, delimiter), **options)
    return engine.columns["x"], values(engine, "x", engine.columns["x"])


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1", " 2 ", "+3", "NA", "n/a", "", "None", "-"], "BIGINT", [1, 2, 3] + [None] * 5),
        (["1.234", "2.500", "NaN", "#N/A"], "DOUBLE", [1.234, 2.5, None, None]),
        (["1e-3", ".5", "5.", "-Inf", "2E+2"], "DOUBLE", [0.001, 0.5, 5, -INF, 200]),
        (["7.3%", "100 %", "-0.5%"], "DOUBLE", [0.073, 1, -0.005]),
        (["0,5", "1.234,5", "1\u202f234,25", "-2,5e-1"], "DOUBLE", [0.5, 1234.5, 1234.25, -0.25]),
        (["1,234.5", "1,234", "1'000", "12,34,567"], "DOUBLE", [1234.5, 1234, 1000, 1234567]),
        (["1,234", "1,000,000"], "BIGINT", [1234, 1_000_000]),
        (["$1.50", "-$2", "$-3", "($4.25)", "$ (5)"], "DOUBLE", [1.5, -2, -3, -4.25, -5]),
        (["1,5 EUR", "2EUR"], "DOUBLE", [1.5, 2]),
        (["\u22121.5", "2.5-", "(3)"], "DOUBLE", [-1.5, -2.5, -3]),
        (["9007199254740993", " 1"], "BIGINT", [9007199254740993, 1]),
        (["9223372036854775807", "NA"], "BIGINT", [2**63 - 1, None]),
        (["TRUE", " false", "null"], "BOOLEAN", [True, False, None]),
        (["", "NA"], "DOUBLE", [None, None]),
        (["US", "NA", "", "N/A"], "VARCHAR", ["US", "NA", None, None]),
        (["mild ", "None", "NA", "null", "-"], "VARCHAR", ["mild", "None", None, None, "-"]),
        (["None", "None"], "VARCHAR", ["None", "None"]),
        (["2024-03-01", "2024/3/2", "NaT"], "DATE", [date(2024, 3, 1), date(2024, 3, 2), None]),
        (["01/02/2024", "13/02/2024"], "DATE", [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/24", "1/13/24"], "DATE", [date(2024, 1, 2), date(2024, 1, 13)]),
        (["31.01.24", "01.02.24"], "DATE", [date(2024, 1, 31), date(2024, 2, 1)]),
        (["01/01/2024", "02/02/2024"], "DATE", [date(2024, 1, 1), date(2024, 2, 2)]),
        (
            ["5 Sept 2024", "05-SEP-24", "Thu, September 5th, 2024", "05Sep2024", "2024-Sep-05"],
            "DATE",
            [date(2024, 9, 5)] * 5,
        ),
        (["1st August 2024"], "DATE", [date(2024, 8, 1)]),
        (
            ["1/13/2024 12:05 AM", "1/13/2024 12:05 pm", "1/13/2024 1:05:09 PM", "1/13/2024"],
            "TIMESTAMP",
            [datetime(2024, 1, 13, *clock) for clock in [(0, 5), (12, 5), (13, 5, 9), (0, 0)]],
        ),
        (
            ["2024-03-01T09:00", "2024-03-01 9:00:01.25"],
            "TIMESTAMP",
            [datetime(2024, 3, 1, 9), datetime(2024, 3, 1, 9, 0, 1, 250_000)],
        ),
        (
            ["2024-03-01T09:00:00Z", "2024-03-01T09:00:00-05:00"],
            ZONED,
            [datetime(2024, 3, 1, 9), datetime(2024, 3, 1, 14)],
        ),
        (
            ["2024-03-01 09:00 UTC", "2024-03-01 09:00:00 +0530", "1 Mar 2024 09:00-01"],
            ZONED,
            [datetime(2024, 3, 1, 9), datetime(2024, 3, 1, 3, 30), datetime(2024, 3, 1, 10)],
        ),
    ],
)
def test_spellings(tmp_path, cells, kind, expected):
    assert typed(tmp_path, cells) == (kind, expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7"],
        ["12345678901234567890123", "1"],
        ["9007199254740993", "0.5"],
        ["1", "2", "high"],
        ["0.5", "0,5"],
        ["1", "0x10"],
        ["2024_01", "2024_02"],
        ["1.2.10", "1.3.11"],
        ["yes", "no"],
        ["13/01/2024", "01/13/2024"],
        ["2024-02-28", "2024-02-30"],
        ["2024-03-01 09:00:00", "2024-03-01 09:00:00+02:00"],
    ],
)
def test_what_would_be_damaged_stays_text(tmp_path, cells):
    assert typed(tmp_path, cells) == ("VARCHAR", cells)


@pytest.mark.parametrize(
    ("usual", "late", "kind", "expected"),
    [
        ("1", "0.7", "DOUBLE", 0.7),
        ("1", "NA", "BIGINT", None),
        ("1", "1,000,000", "BIGINT", 1_000_000),
        ("1", "007", "VARCHAR", "007"),
        ("1", "high", "VARCHAR", "high"),
        ("0.5", "nan", "DOUBLE", None),
        ("0.5", "50%", "DOUBLE", 0.5),
        ("1", "1_0", "VARCHAR", "1_0"),
        ("0.5", "9007199254740992", "DOUBLE", 2.0**53),
        ("0,5", "1.000", "DOUBLE", 1000),
        ("", "0.5", "DOUBLE", 0.5),
        ("", "word", "VARCHAR", "word"),
        ("true", "y", "VARCHAR", "y"),
        ("01/02/2024", "13/02/2024", "DATE", date(2024, 2, 13)),
        ("2024-03-01", "2024-03-01 10:30:00", "TIMESTAMP", datetime(2024, 3, 1, 10, 30)),
        ("2024-03-01", "2024-03-01 junk", "VARCHAR", "2024-03-01 junk"),
        ("2024-03-01 01:00:00", "2024-03-01 01:00:00 PM", "TIMESTAMP", datetime(2024, 3, 1, 13)),
    ],
)
def test_types_are_judged_on_every_row(tmp_path, usual, late, kind, expected):
    found, cells = typed(tmp_path, [usual] * MANY + [late])
    assert (found, len(cells), cells[-1]) == (kind, MANY + 1, expected)


def test_many_wrong_guesses(tmp_path):
    rows = read(save(tmp_path, "a,b,c,d,e\n" + "1,1,1,1,x\n" * MANY + "0.1,0.2,0.3,0.4,NA\n"))
    assert [cells[-1] for cells in rows.values()] == [0.1, 0.2, 0.3, 0.4, None]


@pytest.mark.parametrize(
    ("cell", "delimiter", "key", "setting", "expected"),
    [
        ("1,234", ",", "decimal", ".", 1234),
        ("1,234", ";", "decimal", ",", 1.234),
        ("1.234", ";", "decimal", ",", 1234),
        ("1.234", "\t", "decimal", ".", 1.234),
        ("01/02/2024", ",", "date_format", "%d/%m/%Y", date(2024, 2, 1)),
        ("01/02/2024", ",", "date_format", "%m/%d/%Y", date(2024, 1, 2)),
        ("01/02/24", ",", "date_format", "%d/%m/%Y", date(2024, 2, 1)),
        ("24-02-13", ",", "date_format", "%y-%m-%d", date(2024, 2, 13)),
        ("01.02.2024 10:30", ",", "date_format", "%d.%m.%Y", datetime(2024, 2, 1, 10, 30)),
    ],
)
def test_ambiguity_is_an_error_that_a_setting_settles(
    tmp_path, cell, delimiter, key, setting, expected
):
    table = open_table(column_file(tmp_path, [cell], delimiter), FileOptions())
    with pytest.raises(InputError, match=f"'x' holds '{cell}'.*data.{key}"):
        table.load(["x"])
    assert values(table.load(["n"], optional=["x"]), "x") == [cell]
    assert typed(tmp_path, [cell], delimiter, **{key: setting})[1] == [expected]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("x;s\n1.234;0,5\n", 1234), ("x;s\n1.234;0.5\n", 1.234), ('x,s\n"1,234",0.5\n', 1234)],
)
def test_another_column_settles_the_decimal_mark(tmp_path, text, expected):
    assert values(open_table(save(tmp_path, text), FileOptions()).load(["x"]), "x") == [expected]


def test_a_quoted_list_does_not_turn_fractions_into_thousands(tmp_path):
    with pytest.raises(InputError, match=r"data\.decimal"):
        load(save(tmp_path, 'x,tags\n1.234,"1,2"\n'))


def test_mixed_currencies(tmp_path):
    with pytest.raises(InputError, match="mixes the currencies"):
        typed(tmp_path, ["$5", "€5"])


def test_an_unusual_date_format_leaves_other_columns_alone(tmp_path):
    rows = read(save(tmp_path, "t,n,d\n20240301,111,2024-03-02\n"), date_format="%Y%m%d")
    assert rows == {"t": [date(2024, 3, 1)], "n": [111], "d": [date(2024, 3, 2)]}


def test_a_bad_date_format(tmp_path):
    with pytest.raises(InputError, match=r"data\.date_format"):
        typed(tmp_path, ["01/02/2024"], date_format="%Q")


def test_doubles_survive_to_the_last_bit(tmp_path):
    numbers = [0.1 + 0.2, 5e-324, 1.7976931348623157e308, 1 / 3, -123456.78901234567]
    assert typed(tmp_path, map(repr, numbers))[1] == numbers
    assert typed(tmp_path, [f" {n!r}".replace(".", ",") for n in numbers], ";")[1] == numbers


def test_a_wide_file(tmp_path):
    header = ",".join(f"x{n}" for n in range(150))
    ones = "1," * 147
    lines = [header, *[ones + "1,$2,2024-03-01T09:00:00Z"] * MANY, ones + "0.5,$3,"]
    engine = load(save(tmp_path, "\n".join(lines)))
    assert values(engine, "(x0, x147, x148)") == [(1, 1, 2)] * MANY + [(1, 0.5, 3)]
    assert values(engine, "x149", engine.columns["x149"])[-2:] == [datetime(2024, 3, 1, 9), None]
