"""What a test with `ratio` times as many rows as validation is likely to show."""

import math

from scipy.special import ndtr

from cutline.counts.groups import Evidence
from cutline.inference.claims import CERTIFIABLE, Claim
from cutline.inference.intervals import intervals
from cutline.inference.power import chance_to_pass
from cutline.inference.table import TAIL, Z
from cutline.metrics import Metric
from cutline.plan.goal import Requirement
from cutline.results.evaluation import Interval
from cutline.results.inference import Outlook


def prospect(evidence: Evidence, decision: int, requirement: Requirement, ratio: float) -> Outlook:
    """The chance that the test's verdict is "met", and the width of its interval."""
    metric = requirement.metric
    interval = _interval(evidence, decision, metric)
    if interval is None:
        return Outlook(chance=None, width=None)
    value = float(metric(evidence.counts(decision)))
    if metric.name in CERTIFIABLE:
        chance = _binomial_chance(evidence, decision, requirement, ratio)
    else:
        lead = (value - requirement.bound) * (1 if requirement.is_floor else -1)
        reach = value - interval[0] if requirement.is_floor else interval[1] - value
        # The test's estimate differs from this one by both their errors, and needs its own margin.
        error = max(reach / Z * math.sqrt(1 + 1 / ratio), 1e-300)
        chance = float(ndtr((lead - reach / math.sqrt(ratio)) / error))
    return Outlook(chance=chance, width=_rescaled(interval, metric, ratio))


def expected_width(evidence: Evidence, decision: int, metric: Metric, ratio: float) -> float | None:
    """The likely width of the metric's 95% interval on the test."""
    interval = _interval(evidence, decision, metric)
    return None if interval is None else _rescaled(interval, metric, ratio)


def _interval(evidence: Evidence, decision: int, metric: Metric) -> Interval | None:
    return intervals(evidence, decision, {metric.name: metric})[0][metric.name]


def _rescaled(interval: Interval, metric: Metric, ratio: float) -> float:
    width = (interval[1] - interval[0]) * ratio ** (0.5 if metric.total else -0.5)
    return float(min(width, metric.bounds[1] - metric.bounds[0]))


def _binomial_chance(
    evidence: Evidence, decision: int, requirement: Requirement, ratio: float
) -> float:
    counts = evidence.counts(decision)
    claim = Claim.of(requirement, float(counts.size))
    if claim.floor <= 0:
        return 1.0
    counted, whole = requirement.metric.ratio(counts)
    whole = float(counts.size if requirement.metric.total else whole)
    share = min(float(counted) / whole, 1.0)
    rate, noise = share if requirement.is_floor else 1 - share, claim.noise(evidence, decision)
    seen = whole / ((1 - rate) * noise.hit + rate * noise.miss)
    return chance_to_pass(rate, seen, seen * ratio, claim.floor, TAIL)
