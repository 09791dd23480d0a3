"""From SQL over a split to batches of arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from cutline.data.batch import CLASSES, NEGATIVE, POSITIVE, Batch, Rows, mix
from cutline.data.engine import ROW, Arrays, Engine
from cutline.data.formulas import sortable
from cutline.data.source import Source
from cutline.data.split import PART
from cutline.errors import InputError
from cutline.metrics import Floats
from cutline.parallel import Merge
from cutline.plan.checks import LARGEST
from cutline.plan.sections import Costs

T = TypeVar("T")
_CELLS = {"tp": POSITIVE, "fn": POSITIVE, "fp": NEGATIVE, "tn": NEGATIVE}


@dataclass(frozen=True)
class Layout:
    """Turns a query's arrays into a batch. `subjects` names the weight and costs in messages.

    For a score in `computed`, the query gives each row's position in that array.
    """

    scores: Sequence[str]
    extra: Sequence[str]
    costs: Costs | None
    subjects: Mapping[str, str]
    computed: Mapping[str, Floats] = field(default_factory=dict)

    def batch(self, arrays: Arrays) -> Batch:
        group = arrays["group"]
        weight = arrays.get("weight")
        if weight is not None:
            check_weights(weight, self.subjects["weight"])
        cost = alert_cost = None
        if self.costs is not None:
            cells = {cell: arrays.get(cell, getattr(self.costs, cell)) for cell in _CELLS}
            cost, alert_cost = row_costs(group % CLASSES, cells, weight, self.subjects)
        scores = {name: arrays[f"score{place}"] for place, name in enumerate(self.scores)}
        return Batch(
            group,
            scores | {name: values.take(scores[name]) for name, values in self.computed.items()},
            weight,
            cost,
            alert_cost,
            key=mix(arrays["key"]) if "key" in arrays else None,
            entity=mix(arrays["entity"]) if "entity" in arrays else None,
            time=arrays.get("time"),
            position=arrays.get("position"),
            order=arrays.get("order"),
            extra={name: arrays[f"extra{place}"] for place, name in enumerate(self.extra)},
        )


def check_weights(weights: Floats, subject: str) -> None:
    if len(weights) and not 1 / LARGEST <= weights.min() <= weights.max() <= LARGEST:
        usable = (weights == 0) | ((weights >= 1 / LARGEST) & (weights <= LARGEST))
        if not usable.all():
            bad = weights[~usable][0]
            raise InputError(
                f"{subject} has {'a missing value' if np.isnan(bad) else f'the value {bad:g}'}, "
                f"but a weight must be 0, or from {1 / LARGEST:g} to {LARGEST:g}. Correct those "
                "rows, or leave them out."
            )


def row_costs(
    label: NDArray[np.int8],
    cells: Mapping[str, float | Floats],
    weight: Floats | None,
    subjects: Mapping[str, str],
) -> tuple[Floats, Floats]:
    """Each row's cost without an alert, and the change with one. Unlabelled rows cost nothing."""
    classes = {each: label == each for each in (POSITIVE, NEGATIVE)}
    own: dict[str, Floats | float] = dict.fromkeys(_CELLS, 0.0)
    for cell, value in cells.items():
        if isinstance(value, np.ndarray):
            own[cell] = np.where(classes[_CELLS[cell]], value, 0.0)
            if not np.max(np.abs(own[cell]), initial=0.0) <= LARGEST:
                raise InputError(
                    f"{subjects[cell]} is missing, or past {LARGEST:g}, for a row that needs it. "
                    "Give every row a cost, as in coalesce(amount, 0), or leave those rows out."
                )
        elif value:
            own[cell] = classes[_CELLS[cell]] * value
    quiet = np.broadcast_to(own["fn"] + own["tn"], len(label))
    change = own["tp"] + own["fp"] - quiet
    return (quiet, change) if weight is None else (quiet * weight, change * weight)


@dataclass(frozen=True)
class ScannedRows:
    """Rows that are read afresh for each pass."""

    engine: Engine
    sql: str
    layout: Layout
    width: int  # bytes per row

    def reduce(self, work: Callable[[Batch], T], merge: Merge[T]) -> T:
        return self.engine.reduce(self.sql, partial(_work_on, self.layout, work), merge)


@dataclass(frozen=True)
class ChainedRows:
    """The rows of several tables."""

    each: Sequence[Rows]

    def reduce(self, work: Callable[[Batch], T], merge: Merge[T]) -> T:
        return merge([rows.reduce(work, merge) for rows in self.each])


def _work_on(layout: Layout, work: Callable[[Batch], T], arrays: Arrays) -> T:
    return work(layout.batch(arrays))


def scan(
    source: Source, table: str, label: str, scores: Sequence[str], extra: Mapping[str, str]
) -> ScannedRows:
    """The rows of `table`, whose class is the SQL `label`, with these scores and extra columns."""
    plan = source.plan
    columns = {"group": f"({label} + least({PART}, 1) * {CLASSES})::TINYINT"}
    computed = {}
    for place, name in enumerate(scores):
        score = source.scores[name]
        columns[f"score{place}"] = f"{'-' * (score.sign < 0)}({score.formula.sql})"
        if score.python:
            score.python.cover(table)
            columns[f"score{place}"], computed[name] = ROW, score.sign * score.python.values
    columns |= {f"extra{place}": sql for place, sql in enumerate(extra.values())}
    measured = {key.removeprefix("costs."): each for key, each in source.costs.items()}
    measured |= {"weight": source.weight} if source.weight else {}
    columns |= {name: each.sql for name, each in measured.items()}
    # Training rows are never clustered or sampled, and hashing text is slow.
    columns["key"] = f"CASE WHEN {PART} > 0 THEN {source.key_sql} ELSE 0::UBIGINT END"
    if source.entity:
        columns["entity"] = f"CASE WHEN {PART} > 0 THEN {source.entity_sql} ELSE 0::UBIGINT END"
    if source.time:
        columns["time"] = source.time_sql
    if plan.capacity and plan.capacity.queued:
        columns["position"] = ROW
        if source.id:
            columns["order"] = sortable(source.id)
    selected = ", ".join(f'{sql} AS "{name}"' for name, sql in columns.items())
    subjects = {name: str(each.expression) for name, each in measured.items()}
    layout = Layout(list(scores), list(extra), plan.costs, subjects, computed)
    width = 8 * (len(columns) - 1 - len(source.costs) + 2 * bool(plan.costs)) + 1
    return ScannedRows(source.engine, f"SELECT {selected} FROM {table}", layout, width)
