"""Rows as arrays, and sources that can be scanned for them again and again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from cutline.metrics import Floats, Ints
from cutline.parallel import Merge, in_threads, merged

T = TypeVar("T")

NEGATIVE, POSITIVE, UNLABELLED = range(3)
CLASSES = 3
TRAIN, VALIDATION = range(2)
GROUPS = 2 * CLASSES
EVERYTHING = ""  # the name of a score that is 1 on every row


@dataclass(frozen=True)
class Batch:
    """Some rows. Optional arrays are None unless the plan or the job needs them.

    Attributes
    ----------
    group
        The row's class, plus `CLASSES` for any split but training.
    scores
        By name. Negated for direction "lower", so that higher always alerts. NaN is missing.
    cost, alert_cost
        The row's weighted cost if it does not alert, and the change if it does.
    key
        A well-mixed hash of the row's id, or of its position.
    entity
        A well-mixed hash of the row's entity.
    time, position, order
        Microseconds; the row's place in its table; and its id, which orders equal times.
    extra
        Whatever else the caller asked for, by name.
    """

    group: NDArray[np.int8]
    scores: dict[str, Floats]
    weight: Floats | None = None
    cost: Floats | None = None
    alert_cost: Floats | None = None
    key: Ints | None = None
    entity: Ints | None = None
    time: Ints | None = None
    position: Ints | None = None
    order: NDArray[Any] | None = None
    extra: dict[str, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.group)

    @cached_property
    def label(self) -> NDArray[np.int8]:
        """Each row's class."""
        return self.group - (self.group >= CLASSES) * np.int8(CLASSES)

    def score(self, name: str) -> Floats:
        return np.broadcast_to(1.0, len(self)) if name == EVERYTHING else self.scores[name]

    def take(self, rows: Ints | slice) -> "Batch":
        return _combine([self], lambda arrays: arrays[0][rows])


def concatenate(batches: Sequence[Batch]) -> Batch:
    return batches[0] if len(batches) == 1 else _combine(batches, np.concatenate)


def _combine(batches: Sequence[Batch], join: Callable[[list[Any]], Any]) -> Batch:
    joined: dict[str, Any] = {}
    for each in fields(Batch):
        values = [getattr(batch, each.name) for batch in batches]
        if isinstance(values[0], dict):
            joined[each.name] = {name: join([v[name] for v in values]) for name in values[0]}
        elif values[0] is not None:
            joined[each.name] = join(values)
    return Batch(**joined)


def mix(values: NDArray[Any]) -> Ints:
    """The SplitMix64 hash of 64-bit integers."""
    z = values.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    z ^= z >> 30
    z *= np.uint64(0xBF58476D1CE4E5B9)
    z ^= z >> 27
    z *= np.uint64(0x94D049BB133111EB)
    z ^= z >> 31
    return z.view(np.int64)


class Rows(Protocol):
    """Rows in memory, in a file or on a cluster. `work` may be pickled and run elsewhere."""

    def reduce(self, work: Callable[[Batch], T], merge: Merge[T]) -> T:
        """Run `work` on every batch, of which there is at least one, and merge the results."""


@dataclass(frozen=True)
class MemoryRows:
    batches: list[Batch]

    def reduce(self, work: Callable[[Batch], T], merge: Merge[T]) -> T:
        return merged(in_threads(work, self.batches), merge)
