"""The chosen rule's load, its verdict on capacity, and what a change of volume would do."""

import math
from numbers import Real

import numpy as np

from cutline.data.batch import POSITIVE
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
    if not requirement.bound:  # no interval could show that no period will ever overflow
        return "failed" if found.periods_over else "met"
    if requirement.metric is not MEAN_LOAD:
        return verdict(requirement, proportion_interval(found.periods_over, periods))
    alerts = evaluation.intervals["alerts"]
    return verdict(requirement, alerts and (alerts[0] / periods, alerts[1] / periods))


def check_volume(volume: float | None) -> None:
    if volume is not None and not (isinstance(volume, Real) and 0 < volume <= 1e6):
        raise InputError(f"volume is {volume!r}, but must be a multiple above 0, such as 2.")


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
    per_period = chance = dropped = None
    if capacity := plan.capacity:
        loads = contest.loads(rule)
        per_period, chance = float(loads.mean() * volume), overflow(loads, capacity.alerts, volume)
        if (cap := capacity_requirement(capacity)) is None:
            dropped = amount(np.maximum(loads * volume - capacity.alerts, 0).sum())
            held[f"the queue of {capacity.alerts:g} per {capacity.per}"] = not dropped
        else:
            over = np.mean(loads * volume > capacity.alerts)
            held[cap.text] = bool(cap.holds(per_period if cap.metric is MEAN_LOAD else over))
    return Forecast(
        volume=volume,
        alerts=amount(counts.alerts * volume),
        alerts_per_period=per_period,
        overflow=chance,
        dropped=dropped,
        fits=all(held.values()) if held else None,
        exceeded=[text for text, holds in held.items() if not holds],
    )
