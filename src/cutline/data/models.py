"""A Python candidate's scores on the rows of one table, computed when they are first needed."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.data.connection import explained, quote
from cutline.data.engine import ROW, SOURCE, Engine, LocalEngine
from cutline.data.table import Table
from cutline.errors import InputError, listing, nearest
from cutline.metrics import Floats
from cutline.plan.models import Model

Positions = NDArray[np.int64]


def model_columns(
    key: str, model: Model, table: Table, hidden: Mapping[str, str], structural: set[str]
) -> dict[str, str]:
    """The table's column for each name that the model will see.

    `hidden` says why a column may not be read. An estimator skips `structural` ones by default.
    """
    named = model.features or getattr(model.scorer, "feature_names_in_", None)
    if named is None:
        skipped = hidden.keys() | (structural if model.method else ())
        if columns := {name: name for name in table.names if name not in skipped}:
            return columns
        raise InputError(f"{key} has no columns left to read. Name them in its features.")
    known = {name.casefold(): name for name in table.names}
    columns = {}
    for name in map(str, named):
        if (column := known.get(name.strip().casefold())) is None:
            raise InputError(
                f"{key} reads {name!r}, which is not a column of {table.name}."
                f"{nearest(name, table.names)} The columns are {listing(table.names, 30)}."
            )
        if column in hidden:
            raise InputError(
                f"{key} reads {column!r}, which is {hidden[column]}. It is not known when the "
                "decision is made, so take it out of the features."
            )
        columns[name] = column
    return columns


class ModelScores:
    """`values` has a score at the position of each row scored so far."""

    def __init__(self, key: str, model: Model, columns: Mapping[str, str], engine: Engine) -> None:
        if not isinstance(engine, LocalEngine):
            raise InputError(
                f"{key} is Python, which cannot run on Spark data. Add its score to the frame as a "
                "column, and write the rule over that column."
            )
        self.key, self.model, self.columns, self._engine = key, model, columns, engine
        size = engine.partial(f"SELECT count(*) FROM {SOURCE}")[0][0]
        self.values: Floats = np.full(size, np.nan)
        self._scored = np.zeros(size, bool)

    def frame(self, table: str) -> tuple[Positions, Any]:
        """The positions of the rows of `table`, in order, and the pandas frame of those rows."""
        selected = ", ".join([ROW, *map(quote, self.columns.values())])
        with explained(f"Cannot read the columns of {self.key}"):
            frame = self._engine.database.connection.execute(
                f"SELECT {selected} FROM {SOURCE} WHERE {ROW} IN (SELECT {ROW} FROM {table})"
            ).df()
        frame = frame.sort_values(ROW, ignore_index=True)
        positions = frame.pop(ROW).to_numpy()
        return positions, frame.set_axis(list(self.columns), axis="columns")

    def store(self, positions: Positions, scores: Floats) -> None:
        self.values[positions], self._scored[positions] = scores, True

    def cover(self, table: str) -> None:
        """Score the rows of `table`, unless that is done."""
        assert self.model.fingerprint, "a model is made ready before its scores are read"
        batches = self._engine.batches(f"SELECT {ROW} FROM {table}")
        if not self._scored[np.concatenate([batch[ROW] for batch in batches])].all():
            positions, frame = self.frame(table)
            new = np.flatnonzero(~self._scored[positions])
            self.store(positions[new], self.model.scorer(rows_of(frame, new)))


def rows_of(frame: Any, places: NDArray[Any]) -> Any:
    """A copy of some rows, numbered from 0, which the user's code is free to change."""
    return frame.take(places).reset_index(drop=True)


@contextmanager
def users_code(subject: str, frame: Any) -> Iterator[None]:
    """Turn whatever a candidate raises into an `InputError`."""
    columns = listing(frame.columns, 30)
    try:
        yield
    except Exception as error:
        raise InputError(
            f"{subject}: {type(error).__name__}: {str(error).strip()[:600].rstrip('.')}. It was "
            f"given the columns {columns}; `features` chooses them, and labels are never given."
        ) from error
