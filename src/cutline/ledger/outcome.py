"""Whether a decision meets the same scores and labels as it did at an earlier opening."""

from collections import Counter
from functools import partial

import numpy as np

from cutline.data.batch import POSITIVE, UNLABELLED, Batch
from cutline.data.part import Part
from cutline.data.source import rule_key
from cutline.ledger.cells import Hashes, added, hashed, joined, sum_text, total
from cutline.ledger.records import Outcome
from cutline.results.selection import Selection

# The positive rows with each of the lowest hashes of a score. Guessable, so never committed.
Positives = dict[int, int]
_Sums = tuple[Hashes, Positives]

_MOST_POSITIVES = 2000
_MOST_GROUPS = 16
_ROWS_IN_A_GROUP = 40  # so that no count is one row's label


def outcome_of(part: Part, selection: Selection) -> tuple[Outcome, Positives]:
    """Digest the chosen rule's scores, and the labels, of an unsealed test."""
    key = rule_key(selection.rule)
    at = selection.threshold
    threshold = np.nan if at is None else part.source.scores[key].sign * at
    timed = selection.decision.capacity is not None
    groups = min(max(part.rows // _ROWS_IN_A_GROUP, 1), _MOST_GROUPS)
    sums, positives = part.scan([key]).reduce(partial(_sums, key, threshold, timed, groups), _merge)
    scores, labels, *counts = sums.tolist()
    outcome = Outcome(
        scores=sum_text(scores, part.rows),
        labels=sum_text(labels, part.rows),
        positives=counts[:groups],
        labelled=counts[groups:],
    )
    return outcome, positives


def labels_arrived(
    before: tuple[Outcome, Positives | None], after: tuple[Outcome, Positives]
) -> bool:
    """Whether rows have only gained a label or turned positive, as when a chargeback comes in.

    Without the earlier positives, as in a clone, only the counts can say.
    """
    (old, were), (new, are) = before, after
    if old.scores != new.scores:
        return False
    growth = np.subtract(new.positives + new.labelled, old.positives + old.labelled)
    last = max(are) if len(are) == _MOST_POSITIVES else 2**64
    kept = all(are.get(row, 0) >= count for row, count in (were or {}).items() if row <= last)
    return kept and bool(growth.min() >= 0 and growth.any())


def _sums(key: str, threshold: float, timed: bool, groups: int, batch: Batch) -> _Sums:
    scores = batch.scores[key]
    columns = [scores, scores >= threshold, batch.weight, batch.time if timed else None]
    rows = joined(hashed(each.astype(np.float64)) for each in columns if each is not None)
    digests = total(np.stack([rows, joined([rows, batch.label.astype(np.uint64)])]))
    group, positive = (rows % groups).astype(np.int64), batch.label == POSITIVE
    counts = [
        np.bincount(group[chosen], minlength=groups).astype(np.uint64)
        for chosen in (positive, batch.label != UNLABELLED)
    ]
    lowest = (each[:_MOST_POSITIVES].tolist() for each in np.unique_counts(rows[positive]))
    return np.concatenate([digests, *counts]), dict(zip(*lowest, strict=True))


def _merge(parts: list[_Sums]) -> _Sums:
    positives: Counter[int] = Counter()
    for _, each in parts:
        positives.update(each)
    return added([sums for sums, _ in parts]), dict(sorted(positives.items())[:_MOST_POSITIVES])
