"""The `Engine` for rows on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from pyspark.sql import functions

from cutline import progress
from cutline.data.connection import explained
from cutline.data.engine import Arrays, LocalEngine
from cutline.errors import InputError
from cutline.parallel import Merge
from cutline.spark.jobs import run, spark_errors
from cutline.spark.pieces import Layout, Pieces

T = TypeVar("T")
_Rows = list[tuple[Any, ...]]

MAX_PARTIAL_ROWS = 5_000_000


class SparkEngine:
    """Each pass is one Spark query, in which every task runs a `LocalEngine` over its pieces."""

    distributed = True

    def __init__(self, pieces: Pieces) -> None:
        self.pieces = pieces
        self.columns = pieces.types
        self._answers: dict[str, _Rows] = {}  # the rows never change, and a pass is dear

    def partial(self, sql: str) -> _Rows:
        if sql not in self._answers:
            self._answers[sql] = self._run(partial(_fetch, sql), _joined)
        return list(self._answers[sql])

    def reduce(self, sql: str, work: Callable[[Arrays], T], merge: Merge[T]) -> T:
        return self._run(partial(_work_on, sql, work), merge)

    def repeated(self, value: str, table: str) -> str | None:
        texts = partial(
            query, self.pieces.layout, f"SELECT ({value})::VARCHAR AS value FROM {table}"
        )
        counted = self.pieces.buffers.mapInArrow(texts, "value string").groupBy("value").count()
        with spark_errors(f"Spark cannot read {self.pieces.layout.name}"):
            [(first,)] = counted.where("count > 1").agg(functions.min("value")).collect()
        progress.advance(self.pieces.rows)
        return None if first is None else str(first)

    def _run(self, work: Callable[[LocalEngine], Iterable[T]], merge: Merge[T]) -> T:
        found = run(self.pieces, work, merge)
        progress.advance(self.pieces.rows)
        return found


def query(layout: Layout, sql: str, stored: Iterable[Any]) -> Iterator[Any]:
    """A task that gives the result of row-wise SQL as Arrow batches."""
    for engine in layout.engines(stored):
        with explained(f"Cannot read {layout.name}"):
            found = engine.database.connection.sql(sql).to_arrow_table()
        yield from found.to_batches()


def _fetch(sql: str, engine: LocalEngine) -> list[_Rows]:
    return [engine.partial(sql)]


def _work_on(sql: str, work: Callable[[Arrays], T], engine: LocalEngine) -> Iterator[T]:
    return map(work, engine.batches(sql))


def _joined(parts: list[_Rows]) -> _Rows:
    if sum(map(len, parts)) > MAX_PARTIAL_ROWS:
        raise InputError(
            f"Counting the values of a label or slice gave over {MAX_PARTIAL_ROWS:,} counts from "
            "all partitions together, the limit on Spark. Give it fewer distinct values."
        )
    return list(chain.from_iterable(parts))
