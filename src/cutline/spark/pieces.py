"""A frame's rows, kept on the cluster as Arrow buffers that every pass reads unchanged."""

import threading
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from itertools import accumulate
from operator import attrgetter, xor
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import TaskContext

from cutline.data.engine import SOURCE, LocalEngine
from cutline.errors import InputError
from cutline.spark.reader import Reader, grouped

# Spark holds a stored buffer whole, while DuckDB and NumPy run best on many rows at once.
STORED_BYTES = 8_000_000
PIECE_BYTES = 128_000_000
_STORED = "partition long, rows long, digest long, types array<string>, body binary"
_STORED_IN_ARROW = pa.schema(
    dict.fromkeys(["partition", "rows", "digest"], pa.int64())
    | {"types": pa.list_(pa.string()), "body": pa.binary()}
)
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)


class Partition(NamedTuple):
    """`place` counts only the partitions that have rows."""

    place: int
    first_row: int
    digest: int


@dataclass(frozen=True)
class Layout:
    """What a task must know to read its share of the stored rows."""

    columns: Sequence[str]
    name: str
    timezone: str
    partitions: dict[int, Partition]

    @property
    def partition(self) -> Partition | None:
        """That of the running task, unless it had no rows."""
        return self.partitions.get(_partition_id())

    def engines(self, stored: Iterable[Any]) -> Iterator[LocalEngine]:
        """An engine for each piece of the running task's partition, in order."""
        _, first_row, unmatched = self.partition or (0, 0, 0)
        reader = Reader(self.columns, self.name, self.timezone)
        buffers = (row for batch in stored for row in batch.to_pylist())
        tables = ((row["digest"], pa.ipc.open_stream(row["body"]).read_all()) for row in buffers)
        for piece in grouped(tables, lambda each: each[1].nbytes, PIECE_BYTES):
            digests, parts = zip(*piece, strict=True)
            table = pa.concat_tables(parts)
            yield reader.open(table, first_row)
            first_row += len(table)
            unmatched = reduce(xor, digests, unmatched)
        if unmatched:
            raise self.changed()

    def changed(self) -> InputError:
        return InputError(
            f"Spark had to compute {self.name} again, and it gave other rows or another order. "
            "Write the frame to a table, or checkpoint it, and use that."
        )


class Pieces:
    """Rows that are computed once, counted, and released when this object goes.

    Parameters
    ----------
    frame
        Any Spark frame.
    batches
        Turns the Arrow batches of one of its partitions into those to keep.
    columns
        The names by which SQL will know their columns.

    Attributes
    ----------
    buffers
        The frame on which tasks run. `layout.engines` reads its batches.
    """

    def __init__(
        self,
        frame: Any,
        batches: Callable[[Iterable[Any]], Iterable[Any]],
        columns: Sequence[str],
        name: str,
        timezone: str,
    ) -> None:
        # Spark shares its cache between equal plans, though their files may have changed.
        store = partial(_store, batches, columns, name, uuid.uuid4())
        stored = frame.mapInArrow(store, _STORED).persist()
        weakref.finalize(self, _release, stored).atexit = False
        self.buffers = stored.select("digest", "body").dropna()
        census = sorted(stored.where("rows IS NOT NULL").drop("body").collect())
        *starts, self.rows = accumulate((each.rows for each in census), initial=0)
        self.types = dict(zip(columns, census[0].types, strict=True)) if census else {}
        partitions = {
            each.partition: Partition(place, starts[place], each.digest)
            for place, each in enumerate(census)
        }
        self.layout = Layout(columns, name, timezone, partitions)


def _store(
    batches: Callable[[Iterable[Any]], Iterable[Any]],
    columns: Sequence[str],
    name: str,
    _unique: object,
    given: Iterable[Any],
) -> Iterator[Any]:
    """A row for each buffer, and then one with the partition's totals."""
    reader, rows, whole = Reader(columns, name, "UTC"), 0, 0
    for group in grouped(filter(len, batches(given)), attrgetter("nbytes"), STORED_BYTES):
        table = pa.Table.from_batches(group).combine_chunks()
        engine = reader.open(table, rows)
        [(digest,)] = engine.partial(
            f"SELECT (bit_xor(hash(*COLUMNS(*))) >> 1)::BIGINT FROM {SOURCE}"
        )
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, table.schema, options=_COMPRESSED) as stream:
            stream.write_table(table)
        yield _row(digest=digest, body=sink.getvalue().to_pybytes())
        rows, whole = rows + len(table), whole ^ digest
    if rows:
        types = list(engine.columns.values())
        yield _row(partition=_partition_id(), rows=rows, digest=whole, types=types)


def _row(**values: Any) -> Any:
    return pa.RecordBatch.from_pylist([values], _STORED_IN_ARROW)


def _partition_id() -> int:
    return int(TaskContext.get().partitionId())


def _release(stored: Any) -> None:
    def unpersist() -> None:
        with suppress(Exception):  # the session has stopped, and its cache went with it
            stored.unpersist()

    # The collector may have interrupted another call to the JVM on this thread.
    threading.Thread(target=unpersist, daemon=True).start()
