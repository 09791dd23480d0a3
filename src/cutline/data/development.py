"""The rows that search receives. There are no test rows among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.data.batch import CLASSES, Batch, MemoryRows, Rows, concatenate
from cutline.data.dataset import Dataset
from cutline.data.part import Part
from cutline.data.scan import ChainedRows, ScannedRows

# Rows that take less than this are read once and kept. More are read again for each pass.
MEMORY_BYTES = 780_000_000
# The AUC costs less in large batches. NumPy asks for huge pages past 4 MB, which virtual machines
# can be very slow to provide.
_VALIDATION_BATCH = 500_000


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
    if not _fits(scans[0], sum(part.rows for part in parts)):
        return Development(ChainedRows(scans), held_if_small(dataset.parts["validation"], scores))
    priced = bool(dataset.plan.costs and dataset.plan.costs.vary)
    train, validation = ChainedRows(scans).reduce(partial(_apart, priced), _together)
    return Development(MemoryRows(train + validation), MemoryRows(validation))


def held_if_small(part: Part, scores: Sequence[str]) -> Rows:
    """A split other than training, in memory if it fits beside a stream."""
    rows = part.scan(scores)
    if not _fits(rows, 2 * part.rows):
        return rows
    return MemoryRows(rows.reduce(partial(_apart, True), _together)[1])


def _fits(scan: ScannedRows, rows: int) -> bool:
    return rows * scan.width <= MEMORY_BYTES and not scan.engine.distributed


_Apart = tuple[list[Batch], list[Batch]]


def _apart(priced: bool, batch: Batch) -> _Apart:
    """Training rows, with only what the search reads, and the other rows."""
    later = batch.group >= CLASSES
    if later.all():
        return [], [batch] * bool(len(batch))
    train = replace(batch, key=None, entity=None)
    train = train if priced else replace(train, cost=None, alert_cost=None)
    if not later.any():
        return [train], []
    return [train.take(np.flatnonzero(~later))], [batch.take(np.flatnonzero(later))]


def _together(parts: list[_Apart]) -> _Apart:
    piles: list[list[Batch]] = []
    for batch in (batch for _, later in parts for batch in later):
        if not piles or sum(map(len, piles[-1])) + len(batch) > _VALIDATION_BATCH:
            piles.append([])
        piles[-1].append(batch)
    return [batch for train, _ in parts for batch in train], list(map(concatenate, piles))
