"""pandas, Polars and Arrow frames, scanned where they are."""

from collections.abc import Sequence
from typing import Any

import nanoarrow
import numpy as np
from nanoarrow.c_array_stream import CArrayStream

from cutline.data.connection import Database, quote
from cutline.data.engine import ROW
from cutline.data.files.names import Wanted, clean_names
from cutline.errors import InputError

NAME = "the data frame"
_REGISTERED = "cutline_frame"
# DuckDB gives each thread whole batches.
_BATCH_ROWS = 1 << 18


class Frame:
    """A frame. None of its libraries is imported unless the user's frame is from it."""

    def __init__(self, frame: Any) -> None:
        libraries = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
        if "pandas" in libraries and hasattr(frame, "columns"):
            named = [n for n in frame.index.names if n is not None and n not in frame.columns]
            self._frame = frame.reset_index(named) if named else frame
            self._header, self._take = list(self._frame.columns), self._from_pandas
        elif "polars" in libraries and hasattr(frame, "lazy"):
            self._frame = frame
            self._header, self._take = frame.collect_schema().names(), self._from_polars
        elif _is_arrow_table(frame):
            self._frame = _Batches.of(frame)
            self._header = [field.name for field in self._frame.schema.children]
            self._take = self._frame.numbered
        else:
            raise InputError(
                f"The data is of type {type(frame).__name__}. "
                "Give a path, or a pandas, Polars or Arrow frame."
            )
        self.names = clean_names([str(name) for name in self._header], NAME.capitalize())

    def select(self, database: Database, wanted: Wanted) -> str:
        """Show the wanted columns to the database, and give the query for them."""
        places = {name: place for place, name in enumerate(self.names)}
        database.connection.register(_REGISTERED, self._take([places[n] for n in wanted.names]))
        aliases = {name: f"c{place}" for place, name in enumerate(wanted.names)}
        columns = [f"{aliases[name]} AS {quote(out)}" for out, name in wanted.outputs.items()]
        return f"SELECT {', '.join([*columns, ROW])} FROM {_REGISTERED}"

    def _from_pandas(self, places: Sequence[int]) -> Any:
        import pandas as pd

        columns = {
            f"c{n}": _uniform(self._frame.iloc[:, place].reset_index(drop=True))
            for n, place in enumerate(places)
        }
        return pd.DataFrame(columns | {ROW: np.arange(len(self._frame))}, copy=False)

    def _from_polars(self, places: Sequence[int]) -> Any:
        import polars as pl

        chosen = self._frame.lazy().select(pl.nth(places or [0]))
        # DuckDB cannot read these from Arrow.
        instead = {"Float16": pl.Float32(), "Int128": pl.Decimal(38, 0), "Null": pl.Float64()}
        try:
            kinds = {name: str(kind) for name, kind in chosen.collect_schema().items()}
            frame = chosen.cast({n: instead[k] for n, k in kinds.items() if k in instead}).collect()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"Cannot read {NAME}: {str(error).splitlines()[0]}") from None
        return _Batches.of(frame).numbered(range(len(places)))


def _is_arrow_table(frame: Any) -> bool:
    is_column = hasattr(frame, "dtype") or hasattr(frame, "type")
    return hasattr(frame, "__arrow_c_stream__") and not is_column


def _uniform(column: Any) -> Any:
    """A pandas column in a type that DuckDB reads exactly. It would guess from a sample."""
    import pandas as pd

    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pd.CategoricalDtype):
        if pd.api.types.is_string_dtype(column.cat.categories):
            return column
        column = column.astype(object)
    if isinstance(column.dtype, pd.IntervalDtype):
        column = column.astype(object)
    if column.dtype == np.float16:
        return column.astype(np.float32)
    if column.dtype != object:
        return column
    column = column.where(column.notna(), None)
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind in ("floating", "mixed-integer-float", "empty"):
        return column.astype(np.float64)
    if kind == "boolean":
        return column.astype("boolean")
    if kind == "integer" and column.dropna().map(abs).max() < 2**63:
        return column.astype("Int64")
    if kind in ("string", "date", "datetime", "decimal", "bytes"):
        return column
    if isinstance(column.dropna().iloc[0], list | dict | np.ndarray):
        return column
    return column.map(str, na_action="ignore")


class _Batches:
    """Arrow batches that can be streamed any number of times, without pyarrow."""

    def __init__(self, schema: Any, batches: list[Any]) -> None:
        self.schema = schema
        self._batches = batches

    @classmethod
    def of(cls, frame: Any) -> "_Batches":
        stream = nanoarrow.c_array_stream(frame)
        return cls(stream.get_schema(), list(stream))

    def numbered(self, places: Sequence[int]) -> "_Batches":
        """The columns at `places` as c0, c1 and so on, and each row's position."""
        fields = {f"c{n}": self.schema.child(place) for n, place in enumerate(places)}
        schema = nanoarrow.c_schema(nanoarrow.struct(fields | {ROW: nanoarrow.int64()}))
        batches, start = [], 0
        for batch in self._batches:
            for low in range(0, len(batch), _BATCH_ROWS):
                rows = min(_BATCH_ROWS, len(batch) - low)
                first = batch.offset + low
                children = [batch.child(place)[first : first + rows] for place in places]
                children.append(
                    nanoarrow.c_array(np.arange(start, start + rows), nanoarrow.int64())
                )
                batches.append(
                    nanoarrow.c_array_from_buffers(
                        schema, rows, [None], children=children, validation_level="none"
                    )
                )
                start += rows
        return _Batches(schema, batches)

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        stream = CArrayStream.from_c_arrays(self._batches, self.schema, move=False, validate=False)
        return stream.__arrow_c_stream__()
