"""One pass over the stored rows: a result for each piece, merged in a tree."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import pyarrow as pa
from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark.errors import PySparkException
from pyspark.sql import functions

from cutline.data.engine import LocalEngine
from cutline.errors import CutlineError, InputError
from cutline.parallel import Merge, merged
from cutline.spark.pieces import Layout, Pieces

T = TypeVar("T")

FAN_IN = 8  # the most results that a merging task, or the driver, receives
_RESULTS = "place long, partitions long, result binary"


def run(pieces: Pieces, work: Callable[[LocalEngine], Iterable[T]], merge: Merge[T]) -> T:
    """Merge, in the order of the rows, the one or more results that `work` gives for each piece."""
    results = pieces.buffers.mapInArrow(
        partial(_of_partition, pieces.layout, work, merge), _RESULTS
    )
    width = len(pieces.layout.partitions)
    while width > FAN_IN:
        width = -(-width // FAN_IN)
        neighbours = results.withColumn("parent", functions.expr(f"place div {FAN_IN}"))
        # A stated number of tasks keeps Spark from giving all the merging to one.
        spread = neighbours.repartition(width, "parent").groupBy("parent")
        # Spark reads this function's type hints, and fails on a partial.
        results = spread.applyInArrow(lambda group: _of_neighbours(merge, group), _RESULTS)
    with spark_errors(f"Spark cannot read {pieces.layout.name}"):
        found = results.collect()
    if sum(each.partitions for each in found) < len(pieces.layout.partitions):
        raise pieces.layout.changed()
    return _merged(((each.place, each.result) for each in found), merge)


@contextmanager
def spark_errors(subject: str) -> Iterator[None]:
    """Turn Spark's errors into cutline's. The cause keeps the whole trace."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        raise InputError(f"{subject}: {_reason(str(error))}") from error


def _reason(trace: str) -> str:
    if missing := re.search(r"No module named \S+", trace):
        return f"{missing[0]} on an executor. Install cutline[spark] there, or ship an environment."
    if own := re.search(r"cutline\.errors\.InputError: (.*)", trace):
        return own[1]
    causes = re.findall(r"(?m)^(?:Caused by: |: )?[\w.$]+(?:Error|Exception): (.+)", trace)
    return str(causes[-1] if causes else trace.strip().split("\n")[0])[:500]


def _of_partition(
    layout: Layout,
    work: Callable[[LocalEngine], Iterable[T]],
    merge: Merge[T],
    stored: Iterable[Any],
) -> Iterator[Any]:
    def result() -> T:
        return merged(chain.from_iterable(map(work, layout.engines(stored))), merge)

    if partition := layout.partition:
        yield from _sent(partition.place, 1, result).to_batches()


def _of_neighbours(merge: Merge[T], results: Any) -> Any:
    found = zip(results["place"].to_pylist(), results["result"].to_pylist(), strict=True)
    partitions = sum(results["partitions"].to_pylist())
    return _sent(results["parent"][0].as_py(), partitions, partial(_merged, found, merge))


def _merged(found: Iterable[tuple[int, bytes]], merge: Merge[T]) -> T:
    results = [pickle.loads(result) for _, result in sorted(found)]
    for each in results:
        if isinstance(each, CutlineError):
            raise each
    return merge(results)


def _sent(place: int, partitions: int, result: Callable[[], object]) -> Any:
    """An error in the user's data travels as a result, so that Spark does not retry or wrap it."""
    try:
        value = result()
    except CutlineError as error:
        value = error
    return pa.table({"place": [place], "partitions": [partitions], "result": [pickle.dumps(value)]})
