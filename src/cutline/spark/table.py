"""The `Table` for a Spark frame."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, functions, types

from cutline.data.connection import quote
from cutline.data.engine import SOURCE
from cutline.data.files import frames
from cutline.data.files.columns import Style, settle
from cutline.data.files.names import Wanted, clean_names
from cutline.data.files.reading import TextColumn
from cutline.data.table import wanted_columns
from cutline.errors import InputError
from cutline.spark.engine import SparkEngine, query
from cutline.spark.jobs import spark_errors
from cutline.spark.pieces import Pieces
from cutline.spark.reader import placed

# Arrow or DuckDB has no such types.
_AS_TEXT = (types.CalendarIntervalType, types.YearMonthIntervalType, types.VariantType)


@dataclass(frozen=True)
class Files:
    """A frame that Spark reads from files.

    Attributes
    ----------
    paths
        The files, if they are on this machine.
    style
        How the cells are spelled, if they are text that is yet to be typed.
    """

    frame: Any
    name: str
    paths: Sequence[Path] = ()
    style: Style | None = None


class SparkTable:
    """A `Table` whose rows stay on the cluster."""

    def __init__(self, source: Any, timezone: str) -> None:
        self._files = source if isinstance(source, Files) else Files(source, frames.NAME)
        self._timezone = timezone
        self.name = self._files.name
        self.paths = list(self._files.paths)
        self.names = column_names(self._files.frame, self.name)

    def load(
        self,
        needed: Collection[str],
        *,
        optional: Collection[str] = (),
        verbatim: Collection[str] = (),
    ) -> SparkEngine:
        wanted = wanted_columns(self, needed, optional, verbatim)
        places = [self.names.index(name) for name in wanted.outputs.values()]
        frame, columns = _projected(self._files.frame, places), list(wanted.outputs)
        with spark_errors(f"Spark cannot read {self.name}"):
            pieces = Pieces(frame, iter, columns, self.name, self._timezone)
            if not pieces.rows:
                raise InputError(f"There are no rows in {self.name}, only a header.")
            if style := self._files.style:
                pieces = _typed(pieces, wanted, style)
        return SparkEngine(pieces)


def column_names(frame: Any, name: str) -> list[str]:
    """The names by which a plan knows a frame's columns."""
    if not isinstance(frame, DataFrame):
        raise InputError(f"The data is a Spark {type(frame).__name__}. Give a DataFrame.")
    if frame.isStreaming:
        raise InputError("The data is a stream. Give a batch of it, as foreachBatch does.")
    if not frame.columns:
        raise InputError(f"There are no columns in {name}.")
    return clean_names(frame.columns, name)


def readable(field: Any) -> Any:
    """A column, which must have a plain name, in a type that DuckDB reads."""
    column = functions.col(field.name)
    if field.dataType.simpleString() == "vector":  # a Spark ML model's probabilities
        from pyspark.ml.functions import vector_to_array

        return vector_to_array(column)
    return column.cast("string") if isinstance(field.dataType, _AS_TEXT) else column


def _projected(frame: Any, places: Sequence[int]) -> Any:
    plain = frame.toDF(*placed(len(frame.columns)))
    fields = plain.schema.fields
    return plain.select([readable(fields[place]) for place in places]).toDF(*placed(len(places)))


def _typed(text: Pieces, wanted: Wanted, style: Style) -> Pieces:
    """Columns of text, typed by the rules for a local file."""
    engine, layout = SparkEngine(text), text.layout
    cells = {name: quote(name) for name in layout.columns}
    for name in wanted.typed:
        column = TextColumn(name, cells[name], SOURCE, engine.partial)
        cells[name] = settle(column, style, needed=name in wanted.needed)
    selected = map("{} AS {}".format, cells.values(), placed(len(cells)))
    typed = partial(query, layout, f"SELECT {', '.join(selected)} FROM {SOURCE}")
    return Pieces(text.buffers, typed, layout.columns, layout.name, layout.timezone)
