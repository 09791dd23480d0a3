"""The chosen rule over time, from the sums by day that its intervals already need."""

import numpy as np

from cutline.counts.groups import CHANNELS, ROWS, Groups, to_counts
from cutline.data.batch import POSITIVE
from cutline.metrics import Metric
from cutline.results.analysis import Stability
from cutline.study.analysis.figures import key_metrics, series
from cutline.study.contest import Contest

MAX_STRETCHES = 30
_LENGTHS = (1, 2, 7, 14, 28, 91, 182, 364)  # whole weeks where possible, to even out weekdays
_ENOUGH_POSITIVES = 20  # in a stretch, on average
_WITH_FEW_POSITIVES = 8  # stretches, at most
_POSITIVE_RATE = Metric("positive_rate", lambda counts: (counts.positives, counts.labelled))


def stability(contest: Contest) -> Stability | None:
    """None unless there is a time, with several days or stretches."""
    groups, calendar = contest.measured.times, contest.measurer.part.source.calendar
    if groups is None or len(groups) < 2:
        return None
    first, days = int(groups.keys[0]), _length(groups) if calendar else None
    groups = groups.regroup((groups.keys - first) // (days or 1))
    totals, alerts = np.zeros((2, groups.keys[-1] + 1, CHANNELS))
    totals[groups.keys] = groups.totals
    alerts[groups.keys] = groups.alerts[:, contest.rules[contest.champion]]
    starts = [str(place + 1) for place in range(len(totals))]
    if calendar and days:
        begins = range(first, first + days * len(totals), days)
        starts = [calendar.names(range(day, day + 1), "day")[0] for day in begins]
    counts, rows = to_counts(totals, alerts), totals[:, ROWS].astype(int)
    metrics = key_metrics(contest.measurer.plan)
    return Stability(
        days=days,
        starts=starts,
        rows=rows.sum(axis=1).tolist(),
        positives=rows[:, POSITIVE].tolist(),
        positive_rate=series(_POSITIVE_RATE, counts),
        metrics={name: series(metric, counts) for name, metric in metrics.items()},
    )


def _length(days: Groups) -> int:
    span = int(days.keys[-1] - days.keys[0]) + 1
    positives = days.totals[:, ROWS][:, POSITIVE].sum()
    most = min(max(positives // _ENOUGH_POSITIVES, _WITH_FEW_POSITIVES), MAX_STRETCHES)
    return next((each for each in _LENGTHS if each * most >= span), -(-span // int(most)))
