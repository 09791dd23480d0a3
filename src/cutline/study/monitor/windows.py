"""The figures and verdicts of one period, or of all the rows."""

import math
from collections.abc import Iterable

import numpy as np

from cutline.counts.groups import ROWS, WEIGHTS, Evidence
from cutline.data.batch import POSITIVE, UNLABELLED
from cutline.inference.drift import Observed, Shares, tails
from cutline.inference.intervals import intervals, verdict
from cutline.metrics import STANDARD, Counts, Floats
from cutline.plan.goal import Goal, Requirement
from cutline.results.monitor import Window
from cutline.study.evaluate import amount, describe
from cutline.study.monitor.sums import ALERTS, FLAGGED, MISSING

_USUAL = ("alert_rate", "precision", "recall")
_LEAN, _CLEARLY = 1.1, 0.001


def scale_of(requirement: Requirement, counts: Counts, validation: Counts) -> float:
    """The size of these rows over validation's. Only labelled rows can add to a cost."""
    if requirement.metric.load:
        return float(counts.size / validation.size)
    return float(counts.labelled / validation.labelled)


def labels_lean(evidence: Evidence) -> bool:
    """Whether alerts clearly have labels more often than other rows do, or less often.

    That skews every figure that needs labels, except precision.
    """
    alerting = evidence.alerts[ALERTS, ROWS]
    sides = np.array([[alerting], [evidence.totals[ROWS] - alerting]])
    rows = sides.sum(axis=2)
    first, second = map(Shares, rows - sides[..., UNLABELLED], rows, rows)
    less, more = sorted([first.value[0], second.value[0]])
    if not more > _LEAN * less:
        return False
    return bool(np.min(tails(Observed(first), Observed(second), None)) < _CLEARLY)


def window(
    goal: Goal,
    start: str | None,
    evidence: Evidence,
    alerts: Floats,
    shifts: Iterable[float],
    validation: Counts,
) -> Window:
    """The rule is `evidence`'s first decision. `alerts` has the sums of all that are monitored."""
    counts, rows = evidence.counts(ALERTS), evidence.totals[ROWS]
    metrics = {each.name: each for each in goal.named} | {n: STANDARD[n] for n in _USUAL}
    known = {name: each for name, each in metrics.items() if each.load or counts.labelled > 0}
    if labels_lean(evidence):
        known = {name: each for name, each in known.items() if each.load or name == "precision"}
    ranges = intervals(evidence, ALERTS, known)[0]
    flagged = alerts[FLAGGED, WEIGHTS].sum()
    return Window(
        start=start,
        rows=int(rows.sum()),
        labelled=int(rows.sum() - rows[UNLABELLED]),
        positives=int(rows[POSITIVE]),
        missing_scores=int(alerts[MISSING, ROWS].sum()),
        flagged=amount(flagged),
        alerts=amount(counts.alerts),
        flag_rate=float(flagged / counts.size) if counts.size else None,
        score_shift=max((float(s) for s in shifts if not math.isnan(s)), key=abs, default=None),
        metrics=dict.fromkeys(metrics) | describe(counts, evidence.totals, known).metrics,
        intervals=dict.fromkeys(metrics) | ranges,
        requirements={
            each.text: verdict(
                each, ranges[each.metric.name], scale=scale_of(each, counts, validation)
            )
            if each.metric.name in known
            else None
            for each in goal.requirements
        },
    )
