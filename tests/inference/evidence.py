"""Evidence from small arrays, for the tests of inference."""

import numpy as np

from cutline.counts.groups import Clustering, Evidence, sum_clusters
from cutline.data.batch import Batch, mix
from cutline.metrics import metric
from cutline.plan.goal import parse_goal


def evidence(labels, alerts, *, weight=None, entity=None, costs=None, amount=None):
    """`alerts` holds a mask per decision. A missed positive costs `amount`, if that is given."""
    labels = np.asarray(labels, np.int8)
    cost = change = None
    if costs is not None:
        scale = 1.0 if weight is None else weight
        cost = scale * (labels == 1) * (costs.fn if amount is None else amount)
        change = scale * (labels == 0) * costs.fp - cost
    keys = mix(np.arange(len(labels)) if entity is None else np.asarray(entity))
    batch = Batch(labels, {}, weight, cost, change)
    groups = sum_clusters(batch, keys, [np.flatnonzero(each) for each in alerts])
    kind, unit = ("row", "rows") if entity is None else ("entity", "entities")
    totals, alerting = groups.totals.sum(axis=0), groups.alerts.sum(axis=0)
    return Evidence(totals, alerting, (Clustering(kind, unit, groups),), weight is not None, costs)


def confusion(tp, fp, fn, tn):
    """Labels and alerts with these counts."""
    return np.repeat([1, 0, 1, 0], [tp, fp, fn, tn]), np.arange(tp + fp + fn + tn) < tp + fp


def goal(name, **options):
    sides = (name, None) if metric(name).higher_is_better else (None, name)
    return parse_goal(maximize=sides[0], minimize=sides[1], costs=True, **options)
