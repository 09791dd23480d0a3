"""Runs of days, which are closer to independent than single days are."""

import numpy as np

from cutline.counts.groups import Clustering, Groups
from cutline.inference.table import MIN_PAIRED_CLUSTERS
from cutline.metrics import Ints

_WEEK = 7


def time_blocks(days: Groups, *, length: int | None) -> Clustering:
    """Blocks of `length` days, from groups keyed by day number.

    By default a block is a week, or shorter where weeks would be too few for a paired verdict.
    """
    length = length or _default_length(days.keys)
    blocks = days.regroup(block_of(days.keys, days.keys, length=length)) if len(days) else days
    return Clustering("time", "days" if length == 1 else f"{length}-day blocks", blocks)


def block_of(days: Ints, present: Ints, *, length: int | None) -> Ints:
    """The block of each of `days`, as `time_blocks` divides groups whose keys are `present`."""
    first = present.min() if len(present) else 0
    return (days - first) // (length or _default_length(present))


def _default_length(present: Ints) -> int:
    for length in range(_WEEK, 1, -1):
        if len(np.unique(block_of(present, present, length=length))) >= MIN_PAIRED_CLUSTERS:
            return length
    return 1
