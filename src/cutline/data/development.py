"""The rows that search receives. There are no test rows among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from cutline.counts.batch import CLASSES, Batch, MemoryRows, Rows, concatenate
from cutline.data.dataset import Dataset, Part
from cutline.data.scan import ChainedRows
from cutline.parallel import THREADS, in_threads

# Rows that take less than this are read once and kept. More are read again for each pass.
MEMORY_BYTES = 750_000_000
BATCH_ROWS = 2**17  # fits a processor's cache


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
    size = sum(part.rows * each.width for part, each in zip(parts, scans, strict=True))
    if size > MEMORY_BYTES or dataset.source.engine.distributed:
        return Development(ChainedRows(scans), dataset.parts["validation"].scan(scores))
    train, validation = ChainedRows(scans).reduce(_apart, _together)
    large = _consolidated(validation)  # sorting likes large batches, and counting small ones
    small = [piece for batch in large for piece in pieces(batch)]
    return Development(MemoryRows(train + small), MemoryRows(large))


def held_if_small(part: Part, scores: Sequence[str]) -> Rows:
    """A split other than training, in memory if it fits."""
    rows = part.scan(scores)
    if 2 * part.rows * rows.width > MEMORY_BYTES or part.source.engine.distributed:
        return rows
    return MemoryRows(_consolidated(rows.reduce(_apart, _together)[1]))


def _consolidated(batches: list[Batch]) -> list[Batch]:
    """About one batch for each thread."""
    count = min(THREADS, 1 + sum(map(len, batches)) // BATCH_ROWS)
    step = -(-len(batches) // count)
    shares = [batches[start : start + step] for start in range(0, len(batches), step)]
    return list(in_threads(concatenate, shares))


def pieces(batch: Batch, rows: int = BATCH_ROWS) -> list[Batch]:
    """Views of a batch."""
    if len(batch) <= rows:
        return [batch]
    return [batch.take(slice(start, start + rows)) for start in range(0, len(batch), rows)]


_Apart = tuple[list[Batch], list[Batch]]


def _apart(batch: Batch) -> _Apart:
    later = batch.group >= CLASSES
    if later.all():
        return [], [batch] * bool(len(batch))
    train = replace(batch, key=None, entity=None)
    if not later.any():
        return [train], []
    return [train.take(np.flatnonzero(~later))], [batch.take(np.flatnonzero(later))]


def _together(parts: list[_Apart]) -> _Apart:
    return list(chain(*(p[0] for p in parts))), list(chain(*(p[1] for p in parts)))
