"""Labels and scores given as lists, or as NumPy, pandas, Polars or Arrow arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.data.batch import CLASSES, NEGATIVE, POSITIVE, Batch, MemoryRows
from cutline.data.labels import MAX_VALUES, resolve
from cutline.data.scan import check_weights, row_costs
from cutline.errors import InputError
from cutline.metrics import Floats
from cutline.parallel import in_threads
from cutline.plan.checks import LARGEST
from cutline.plan.sections import Costs

SCORE = "score"
_BATCH_ROWS = 500_000
_CELLS = ("tp", "fp", "fn", "tn")


@dataclass(frozen=True)
class ArrayRows:
    """One score, named `SCORE`, on rows that count as validation. `positive` is for display."""

    rows: MemoryRows
    size: int
    positive: str
    weighted: bool
    costs: Costs | None

    def priced(self) -> MemoryRows:
        """The rows with their costs, even fixed ones, which the search does not need by row."""
        if self.costs is None or self.costs.vary:
            return self.rows
        cells = {cell: getattr(self.costs, cell) for cell in _CELLS}
        batches = []
        for batch in self.rows.batches:
            cost, change = row_costs(batch.label, cells, batch.weight, {})
            batches.append(replace(batch, cost=cost, alert_cost=change))
        return MemoryRows(batches)


def array_rows(
    labels: Any,
    scores: Any,
    *,
    weights: Any = None,
    costs: Mapping[str, Any] | None = None,
    positive: Any = None,
    negative: Any = None,
    direction: str = "higher",
) -> ArrayRows:
    """Check the arrays, which are matched by position, and cut them into batches."""
    one_of("direction", direction, ("higher", "lower"))
    given = _vector("labels", labels)
    size = len(given)
    if not size:
        raise InputError("labels is empty. Give a label and a score for each row.")
    values = numbers("scores", scores, size)
    weight = None if weights is None else numbers("weights", weights, size)
    if not isinstance(costs, Mapping | None):
        raise InputError('costs must be a dictionary, such as {"fp": 1, "fn": 5}.')
    cells = {
        one_of("a key of costs", cell, _CELLS): _cost(cell, cost, size)
        for cell, cost in (costs or {}).items()
    }
    # `Costs` marks a cell that varies by row with text.
    named = {c: c if isinstance(cost, np.ndarray) else cost for c, cost in cells.items()}
    priced = None if costs is None else Costs(**named)
    classes, shown = _classes(given, positive, negative)

    def batch(rows: slice) -> Batch:
        own = None if weight is None else weight[rows]
        if own is not None:
            check_weights(own, "weights")
        cost = change = None
        if priced and priced.vary:
            part = {c: v[rows] if isinstance(v, np.ndarray) else v for c, v in cells.items()}
            cost, change = row_costs(classes[rows], part, own, {c: f"costs[{c!r}]" for c in cells})
        oriented = values[rows] if direction == "higher" else -values[rows]
        return Batch(classes[rows] + np.int8(CLASSES), {SCORE: oriented}, own, cost, change)

    batches = list(in_threads(batch, _slices(size)))
    return ArrayRows(MemoryRows(batches), size, shown, weight is not None, priced)


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> Any:
    if value not in choices:
        raise InputError(f"{name} is {value!r}, but must be {' or '.join(map(repr, choices))}.")
    return value


def _slices(size: int) -> list[slice]:
    return [slice(start, start + _BATCH_ROWS) for start in range(0, size, _BATCH_ROWS)]


def _vector(name: str, values: Any) -> NDArray[Any]:
    if hasattr(values, "filled"):  # a masked array, whose mask `asarray` would drop
        values = values.astype(object).filled(np.nan)
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} is ragged. Give one value for each row.") from None
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        hint = " For predict_proba, pass the positive class's column, [:, 1]." * (array.ndim == 2)
        raise InputError(f"{name} has the shape {array.shape}, but must be a flat list.{hint}")
    return array


def numbers(name: str, values: Any, size: int | None = None) -> Floats:
    array = _vector(name, values)
    if size is not None and len(array) != size:
        raise InputError(f"There are {size:,} labels but {len(array):,} {name}. Give one per row.")
    try:
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        if array.dtype == object:  # pandas' NA has no float
            array = np.array([None if str(each) == "<NA>" else each for each in array.tolist()])
        return np.ascontiguousarray(array, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be numbers, but {error}.") from None


def _cost(cell: str, cost: Any, size: int) -> float | Floats:
    if np.ndim(cost):
        return numbers(f"costs[{cell!r}]", cost, size)
    if not abs(number := float(numbers(f"costs[{cell!r}]", [cost], 1)[0])) <= LARGEST:
        raise InputError(f"costs[{cell!r}] is {cost!r}, but must be a number up to {LARGEST:g}.")
    return number


def _classes(labels: NDArray[Any], positive: Any, negative: Any) -> tuple[NDArray[np.int8], str]:
    """Each row's class, and the positive value."""
    flags = _flags(labels)
    if flags is None:
        if labels.dtype.kind not in "fiuU":
            labels = np.array(["" if each is None else str(each) for each in labels.tolist()])
        distinct = np.unique(labels)
    else:
        ones = np.count_nonzero(flags)
        distinct = np.array([0] * bool(ones < len(flags)) + [1] * bool(ones), labels.dtype)
    values = distinct[: MAX_VALUES + 1].tolist()
    resolved = resolve(values, positive=positive, negative=negative, subject="labels")
    table = [resolved.classify(value, "labels") for value in values]
    for label, word in ((POSITIVE, "positive"), (NEGATIVE, "negative")):
        if label not in table:
            raise InputError(
                f"labels has no {word} rows (positive = {resolved.shown}). A threshold needs both "
                "classes."
            )
    if flags is not None and table == [NEGATIVE, POSITIVE]:
        return flags, resolved.shown
    return np.array(table, np.int8).take(np.searchsorted(distinct, labels)), resolved.shown


def _flags(labels: NDArray[Any]) -> NDArray[np.int8] | None:
    """The labels as they are, if all are 0 or 1."""
    if labels.dtype == bool:
        return labels.view(np.int8)
    if labels.dtype.kind not in "fiu":
        return None
    flags = np.empty(len(labels), bool)

    def convert(rows: slice) -> bool:
        ones = np.count_nonzero(np.equal(labels[rows], 1, out=flags[rows]))
        return bool(ones == np.count_nonzero(labels[rows] != 0))

    return flags.view(np.int8) if all(list(in_threads(convert, _slices(len(labels))))) else None
