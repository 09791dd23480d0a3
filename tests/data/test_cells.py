"""Text columns converted on demand."""

from datetime import date, datetime

import polars as pl
import pytest
from loading import ZONED, load, values

from cutline.data.cells import as_number, as_time
from cutline.errors import InputError
from cutline.plan.sections import FileOptions


class Pieces:
    """An engine that answers for each row apart, as a cluster may."""

    def __init__(self, cells):
        self._engines = [column([cell]) for cell in cells]

    def partial(self, sql):
        return [row for engine in self._engines for row in engine.partial(sql)]


def column(cells):
    return load(pl.DataFrame({"it's": pl.Series(cells, dtype=pl.String)}))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([" 0,5", "1.234", "NA", None, "7%"], [0.5, 1234, None, None, 0.07]),
        (["007", "8"], [7, 8]),
        (["9007199254740992"], [2**53]),
        ([None], [None]),
    ],
)
def test_numbers(cells, expected):
    for surveyed in (column(cells), Pieces(cells)):
        assert values(column(cells), as_number(surveyed, "it's", FileOptions())) == expected


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (["1/2/2024", "13/2/2024", ""], "DATE", [date(2024, 2, 1), date(2024, 2, 13), None]),
        (["20240301"], "DATE", [date(2024, 3, 1)]),
        (["2024-03-01 09:30:00"], "TIMESTAMP", [datetime(2024, 3, 1, 9, 30)]),
        (["2024-03-01T09:30:00+01:00"], ZONED, [datetime(2024, 3, 1, 8, 30)]),
    ],
)
def test_times(cells, kind, expected):
    for surveyed in (column(cells), Pieces(cells)):
        sql, found = as_time(surveyed, "it's", FileOptions())
        assert (found, values(column(cells), sql, found)) == (kind, expected)


def test_a_stated_format():
    engine = column(["2024|061 09h +0100"])
    sql, kind = as_time(engine, "it's", FileOptions(date_format="%Y|%j %Hh %z"))
    assert values(engine, sql, kind) == [datetime(2024, 3, 1, 8)]


def time_sql(*arguments):
    return as_time(*arguments)[0]


@pytest.mark.parametrize(
    ("convert", "good", "expected", "bad"),
    [
        (as_number, "0.5", 0.5, "high"),
        (as_number, "0.5", 0.5, "0,5"),
        (time_sql, "2024-03-01", date(2024, 3, 1), "2024-02-30"),
        (time_sql, "2024-03-01", date(2024, 3, 1), "soon"),
    ],
)
def test_a_bad_cell_fails_only_when_it_is_reached(convert, good, expected, bad):
    engine = column([good, good, bad])
    sql = convert(engine, "it's", FileOptions())
    assert engine.partial(f"SELECT {sql} FROM cutline_source WHERE cutline_row < 1") == [
        (expected,)
    ]
    with pytest.raises(InputError, match=f"""Column "it's" holds '{bad}'"""):
        values(engine, sql)


@pytest.mark.parametrize(
    ("convert", "cell", "key"),
    [(as_number, "1,234", "decimal"), (as_time, "1/2/24", "date_format")],
)
def test_ambiguity_names_the_setting(convert, cell, key):
    with pytest.raises(InputError, match=f"holds '{cell}'.*data.{key}"):
        convert(column([cell]), "it's", FileOptions())
