"""The one Spark session that all tests share."""

import os
import sys
import tempfile
from contextlib import contextmanager
from functools import cache


@cache
def local_spark():
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    return (
        SparkSession.builder.master("local[2]")
        .appName("cutline-tests")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", "2")
        .config("spark.sql.warehouse.dir", f"{tempfile.gettempdir()}/cutline-tests-warehouse")
        .getOrCreate()
    )


def spark_frame(columns, partitions=3):
    """A frame of these columns, whatever their names, with the rows in order."""
    import pyarrow as pa

    table = pa.table(columns)
    plain = table.rename_columns([f"c{place}" for place in range(table.num_columns)])
    spark = local_spark()
    with configured(
        {
            "spark.sql.execution.arrow.maxRecordsPerBatch": -(-max(len(table), 1) // partitions),
            "spark.sql.execution.arrow.localRelationThreshold": 0,  # a partition for each batch
            "spark.sql.timestampType": "TIMESTAMP_NTZ",  # for times that have no zone
        }
    ):
        return spark.createDataFrame(plain).toDF(*table.column_names)


@contextmanager
def configured(settings):
    conf = local_spark().conf
    for key, value in settings.items():
        conf.set(key, value)
    try:
        yield
    finally:
        for key in settings:
            conf.unset(key)
