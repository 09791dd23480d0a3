"""Counts at every distinct score."""

import numpy as np

from cutline.counts.groups import CHANNELS, COST, to_counts
from cutline.data.batch import CLASSES, Batch
from cutline.metrics import Counts, Floats, Ints


def every_threshold(batch: Batch, name: str, *, missing_alerts: bool) -> tuple[Floats, Counts]:
    """The distinct finite scores, highest first, and the counts with each as the threshold."""
    scores = batch.scores[name]
    if not np.isfinite(scores).all():
        scores = np.where(np.isnan(scores), np.inf if missing_alerts else -np.inf, scores)
    plain = batch.weight is None and batch.alert_cost is None
    order = None if plain else np.argsort(scores)[::-1]
    ranked = np.sort(scores)[::-1] if order is None else scores[order]
    last = np.append(np.flatnonzero(ranked[1:] != ranked[:-1]), len(ranked) - 1)
    thresholds = ranked[last]
    alerts = np.zeros((CHANNELS, len(last)))  # untouched channels take no memory
    if order is None:
        _count_classes(batch, scores, thresholds, last + 1, alerts)
    else:
        label, weight = batch.label[order], 1.0 if batch.weight is None else batch.weight[order]
        for each in np.flatnonzero(np.bincount(batch.label)):
            alerts[each] = np.cumsum((label == each) * weight)[last]
        if batch.alert_cost is not None:
            alerts[COST] = np.cumsum(batch.alert_cost[order])[last]
    totals = alerts[:, -1].copy()
    totals[COST] = 0.0 if batch.cost is None else batch.cost.sum()
    finite = slice(int(thresholds[0] == np.inf), len(last) - int(thresholds[-1] == -np.inf))
    return thresholds[finite], to_counts(totals, alerts[:, finite].T)


def _count_classes(
    batch: Batch, scores: Floats, thresholds: Floats, all_alerts: Ints, out: Floats
) -> None:
    """Places the rows of the smaller classes; the largest has the rest."""
    sizes = [np.count_nonzero(batch.label == each) for each in range(CLASSES)]
    largest = int(np.argmax(sizes))
    out[largest] = all_alerts
    rising = np.ascontiguousarray(thresholds[::-1])
    for each, size in enumerate(sizes):
        if size and each != largest:
            places = np.searchsorted(rising, np.sort(scores[batch.label == each]))
            out[each] = np.cumsum(np.bincount(places, minlength=len(rising))[::-1])
            out[largest] -= out[each]
