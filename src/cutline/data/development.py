"""The rows that search receives. There are no test rows among them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.counts.batch import CLASSES, Batch, MemoryRows, Rows, combine
from cutline.data.dataset import Dataset, Part
from cutline.data.engine import LocalEngine
from cutline.data.scan import ChainedRows, ScannedRows
from cutline.errors import InputError
from cutline.metrics import Bools
from cutline.parallel import in_threads

# Rows that take less than this are read once and kept. More are read again for each pass.
MEMORY_BYTES = 780_000_000


@dataclass(frozen=True)
class Development:
    """`both` is training and validation together."""

    both: Rows
    validation: Rows


def development_rows(dataset: Dataset) -> Development:
    """Training and validation rows with every score of the plan."""
    scores = list(dataset.source.scores)
    parts = dataset.development()
    scans = [part.scan(scores) for part in parts]
    validation = dataset.parts["validation"]
    rows = sum(part.rows for part in parts)
    if not _fits(scans[0], rows):
        return Development(ChainedRows(scans), held_if_small(validation, scores))
    stores = _Store(rows - validation.rows), _Store(validation.rows)
    priced = bool(dataset.plan.costs and dataset.plan.costs.vary)
    for batch in (batch for each in scans for batch in _batches(each)):
        later = batch.group >= CLASSES
        train = replace(batch, key=None, entity=None)
        stores[0].add(train if priced else replace(train, cost=None, alert_cost=None), ~later)
        stores[1].add(batch, later)
    held = [batch for store in stores for batch in store.batches()]
    return Development(MemoryRows(held), MemoryRows(stores[1].batches()))


def held_if_small(part: Part, scores: Sequence[str]) -> Rows:
    """One split's rows, in memory if they fit beside a stream."""
    rows = part.scan(scores)
    if not _fits(rows, 2 * part.rows):
        return rows
    store = _Store(part.rows)
    for batch in _batches(rows):
        store.add(batch, np.ones(len(batch), bool))
    return MemoryRows(store.batches())


def _fits(scan: ScannedRows, rows: int) -> bool:
    return rows * scan.width <= MEMORY_BYTES and not scan.engine.distributed


def _batches(scan: ScannedRows) -> Iterator[Batch]:
    assert isinstance(scan.engine, LocalEngine)
    return in_threads(scan.layout.batch, scan.engine.batches(scan.sql))


class _Store:
    """Rows copied into whole columns, which the system maps faster than many small arrays."""

    def __init__(self, rows: int) -> None:
        self._rows, self._filled = rows, 0
        self._whole: Batch | None = None

    def add(self, batch: Batch, wanted: Bools) -> None:
        count = int(np.count_nonzero(wanted))
        if not count:
            return
        if self._whole is None:
            self._whole = combine([batch], lambda given: np.empty(self._rows, given[0].dtype))
        place = slice(self._filled, self._filled + count)
        if place.stop > self._rows:
            raise InputError("The data changed while it was being read. Run this again.")
        rows = slice(None) if count == len(batch) else np.flatnonzero(wanted)
        combine([self._whole, batch], lambda pair: np.copyto(pair[0][place], pair[1][rows]))
        self._filled = place.stop

    def batches(self) -> list[Batch]:
        return [] if self._whole is None else [self._whole.take(slice(self._filled))]
