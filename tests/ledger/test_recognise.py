"""The same rows are known again, and other rows are not mistaken for them."""

import shutil

import duckdb
import numpy as np
import polars as pl
import pyarrow.parquet
import pytest

from cutline.errors import NotFreshError
from cutline.ledger import describe, witnesses

NO_ID = {"id": None}
SHUFFLED = np.random.default_rng(5).permutation(600)


def rescored(rows, *names):
    rng = np.random.default_rng(9)
    return rows.with_columns(**{name: rows["y"] + rng.normal(size=len(rows)) for name in names})


EXPORTS = {
    "reordered": lambda rows: rows[SHUFFLED],
    "added": lambda rows: rows.with_columns(note=pl.lit("x")),
    "dropped": lambda rows: rows.drop("b", "city"),
    "all rescored": lambda rows: rescored(rows, "a", "b"),
    "rescored and reordered": lambda rows: rescored(rows, "a")[SHUFFLED],
    "fewer": lambda rows: rows.filter(pl.int_range(600) % 70 > 0),
    "respelled": lambda rows: rows.with_columns(
        pl.col("y") == 1, pl.col("a", "b").cast(pl.Float32), pl.col("day").cast(pl.String)
    ).rename({"b": "B"})[SHUFFLED],
}


@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize("export", EXPORTS)
def test_opened_rows_are_known_in_another_export(table, select, export, with_id):
    rows, data = (table(), {}) if with_id else (table().drop("id"), NO_ID)
    rows.write_csv("rows.csv")
    select(None, data=data | {"path": "rows.csv"}).open_test()
    assert select(EXPORTS[export](rows), "2 * a", data=data, resplit=True).test_status == "spent"


def test_any_kind_of_frame_is_the_same_data(table, select, as_frame):
    rows = table().drop("day")
    first = select(rows).open_test()
    again = select(as_frame(rows.to_dict(as_series=False)))
    assert (again.test_status, again.data_sha256) == ("spent", first.data_sha256)


def test_renumbered_ids_and_a_renamed_label_hide_nothing(table, select):
    rows = table()
    select(rows).open_test()
    words = pl.col("y").replace_strict({0: "ok", 1: "fraud"})
    other = rows[SHUFFLED].with_columns(id=pl.int_range(600), outcome=words).drop("y")
    data = {"label": "outcome", "positive": "fraud"}
    assert select(other, data=data, resplit=True).test_status == "spent"


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize("data", [{}, NO_ID, {"time": "day"}])
def test_other_data_with_the_same_ids_and_dates_is_fresh(table, select, data, levels):
    for seed in range(2):
        result = select(table(seed, levels=levels), data=data).open_test()
        assert (result.status, result.seal.openings, result.seal.seen_by) == ("final", [], 0)


def test_next_month_of_the_same_people_is_fresh_though_little_has_changed(table, select):
    rows, data = table(), {"time": "day"}
    select(rows, data=data).open_test()
    later = rescored(rows, "a").with_columns(day=table(month=1)["day"])
    assert select(later, data=data).open_test().status == "final"


def test_rows_sorted_by_label_do_not_pass_for_the_same_rows(table, select):
    for seed in range(2):
        rows = table(seed).with_columns(y=(pl.col("id") > 300).cast(int))
        assert select(rows).open_test().status == "final"


def test_rows_with_few_values_are_known_in_order_or_as_a_whole(table, select):
    rows = table(levels=10).select("y", "a", "b")
    select(rows, data=NO_ID).open_test()
    for export in (rows.with_columns(a=pl.col("b")).drop("b"), rows[SHUFFLED].drop("b")):
        assert select(export, data=NO_ID, resplit=True).test_status == "spent"


def test_what_cannot_be_checked_is_said(table, select):
    rows = table(levels=5).select("y", "a")
    select(rows, data=NO_ID).open_test()
    result = select(rows[SHUFFLED].head(590), data=NO_ID).open_test()
    assert any("could not be checked" in line for line in result.limitations)


def test_duplicates_across_splits_do_not_refuse_the_same_split(table, select):
    rows = pl.concat([table(rows=300)] * 2).with_columns(id=pl.int_range(600))
    select(rows)
    assert select(rows.drop("city"), "b").open_test().status == "final"


@pytest.mark.parametrize("export", ["reordered", "added", "dropped", "all rescored", "respelled"])
def test_a_clone_knows_the_same_rows_by_digests(table, select, export):
    select(table()).open_test()
    shutil.rmtree(".cutline/local")
    assert select(EXPORTS[export](table()), "2 * a").test_status == "spent"


def test_a_clone_measures_a_new_split_by_making_the_old_one_again(table, select):
    rows = table()
    select(rows, data={"time": "day"})
    shutil.rmtree(".cutline/local")
    with pytest.raises(NotFreshError, match="50%"):
        select(rows[SHUFFLED], data={"time": "day"}, split={"sizes": [0.3, 0.3, 0.4]})
    later = select(rows[SHUFFLED], data={"time": "day"}, split={"sizes": [0.6, 0.3, 0.1]})
    assert later.open_test().status == "final"


def test_a_clone_passes_other_data_and_says_what_it_could_not_check(table, select):
    select(table()).open_test()
    shutil.rmtree(".cutline/local")
    result = select(table(1)).open_test()
    assert result.status == "final" and "another machine" in result.seal.notes[0]


def test_selecting_in_a_clone_restores_the_witnesses(table, select):
    select(table()).open_test()
    shutil.rmtree(".cutline/local")
    select(table())
    assert select(EXPORTS["fewer"](table()), "b").test_status == "spent"


@pytest.mark.parametrize("data", [{}, NO_ID])
def test_a_large_table_is_known_from_a_sample_of_a_few_columns(table, select, monkeypatch, data):
    monkeypatch.setattr(witnesses, "WITNESSES", 200)
    for limit in ("DIGEST_ALL_COLUMNS_UP_TO", "DIGEST_UP_TO", "WITNESS_ALL_COLUMNS_UP_TO"):
        monkeypatch.setattr(describe, limit, 100)
    rows = table(rows=30_000)
    select(rows, data=data)
    export = rescored(rows, "a").reverse()
    selection = select(export, data=data, split={"seed": 1}, resplit=True)
    assert selection.seal.seen_share == pytest.approx(0.8, abs=0.2)
    assert select(table(1, 30_000), data=data).open_test().status == "final"


def percentiles(rng):
    y = rng.random(1000) < 0.3
    return {"y": y, "a": (y + rng.normal(size=1000)).argsort().argsort() / 1000}


def shops_by_week(rng):
    a, place = rng.integers(0, 10, 1000), np.arange(1000)
    return {"shop": place % 20, "week": place // 20, "a": a, "b": 2 * a, "y": a > 6}


def price_list(rng):
    prices = np.random.default_rng(0).lognormal(3, 1, 3000).round(2)
    return {"a": rng.choice(prices, 1000), "y": rng.random(1000) < 0.3}


@pytest.mark.parametrize("columns", [percentiles, shops_by_week, price_list])
def test_values_that_recur_by_design_do_not_make_the_same_rows(select, columns):
    for seed in (1, 2):
        rows = pl.DataFrame(columns(np.random.default_rng(seed)))
        assert select(rows, data=NO_ID).open_test().status == "final"


def test_a_test_of_six_rows_is_known_again(table, select):
    rows, split = table(rows=30), {"by": "order"}
    select(rows, split=split).open_test()
    assert select(rows.drop("city"), "b", split=split).test_status == "spent"
    assert select(table(1, 30), split=split).test_status == "sealed"


def test_columns_of_any_type_can_be_witnesses(table, select):
    table().write_parquet("plain.parquet")
    duckdb.sql("""
        SELECT *, [id] AS list, {'k': a} AS struct, '\\xff'::BLOB AS blob, md5(city)::UUID AS uuid,
            TIME '10:00' AS clock, INTERVAL (id) DAY AS wait, 'infinity'::TIMESTAMP AS never,
            18446744073709551615::UBIGINT AS wide, 1e308 * (id - 300) AS vast,
            repeat('9', 50) AS digits
        FROM 'plain.parquet'
    """).write_parquet("odd.parquet")
    select(None, data={"path": "odd.parquet"}).open_test()
    assert select(pyarrow.parquet.read_table("odd.parquet"), "b").test_status == "spent"
