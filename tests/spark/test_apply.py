import numpy as np
import pyarrow as pa
import pytest
from spark_session import local_spark, spark_frame

from cutline.api import Decision
from cutline.errors import InputError
from cutline.plan.sections import Capacity

pytestmark = pytest.mark.spark

MARKS = ["cutline_score", "cutline_alert"]
TYPES = {"a.b": "DOUBLE", "at": "TIMESTAMP WITH TIME ZONE", "id": "VARCHAR"}


def rows(count=400):
    random = np.random.default_rng(3)
    hours = np.datetime64("2024-03-07", "us") + random.integers(0, 144, count) * 3_600_000_000
    score = random.integers(0, 10, count) / 10
    score[::17] = np.nan
    return pa.table(
        {
            "id": [f"r{n}" for n in random.permutation(count)],
            "at": pa.array(hours, pa.timestamp("us", "UTC")),
            "a.b": pa.array(score, mask=np.arange(count) % 23 == 0),
        }
    )


def decision(**more):
    return Decision(score="a.b", threshold=0.5, columns=TYPES, timezone="America/Chicago", **more)


@pytest.mark.parametrize(
    ("mode", "more"),
    [
        ("every", {"direction": "lower"}),
        ("first_come", {"id": "id", "missing_score": "alert"}),
        ("top", {}),
    ],
)
def test_alerts_are_those_of_one_machine(mode, more):
    rule = decision(capacity=Capacity(alerts=9, per="day", mode=mode), time='"at"', **more)
    expected = rule.apply(rows())
    # Only a derived frame is kept, and its tasks are not the partitions that were counted.
    found = rule.apply(spark_frame(rows(), 4)).coalesce(1).toArrow()
    assert found.column_names == expected.column_names
    assert found.select(["id", *MARKS]).to_pydict() == expected.select(["id", *MARKS]).to_pydict()
    assert 0 < sum(found["cutline_alert"].to_pylist()) <= (400 if mode == "every" else 9 * 7)


def test_the_users_columns_come_back_as_they_were():
    from pyspark.ml.linalg import Vectors

    vectors = [(Vectors.dense(0.3, 0.7), 1), (Vectors.sparse(2, {0: 1.0}), 2)]
    frame = local_spark().createDataFrame(vectors, ["p", "n"]).selectExpr(
        "*", "1.10 AS ` x.y `", "map('k', n) m", "timestamp'2024-03-10 02:30:00' t", "null z",
        "parse_json('[1]') v", "named_struct('a', array(n)) s", "0.1f f",
    )  # fmt: skip
    found = Decision(score="p[2]", threshold=0.5, columns={"p": "DOUBLE[]"}).apply(frame)
    assert found.schema.fields[:-2] == frame.schema.fields
    assert repr(found.drop(*MARKS).collect()) == repr(frame.collect())
    assert [tuple(row) for row in found.select(MARKS).collect()] == [(0.7, True), (0.0, False)]


def test_an_empty_frame_gains_the_columns():
    found = decision().apply(spark_frame(rows()).limit(0))
    assert found.dtypes[-2:] == [("cutline_score", "double"), ("cutline_alert", "boolean")]
    assert found.count() == 0


def test_a_bad_cell_is_an_error_before_any_action():
    with pytest.raises(InputError, match=r"Column 'a\.b' holds 'high'"):
        decision().apply(spark_frame({"a.b": ["0.7", "0.1", "high"]}))
