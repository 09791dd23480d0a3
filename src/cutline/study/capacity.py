"""The chosen rule's load, its verdict on capacity, and what a change of volume would do."""

import math

import numpy as np

from cutline.counts.batch import POSITIVE
from cutline.errors import InputError
from cutline.inference.intervals import proportion_interval, verdict
from cutline.inference.overflow import overflow
from cutline.metrics import MEAN_LOAD, Floats
from cutline.plan.goal import Requirement, capacity_requirement
from cutline.plan.sections import Capacity
from cutline.results.capacity import Forecast, Load
from cutline.results.evaluation import Evaluation, Verdict
from cutline.study.contest import Contest
from cutline.study.evaluate import amount

VOLUMES = (0.5, 0.75, 1, 1.25, 1.5, 2, 3)


def load(contest: Contest) -> Load | None:
    part, periods = contest.measurer.part, contest.measured.periods
    capacity, calendar = contest.measurer.plan.capacity, part.source.calendar
    if capacity is None or calendar is None or periods is None:
        return None
    rule = contest.rules[contest.champion]
    flagged = contest.loads(contest.flagged(rule))
    positives = periods.totals[:, POSITIVE]
    return Load(
        capacity=capacity,
        starts=calendar.names(part.periods, capacity.per),
        flagged=[amount(each) for each in flagged.tolist()],
        mean=float(amount(flagged.sum()) / len(flagged)),
        most=amount(flagged.max()),
        periods_over=contest.counts(contest.flagged(rule)).overflowing,
        dropped=round((flagged - contest.loads(rule)).sum()),
        recall_ceiling=_ceiling(positives, len(flagged), capacity),
        overflow={f"{each:g}": overflow(flagged, capacity.alerts, each) for each in VOLUMES},
    )


def _ceiling(positives: Floats, periods: int, capacity: Capacity) -> float | None:
    """The share of positives that fit, given each period's."""
    if not positives.sum():
        return None
    if capacity.mode == "average":
        return min(1.0, float(capacity.alerts * periods / positives.sum()))
    exempt = math.floor((1 - capacity.share) * periods + 1e-9)  # periods that may overflow
    busiest_first = np.sort(positives)[::-1]
    missed = np.maximum(busiest_first[exempt:] - capacity.alerts, 0).sum()
    return float(1 - missed / positives.sum())


def capacity_verdict(requirement: Requirement, evaluation: Evaluation, found: Load) -> Verdict:
    periods = len(found.flagged)
    if requirement.metric is not MEAN_LOAD:
        return verdict(requirement, proportion_interval(found.periods_over, periods))
    alerts = evaluation.intervals["alerts"]
    return verdict(requirement, alerts and (alerts[0] / periods, alerts[1] / periods))


def check_volume(volume: float | None) -> None:
    if volume is not None and not 0 < volume <= 1e6:
        raise InputError(f"volume is {volume}, but must be a multiple above 0, such as 2.")


def forecast(contest: Contest, volume: float) -> Forecast:
    """Totals grow with the volume, while their limits and the capacity stay."""
    plan = contest.measurer.plan
    rule = contest.flagged(contest.rules[contest.champion])
    counts = contest.counts(rule)
    held = {
        each.text: bool(each.holds(each.metric(counts) * volume))
        for each in plan.goal.requirements
        if each.metric.total
    }
    per_period = chance = None
    if capacity := plan.capacity:
        loads = contest.loads(rule)
        per_period, chance = float(loads.mean() * volume), overflow(loads, capacity.alerts, volume)
        cap = capacity_requirement(capacity)
        text = cap.text if cap else f"alerts per {capacity.per} <= {capacity.alerts:g}"
        if cap and cap.metric is not MEAN_LOAD:
            held[text] = bool(cap.holds(np.mean(loads * volume > capacity.alerts)))
        else:
            held[text] = per_period <= capacity.alerts
    return Forecast(
        volume=volume,
        alerts=amount(counts.alerts * volume),
        alerts_per_period=per_period,
        overflow=chance,
        fits=all(held.values()) if held else None,
        exceeded=[text for text, holds in held.items() if not holds],
    )
