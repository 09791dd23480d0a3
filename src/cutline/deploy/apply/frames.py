"""A decision on a data frame."""

from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import ArrayLike, NDArray

from cutline.data.table import is_spark, open_table
from cutline.decision import Decision
from cutline.deploy.apply.bound import (
    ALERT,
    SCORE,
    Bound,
    needed,
    refuse_marked,
    refuse_model,
    row_by_row,
)
from cutline.errors import InputError
from cutline.metrics import Bools, Floats
from cutline.plan.sections import FileOptions

Columns = dict[str, NDArray[Any]]


def apply_to_frame(
    decision: Decision,
    frame: Any,
    *,
    files: FileOptions | None = None,
    scores: ArrayLike | None = None,
) -> Any:
    """A new frame of the same kind, with `cutline_score` and `cutline_alert` after its columns.

    Parameters
    ----------
    decision
        The rule. Its queue, if it has one, counts only the rows of this frame.
    frame
        A pandas, Polars, Arrow or PySpark frame. A lazy Polars frame is collected, once.
    files
        How text columns spell numbers and dates.
    scores
        Each row's score, in place of the decision's expression. A Python model needs them.
    """
    files = files or FileOptions()
    if scores is None:
        refuse_model(decision)
    if is_spark(frame):
        if scores is not None:
            raise InputError("A Python model cannot score a Spark frame. Use a pandas frame.")
        from cutline.spark.apply import apply_to_spark

        return apply_to_spark(decision, frame, files=files)
    extended = _extender(frame)
    if hasattr(type(frame), "collect"):  # two runs of a query need not give rows in one order
        return apply_to_frame(decision, frame.collect(), files=files, scores=scores).lazy()
    table = open_table(frame, files, timezone=decision.timezone)
    refuse_marked(table.names, table.name)
    if scores is not None:
        scored = extended(frame, {SCORE: _checked(scores, len(frame))})
        table = open_table(scored, files, timezone=decision.timezone)
        columns = decision.columns | {SCORE: "DOUBLE"}
        decision = structs.replace(decision, score=SCORE, columns=columns, model=None)
    decision = row_by_row(decision)
    read = needed(decision, table.names, table.name)
    if not len(frame):
        return extended(frame, {SCORE: np.empty(0), ALERT: np.empty(0, bool)})
    engine = table.load(read or table.names[:1])
    bound = Bound(decision, engine, files)
    score, alert = engine.reduce(bound.sql, bound.marker, _joined)
    return extended(frame, {SCORE: score, ALERT: alert})


def _joined(parts: list[tuple[Floats, Bools]]) -> tuple[Floats, Bools]:
    scores, alerts = zip(*parts, strict=True)
    return np.concatenate(scores), np.concatenate(alerts)


def _checked(scores: ArrayLike, rows: int) -> Floats:
    try:
        found = np.asarray(scores, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"scores must be numbers: {error}.") from None
    if found.shape != (rows,):
        raise InputError(f"scores has the shape {found.shape}. Give one for each of {rows:,} rows.")
    return found


def _extender(frame: Any) -> Callable[[Any, Columns], Any]:
    """The function that gives a frame like this one with more columns."""
    for kind in type(frame).__mro__:
        library = kind.__module__.partition(".")[0]
        if kind.__name__ in ("DataFrame", "LazyFrame", "Table", "RecordBatch") and library in _WAYS:
            return _WAYS[library]
    raise InputError(
        f"The data is of type {type(frame).__name__}. Give a pandas, Polars or PySpark frame, or "
        "an Arrow table. For a file, run `cutline apply`."
    )


def _pandas(frame: Any, columns: Columns) -> Any:
    return frame.assign(**columns)


def _polars(frame: Any, columns: Columns) -> Any:
    import polars as pl

    return frame.with_columns(pl.Series(n, each, nan_to_null=True) for n, each in columns.items())


def _arrow(frame: Any, columns: Columns) -> Any:
    import pyarrow as pa

    for name, values in columns.items():
        frame = frame.append_column(name, pa.array(values, mask=np.isnan(values)))
    return frame


_WAYS = {"pandas": _pandas, "polars": _polars, "pyarrow": _arrow}
