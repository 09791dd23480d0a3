"""Counts at every distinct score."""

from typing import Any

import numpy as np

from cutline.data.batch import CLASSES, NEGATIVE, POSITIVE, UNLABELLED, Batch
from cutline.metrics import Counts, Floats, Ints
from cutline.parallel import in_threads

_WORTH_THREADS = 500_000


def every_threshold(batch: Batch, name: str, *, missing_alerts: bool) -> tuple[Floats, Counts]:
    """The distinct finite scores, highest first, and the counts with each as the threshold."""
    scores = batch.scores[name]
    if np.isnan(scores).any():
        scores = np.where(np.isnan(scores), np.inf if missing_alerts else -np.inf, scores)
    plain = batch.weight is None and batch.alert_cost is None
    order = None if plain else np.argsort(scores)[::-1]
    ranked = _sorted(scores)[::-1] if order is None else scores[order]
    last = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    thresholds = ranked if len(last) == len(ranked) else ranked[last]
    finite = slice(int(thresholds[0] == np.inf), len(last) - int(thresholds[-1] == -np.inf))
    cost: Any = 0.0
    if order is None:
        alerts = _count_classes(batch, scores, thresholds, last)
    else:
        label, weight = batch.label[order], 1.0 if batch.weight is None else batch.weight[order]
        present = np.flatnonzero(np.bincount(batch.label)).tolist()
        alerts = {each: np.cumsum((label == each) * weight)[last] for each in present}
        if batch.cost is not None and batch.alert_cost is not None:
            cost = batch.cost.sum() + np.cumsum(batch.alert_cost[order])[last][finite]
    tp, fp, unknown = alerts[POSITIVE], alerts[NEGATIVE], alerts.get(UNLABELLED)
    counts = Counts(tp[finite], fp[finite], tp[-1] - tp[finite], fp[-1] - fp[finite], cost=cost)
    if unknown is not None:
        counts = counts._replace(unlabelled_alerts=unknown[finite], unlabelled=unknown[-1])
    return thresholds[finite], counts


def _sorted(scores: Floats) -> Floats:
    if len(scores) < _WORTH_THREADS:
        return np.sort(scores)
    halved = np.partition(scores, len(scores) // 2)
    list(in_threads(np.ndarray.sort, np.split(halved, [len(scores) // 2])))
    return halved


def _count_classes(
    batch: Batch, scores: Floats, thresholds: Floats, last: Ints
) -> dict[int, Floats]:
    """Places the rows of the smaller classes; the largest has the rest."""
    sizes = [np.count_nonzero(batch.label == each) for each in range(CLASSES)]
    largest = int(np.argmax(sizes))
    alerts: dict[int, Floats] = {largest: np.add(last, 1.0)}
    for each, size in enumerate(sizes):
        if size and each != largest:
            own = np.sort(scores[batch.label == each])
            first = len(thresholds) - 1 - np.searchsorted(thresholds[::-1], own)[::-1]
            steps = np.diff(first, prepend=0, append=len(thresholds))
            alerts[each] = np.repeat(np.arange(size + 1.0), steps)
            alerts[largest] -= alerts[each]
    return alerts
