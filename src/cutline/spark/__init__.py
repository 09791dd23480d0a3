"""Spark only distributes: executors run the same DuckDB and NumPy code as one machine."""

from importlib.util import find_spec
from typing import Any

from cutline.errors import InputError
from cutline.plan.plan import Plan


def read_plan(plan: Plan) -> Any:
    """A plan's files as Spark reads them, to give as `data=`.

    It uses the active Spark session, or starts one.

    Parameters
    ----------
    plan
        Its paths name Parquet, CSV or JSON Lines: a file, a folder, a glob or a URL.
    """
    if not all(map(find_spec, ("pyspark", "pyarrow", "pandas"))):
        raise InputError(
            "Spark is not installed. In a clone of cutline, run: pip install '.[spark]'"
        )
    from cutline.spark.files import read_files

    return read_files(plan)
