import gc
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import numpy as np
import pyarrow as pa
import pytest
from loading import load, read
from spark_session import configured, local_spark, spark_frame

from cutline.data.engine import ROW, SOURCE
from cutline.errors import InputError

pytestmark = pytest.mark.spark

TIMES = [datetime(2024, 3, 10, 2, 30), None, datetime(1969, 12, 31, 23, 59, 59, 999_999)]
AWKWARD = {
    "a.b": [0.1, float("inf"), None],
    'tick` "quote" [0]': pa.array([0.1, None, -0.0], pa.float32()),
    " c0 ": pa.array([1, None, -128], pa.int8()),
    "é 30-59": ["x", "", None],
    "money": pa.array([Decimal("1.10"), None, Decimal("-99999999.99")], pa.decimal128(10, 2)),
    "flag": [True, None, False],
    "day": [date(2024, 2, 29), None, date(1900, 1, 1)],
    "naive": TIMES,
    "zoned": [time and time.replace(tzinfo=UTC) for time in TIMES],
    "list": [[1.0, 2.0], [], None],
    "nested": [{"x": 1}, {"x": None}, None],
}


def gathered(engine, sql):
    return engine.reduce(f"SELECT {sql} AS v FROM {SOURCE}", lambda a: a["v"], np.concatenate)


def cached_frames():
    return local_spark().sparkContext._jsc.getPersistentRDDs().keySet().toArray()


def test_names_types_and_values_are_those_of_one_machine_whatever_the_sessions_zone():
    frame = spark_frame(AWKWARD)
    with configured({"spark.sql.session.timeZone": "America/Chicago"}):
        engine = load(frame)
        found = engine.partial(f"SELECT COLUMNS(*)::VARCHAR FROM {SOURCE}")
    local = load(pa.table(AWKWARD))
    assert engine.columns == local.columns
    assert found == local.partial(f"SELECT COLUMNS(*)::VARCHAR FROM {SOURCE}")


def test_types_that_only_spark_has_can_be_read():
    from pyspark.ml.linalg import Vectors

    frame = local_spark().createDataFrame([(Vectors.dense(0.25, 0.75),)], ["probability"])
    frame = frame.selectExpr(
        "*", "parse_json('[1]') v", "make_interval(0, 1) i", "null n", "map('k', 2) m"
    )
    found = load(frame).partial(f"SELECT probability[2], v, i, n, m['k'] FROM {SOURCE}")
    assert found == [(0.75, "[1]", "1 months", None, 2)]


def test_nan_is_compared_as_on_one_machine():
    columns = {"x": [float("nan"), 0.2, None, 0.7]}
    sql = f"SELECT {ROW} FROM {SOURCE} WHERE x >= 0.5"
    assert load(spark_frame(columns)).partial(sql) == load(pa.table(columns)).partial(sql)


def test_positions_follow_the_frame_through_empty_partitions_and_a_tree_of_merges(monkeypatch):
    monkeypatch.setattr("cutline.spark.jobs.FAN_IN", 2)
    engine = load(local_spark().range(0, 90, 1, 9).where("id >= 13 AND id NOT BETWEEN 40 AND 59"))
    expected = [*range(13, 40), *range(60, 90)]
    found = engine.partial(f"SELECT {ROW}, id FROM {SOURCE}")
    assert found == list(enumerate(expected))


def test_a_large_partition_is_read_in_pieces_and_merged_where_it_is():
    rows = 1_100_000
    wide = local_spark().range(0, rows, 1, 1).selectExpr("id", "repeat('x', 120) AS padding")
    engine = load(wide)
    pieces = engine.partial(f"SELECT count(*), count_if(id = {ROW}) FROM {SOURCE}")
    assert len(pieces) == 2  # of 145 MB, from 110 of Spark's batches
    assert np.sum(pieces, axis=0).tolist() == [rows, rows]


def test_a_result_without_rows_still_gives_a_batch():
    engine = load(spark_frame({"x": [1.0, 2.0, 3.0]}))
    assert engine.reduce(f"SELECT x FROM {SOURCE} WHERE x > 5", lambda a: len(a["x"]), sum) == 0


def test_a_random_frame_is_computed_once_and_never_silently_again():
    from pyspark.sql.functions import udf

    unseeded = udf(lambda: float(np.random.default_rng().random()), "double", useArrow=False)
    engine = load(local_spark().range(0, 20, 1, 2).select(unseeded().alias("x")))
    assert gathered(engine, "x").tolist() == gathered(engine, "x + 0").tolist()
    local_spark().catalog.clearCache()
    with pytest.raises(InputError, match="gave other rows or another order"):
        gathered(engine, "x")


def test_a_steady_frame_survives_the_loss_of_its_copy():
    engine = load(local_spark().range(0, 20, 1, 2))
    local_spark().catalog.clearCache()
    assert gathered(engine, "id").tolist() == list(range(20))


def test_the_copy_is_released_with_the_engine():
    before = set(cached_frames())
    engine = load(local_spark().range(5))
    [own] = set(cached_frames()) - before
    del engine
    gc.collect()
    for _ in range(600):
        if own not in cached_frames():
            break
        time.sleep(0.1)
    assert own not in cached_frames()


def test_an_error_in_the_data_arrives_as_itself(monkeypatch):
    monkeypatch.setattr("cutline.spark.jobs.FAN_IN", 2)
    columns = {"x": ["1", "2", "oops"]}
    messages = []
    for engine in (load(spark_frame(columns)), load(pa.table(columns))):
        for call in (
            partial(gathered, engine, "x::DOUBLE"),
            partial(engine.repeated, "x::INT", SOURCE),
        ):
            with pytest.raises(InputError, match="oops") as caught:
                call()
            messages.append(str(caught.value))
    assert messages[:2] == messages[2:]


def test_repeats_are_found_across_partitions():
    engine = load(spark_frame({"id": [7, 1, 2, 3, 4, 7]}))
    assert engine.repeated("id", SOURCE) == "7"
    assert engine.repeated("id", f"(FROM {SOURCE} WHERE {ROW} > 0)") is None


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda spark: spark.range(0), "There are no rows in the data frame"),
        (lambda spark: spark.range(1).select(), "There are no columns"),
        (lambda spark: spark.range(1).selectExpr("id", "id AS ID"), "two columns named 'ID'"),
        (lambda spark: spark.readStream.format("rate").load(), "is a stream"),
        (lambda spark: spark.range(1).groupBy("id"), "Give a DataFrame"),
        (lambda spark: spark.range(1).selectExpr("1 / id AS x"), "Spark cannot read.*by zero"),
    ],
)
def test_unusable_frames_are_refused_in_one_line(make, message):
    with pytest.raises(InputError, match=message) as caught:
        read(make(local_spark()))
    assert "\n" not in str(caught.value)
