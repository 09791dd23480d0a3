"""One decision against another, on the same rows."""

import numpy as np

from cutline.counts.groups import Evidence
from cutline.data.batch import NEGATIVE, POSITIVE
from cutline.inference.costs import cost_interval
from cutline.inference.draws import drawn_interval
from cutline.inference.intervals import statistic, widest
from cutline.inference.table import Table, describe, tables, too_few_to_pair
from cutline.metrics import COSTS, Floats
from cutline.plan.goal import Goal
from cutline.results.evaluation import Gain, Interval, Number

_BOTH, _RULE_ONLY, _OTHER_ONLY, _NEITHER = range(4)
_RULE = np.array([True, True, False, False])
_OTHER = np.array([True, False, True, False])


def gain(evidence: Evidence, rule: int, other: int, both: int, goal: Goal) -> Gain:
    """How much better `rule` does than `other`. Decision `both` alerts where they both do."""

    def patterns(totals: Floats, alerts: Floats) -> Floats:
        ours, theirs, shared = (alerts[..., decision, :] for decision in (rule, other, both))
        return np.stack(
            [shared, ours - shared, theirs - shared, totals - ours - theirs + shared], -2
        )

    views = tables(evidence, patterns)
    metric = goal.metric
    estimate = goal.sign * float(metric(evidence.counts(rule)) - metric(evidence.counts(other)))
    interval: Interval | None
    if np.isnan(estimate):
        interval, method = None, f"none: {metric.name} is undefined when {metric.undefined_when}"
    elif metric.name in COSTS and evidence.costs and evidence.costs.vary:
        interval, method = cost_interval(evidence, metric, rule, saved_from=other)
    else:
        interval, method = widest(_interval(table, goal) for table in views)

    def cases(pattern: int, label: int) -> Number:
        weight = float(views[0].cells[pattern, label])
        return weight if evidence.weighted else round(weight)

    low, high = interval or (0.0, 0.0)
    return Gain(
        metric=metric.name,
        estimate=None if np.isnan(estimate) else estimate + 0.0,
        interval=interval,
        method=method,
        verdict=None
        if interval is None or too_few_to_pair(evidence)
        else ("better" if low > 0 else "worse" if high < 0 else "inconclusive"),
        positives_gained=cases(_RULE_ONLY, POSITIVE),
        positives_lost=cases(_OTHER_ONLY, POSITIVE),
        false_alerts_added=cases(_RULE_ONLY, NEGATIVE),
        false_alerts_removed=cases(_OTHER_ONLY, NEGATIVE),
    )


def _interval(table: Table, goal: Goal) -> tuple[Interval | None, str]:
    ours, theirs = (statistic(table, goal.metric, side) for side in (_RULE, _OTHER))
    # A baseline that treats all rows alike is taken to be constant, unless the rule does so too.
    possible = np.ones(4, bool)
    if table.cells[_RULE].any() and table.cells[~_RULE].any():
        possible = np.where(_OTHER, table.cells[_OTHER].any(), table.cells[~_OTHER].any())
    interval = drawn_interval(table, lambda c: goal.sign * (ours(c) - theirs(c)), possible[:, None])
    return interval, f"paired Dirichlet draws, {describe(table.evidence, table.clustering)}"
