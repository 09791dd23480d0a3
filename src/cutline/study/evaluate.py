"""From counts to the evaluations that results hold."""

import math
from collections.abc import Mapping

from cutline.counts.groups import ROWS
from cutline.data.batch import UNLABELLED
from cutline.metrics import Counts, Floats, Metric
from cutline.results.evaluation import Evaluation, Number


def amount(value: float) -> Number:
    """A count or a sum, without the noise of adding in one order or another."""
    rounded = float(value) if value % 1 == 0 else float(f"{value:.13g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 2**53 else rounded


def describe(
    counts: Counts, totals: Floats, metrics: Mapping[str, Metric], *, missing_scores: int = 0
) -> Evaluation:
    """An evaluation without intervals. `totals` has the channels of `Groups`."""
    counts = Counts(*map(amount, counts))
    values: dict[str, Number | None] = {}
    for name, metric in metrics.items():
        value = float(metric(Counts(*map(float, counts)))) + 0.0
        values[name] = None if math.isnan(value) else amount(value) if metric.total else value
    alerts = counts.alerts
    return Evaluation(
        rows=int(totals[ROWS].sum()),
        tp=counts.tp,
        fp=counts.fp,
        tn=counts.tn,
        fn=counts.fn,
        unlabelled=int(totals[ROWS][UNLABELLED]),
        missing_scores=missing_scores,
        metrics=values,
        undefined={n: metrics[n].undefined_when for n, value in values.items() if value is None},
        precision_range=(counts.tp / alerts, (counts.tp + counts.unlabelled_alerts) / alerts)
        if counts.unlabelled_alerts
        else None,
    )
