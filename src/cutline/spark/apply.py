"""A decision on a Spark frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import functions, types

from cutline.data.engine import Arrays
from cutline.data.files.frames import NAME
from cutline.decision import Decision
from cutline.deploy.apply.bound import (
    ALERT,
    SCORE,
    Bound,
    Marker,
    needed,
    refuse_marked,
    row_by_row,
)
from cutline.metrics import Ints
from cutline.plan.sections import FileOptions
from cutline.spark.jobs import spark_errors
from cutline.spark.pieces import STORED_BYTES, Layout
from cutline.spark.reader import Reader, grouped, placed
from cutline.spark.table import SparkTable, column_names, readable

_PLACE = "place"
_OFFSET_BITS = 33  # of monotonically_increasing_id, which has the partition above them
_MARKS = [
    types.StructField(SCORE, types.DoubleType()),
    types.StructField(ALERT, types.BooleanType()),
]


def apply_to_spark(decision: Decision, frame: Any, *, files: FileOptions) -> Any:
    """A Spark frame of the same rows, with `cutline_score` and `cutline_alert` after its columns.

    The rows are checked at once, so a bad cell is an error here and not in a later action.

    Parameters
    ----------
    decision
        The rule. Its queue, if it has one, counts only the rows of this frame.
    frame
        A Spark frame. Under a queue it is checkpointed, as the rows kept are known by their places.
    files
        How text columns spell numbers and dates.
    """
    decision, names = row_by_row(decision), column_names(frame, NAME)
    refuse_marked(names, NAME)
    read = needed(decision, names, NAME) or names[:1]
    own = placed(len(names))
    rows = frame.toDF(*own).withColumn(_PLACE, functions.monotonically_increasing_id())
    with spark_errors(f"Spark cannot read {NAME}"):
        # Spark keeps a checkpoint for as long as any frame is made from it.
        rows = rows.localCheckpoint() if decision.capacity else rows
        if rows.isEmpty():
            return frame.withColumns({m.name: functions.lit(None).cast(m.dataType) for m in _MARKS})
    engine = SparkTable(rows.select(own).toDF(*names), decision.timezone).load(read)
    bound = Bound(decision, engine, files)
    engine.reduce(bound.sql, _nothing, _nothing)

    layout, kept = engine.pieces.layout, rows.schema.fields[: len(own)]
    inputs = [
        readable(kept[names.index(name)]).alias(f"in{n}") for n, name in enumerate(layout.columns)
    ]
    task = _Marking(layout, bound.sql, bound.marker, own, bool(decision.capacity))
    marked = rows.select("*", *inputs).mapInArrow(task.run, types.StructType([*kept, *_MARKS]))
    return marked.toDF(*frame.columns, SCORE, ALERT)


def _nothing(_: Arrays | list[None]) -> None:
    return None


@dataclass(frozen=True)
class _Marking:
    """A task over the user's `own` columns, each row's place, and the rule's inputs."""

    layout: Layout
    sql: str
    marker: Marker
    own: Sequence[str]
    queued: bool

    def run(self, batches: Iterable[Any]) -> Iterator[Any]:
        reader = Reader(self.layout.columns, self.layout.name, self.layout.timezone)
        for group in grouped(filter(len, batches), attrgetter("nbytes"), STORED_BYTES):
            table = pa.Table.from_batches(group)
            engine = reader.open(table.drop_columns([*self.own, _PLACE]))
            positions = self._positions(table[_PLACE].to_numpy())
            marks = [
                self.marker(arrays | {"position": positions[arrays["position"]]})
                for arrays in engine.batches(self.sql)
            ]
            score, alert = map(np.concatenate, zip(*marks, strict=True))
            marked = table.select(self.own).append_column(
                SCORE, pa.array(score, mask=np.isnan(score))
            )
            yield from marked.append_column(ALERT, pa.array(alert)).to_batches()

    def _positions(self, places: Ints) -> Ints:
        """A later coalesce or union changes a task's own partition, so each row brings its own."""
        if not self.queued:
            return places
        partitions, index = np.unique(places >> _OFFSET_BITS, return_inverse=True)
        starts = np.array([self.layout.partitions[each].first_row for each in partitions.tolist()])
        return np.asarray(starts[index] + (places & (2**_OFFSET_BITS - 1)))
