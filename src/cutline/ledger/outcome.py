"""Whether a decision meets the same scores and labels as it did at an earlier opening."""

from functools import partial

import numpy as np

from cutline.counts.batch import POSITIVE, UNLABELLED, Batch
from cutline.data.dataset import Part
from cutline.data.source import rule_key
from cutline.ledger.cells import Hashes, added, hashed, joined, sum_text, total
from cutline.ledger.records import Outcome
from cutline.results.selection import Selection

_MOST_GROUPS = 16
_ROWS_IN_A_GROUP = 40  # so that no count is one row's label


def outcome_of(part: Part, selection: Selection) -> Outcome:
    """Digest the chosen rule's scores, and the labels, of an unsealed test."""
    key = rule_key(selection.rule)
    at = selection.threshold
    threshold = np.nan if at is None else part.source.scores[key].sign * at
    timed = selection.decision.capacity is not None
    groups = min(max(part.rows // _ROWS_IN_A_GROUP, 1), _MOST_GROUPS)
    sums = part.scan([key]).reduce(partial(_sums, key, threshold, timed, groups), added)
    scores, labels, *counts = sums.tolist()
    return Outcome(
        scores=sum_text(scores, part.rows),
        labels=sum_text(labels, part.rows),
        positives=counts[:groups],
        labelled=counts[groups:],
    )


def labels_arrived(before: Outcome, after: Outcome) -> bool:
    """Whether rows have only gained a label or turned positive, as when a chargeback comes in."""
    if before.scores != after.scores:
        return False
    growth = np.subtract(after.positives + after.labelled, before.positives + before.labelled)
    return bool(growth.min() >= 0 and growth.any())


def _sums(key: str, threshold: float, timed: bool, groups: int, batch: Batch) -> Hashes:
    scores = batch.scores[key]
    columns = [scores, scores >= threshold, batch.weight, batch.time if timed else None]
    rows = joined(hashed(each.astype(np.float64)) for each in columns if each is not None)
    group = (rows % groups).astype(np.int64)
    digests = total(np.stack([rows, joined([rows, batch.label.astype(np.uint64)])]))
    counts = [
        np.bincount(group[chosen], minlength=groups).astype(np.uint64)
        for chosen in (batch.label == POSITIVE, batch.label != UNLABELLED)
    ]
    return np.concatenate([digests, *counts])
