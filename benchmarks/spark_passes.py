"""Passes and bytes that reach the driver, for each command on local Spark.

Usage: python -m benchmarks.spark_passes [ROWS]

The driver's budget for refining thresholds is lowered in step with the rows, so that the search
streams as it would on 10 billion. Storing the rows and looking for repeated ids are not counted.
"""

import os
import pickle
import resource
import sys
import tempfile
import time

from pyspark.sql import SparkSession

import cutline
from cutline.spark import engine
from cutline.study import fitting

RULES = {f"r{n}": f"s{n}" for n in range(8)}
PLANS = {
    "random split": {"data": {"label": "y", "id": "id"}},
    "time split, first come, a slice": {
        "data": {"label": "y", "id": "id", "time": "at"},
        "capacity": {"alerts": 40, "per": "day", "mode": "first_come"},
        "report": {"slices": ["country"]},
    },
}


def rows_of(spark, count):
    labelled = spark.range(0, count, 1, 4).selectExpr("id", "int(rand(99) < 0.02) AS y")
    return labelled.selectExpr(
        "*",
        f"timestamp_seconds(1704067200 + id * 31536000 div {count}) AS at",
        "string(id % 20) AS country",
        *(f"randn({n}) + y * {1 + n / 8} AS s{n}" for n in range(8)),
    )


def main(count):
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    frame = rows_of(builder.config("spark.ui.showConsoleProgress", "false").getOrCreate(), count)
    fitting._DRIVER_VALUES = fitting._DRIVER_VALUES * count // 10**10
    sizes, run = [], engine.run

    def counted(*arguments):
        result = run(*arguments)
        sizes.append(len(pickle.dumps(result)))
        return result

    def measure(name, call, *arguments, **options):
        sizes.clear()
        start = time.perf_counter()
        result = call(*arguments, **options)
        seconds = time.perf_counter() - start
        print(f"  {name}: {len(sizes)} passes, largest {max(sizes) / 1e6:.2f} MB, {seconds:.0f} s")
        return result

    engine.run = counted
    for name, sections in PLANS.items():
        print(name)
        plan = cutline.Plan(rules=RULES, goal={"maximize": "f1"}, **sections)
        with tempfile.TemporaryDirectory() as ledger:
            selection = measure("select", cutline.select, plan, data=frame, ledger=ledger)
            measure("open_test", selection.open_test)
            measure("apply", selection.decision.apply, frame)
    print(f"driver's Python: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4_000_000)
