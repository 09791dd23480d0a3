"""One pass over the stored rows: a result for each piece, merged in a tree."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby
from typing import Any, TypeVar

import pyarrow as pa
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import functions

from cutline.data.engine import LocalEngine
from cutline.errors import CutlineError, InputError
from cutline.parallel import Merge, merged
from cutline.spark.pieces import Layout, Pieces

T = TypeVar("T")

FAN_IN = 8  # the most results that go into one merge, on an executor or on the driver
_RESULTS = "place long, result binary"


def run(pieces: Pieces, work: Callable[[LocalEngine], Iterable[T]], merge: Merge[T]) -> T:
    """Merge, in the order of the rows, the one or more results that `work` gives for each piece."""
    layout = pieces.layout
    results = pieces.buffers.mapInArrow(partial(_of_partition, layout, work, merge), _RESULTS)
    width = len(layout.partitions)
    # A few results are not worth a shuffle. Of many, the driver gets only the last merge.
    enough = width if width <= FAN_IN else 1
    while width > enough:
        width = -(-width // FAN_IN)
        # A stated number of tasks keeps Spark from giving all the merging to one.
        spread = results.repartition(width, functions.expr(f"place div {FAN_IN}"))
        results = spread.sortWithinPartitions("place").mapInArrow(
            partial(_of_neighbours, FAN_IN, merge), _RESULTS
        )
    with spark_errors(f"Spark cannot read {layout.name}"):
        found = [result for _, result in sorted(results.collect())]
    if found:
        partitions, value = _folded(found, merge)
        if partitions == len(layout.partitions):
            return value
    raise layout.changed()


@contextmanager
def spark_errors(subject: str) -> Iterator[None]:
    """Turn Spark's errors into cutline's. The cause keeps the whole trace."""
    try:
        yield
    except (PySparkException, Py4JJavaError) as error:
        if own := re.search(r"cutline\.errors\.InputError: (.*)", str(error)):
            raise InputError(own[1]) from None
        raise InputError(f"{subject}: {_reason(str(error))}") from error


def _reason(trace: str) -> str:
    if missing := re.search(r"No module named \S+", trace):
        return f"{missing[0]} on an executor. Install cutline there, or ship an environment."
    causes = re.findall(r"(?m)^(?:Caused by: |: )?[\w.$]+(?:Error|Exception): (.+)", trace)
    return str(causes[-1] if causes else trace.strip().split("\n")[0])[:500]


def _of_partition(
    layout: Layout,
    work: Callable[[LocalEngine], Iterable[T]],
    merge: Merge[T],
    stored: Iterable[Any],
) -> Iterator[Any]:
    def result() -> tuple[int, T]:
        return 1, merged(chain.from_iterable(map(work, layout.engines(stored))), merge)

    if partition := layout.partition:
        yield _sent(partition.place, result)


def _of_neighbours(fan_in: int, merge: Merge[T], results: Iterable[Any]) -> Iterator[Any]:
    rows = (row for batch in results for row in batch.to_pylist())
    for parent, group in groupby(rows, lambda row: row["place"] // fan_in):
        yield _sent(parent, partial(_folded, (row["result"] for row in group), merge))


def _folded(results: Iterable[bytes], merge: Merge[T]) -> tuple[int, T]:
    """The number of partitions that some results cover, and their merge. It holds two at a time."""
    partitions, held = 0, list[T]()
    for result in map(pickle.loads, results):
        if isinstance(result, CutlineError):
            raise result
        partitions += result[0]
        held = [merge([*held, result[1]])]
    return partitions, held[0]


def _sent(place: int, result: Callable[[], object]) -> Any:
    """An error in the user's data travels as a result, so that Spark does not retry or wrap it."""
    try:
        value = result()
    except CutlineError as error:
        value = error
    return pa.record_batch({"place": [place], "result": [pickle.dumps(value)]})
