"""A decision whose score is a Python candidate, on a data frame."""

from collections.abc import Mapping, Sized
from typing import Any

from cutline.data.engine import SOURCE
from cutline.data.models import ModelScores, model_columns
from cutline.data.table import open_table
from cutline.decision import Decision
from cutline.deploy.apply import apply_to_frame
from cutline.plan.models import Model
from cutline.plan.sections import FileOptions


def apply_model(
    decision: Decision, frame: Any, *, files: FileOptions, model: Model, hidden: Mapping[str, str]
) -> Any:
    """The model sees the rows in the types that it saw in its study, without `hidden` columns."""
    if hasattr(type(frame), "sink_parquet"):  # a lazy Polars frame, which is run once
        return apply_model(
            decision, frame.collect(), files=files, model=model, hidden=hidden
        ).lazy()
    if not (isinstance(frame, Sized) and len(frame)):  # nothing to score, or a kind that is refused
        return apply_to_frame(decision, frame, files=files, scores=[])
    table = open_table(frame, files, timezone=decision.timezone)
    columns = model_columns(decision.score, model, table, hidden, set())
    scores = ModelScores(decision.score, model, columns, table.load((), optional=columns.values()))
    scores.cover(SOURCE)
    return apply_to_frame(decision, frame, files=files, scores=scores.values)
