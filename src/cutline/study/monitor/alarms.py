"""Which changes are both beyond chance and large enough to matter.

The chance of a false alarm is shared out: equally among five checks, half to all the rows together
and half among the periods, and within a check equally among its tests.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cutline.counts.groups import Evidence
from cutline.inference.intervals import verdict
from cutline.inference.table import clusterings, student
from cutline.metrics import Bools, Floats
from cutline.plan.goal import Requirement
from cutline.results.capacity import Load
from cutline.results.monitor import Alarm, Window
from cutline.study.monitor.changes import Change

FALSE_ALARM_RATE = 0.01
_LEVEL = FALSE_ALARM_RATE / 5
# The least changes that matter: in the odds of an alert, and in shares of the rows.
_ODDS, _SCORES, _MISSING = 1.25, 0.1, 0.02
_SURGE = 1.25  # of one period's load over validation's mean
_ENOUGH_BLOCKS = 10
# The ways in which a rule can come to do worse.
WORSE_WHEN_HIGHER = {
    "precision": False,
    "recall": False,
    "npv": False,
    "fpr": True,
    "alert_rate": True,
}


def _levels(windows: int, tests: int) -> Floats:
    """For all the rows, and then for each period. A lone period is all the rows."""
    if windows == 2:
        return np.array([_LEVEL / tests, 0.0])
    half = _LEVEL / tests / 2
    return np.array([half] + [half / (windows - 1)] * (windows - 1))


def _moved(change: Change, tests: int = 1) -> Bools:
    return np.minimum(change.high, change.low) < _levels(len(change.after), 2 * tests)


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def _rounded(value: float | None) -> str:
    assert value is not None
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def rate_alarms(change: Change, windows: Sequence[Window]) -> Iterator[Alarm]:
    up, down = change.after * (1 - change.before), change.before * (1 - change.after)
    large = (up >= _ODDS * down) | (down >= _ODDS * up)
    for place in np.flatnonzero(_moved(change) & large).tolist():
        yield Alarm(
            check="alert_rate",
            period=windows[place].start,
            message=f"The rule flags {_percent(change.after[place])} of rows, against "
            f"{_percent(change.before)} on validation.",
        )


def missing_alarms(change: Change, windows: Sequence[Window]) -> Iterator[Alarm]:
    sure = change.high < _levels(len(windows), 1)
    for place in np.flatnonzero(sure & (change.after - change.before >= _MISSING)).tolist():
        yield Alarm(
            check="missing_scores",
            period=windows[place].start,
            message=f"The score is missing in {_percent(change.after[place])} of rows, against "
            f"{_percent(change.before)} on validation.",
        )


def score_alarms(changes: Mapping[str, Change], windows: Sequence[Window]) -> Iterator[Alarm]:
    """`changes` is by what each share counts, such as "at least 0.5"."""
    worst: dict[int, tuple[float, str]] = {}
    for text, change in changes.items():
        gaps = np.abs(change.after - change.before)
        for place in np.flatnonzero(_moved(change, len(changes)) & (gaps >= _SCORES)).tolist():
            message = (
                f"{_percent(change.after[place])} of scores are {text}, against "
                f"{_percent(change.before)} on validation."
            )
            worst[place] = max(worst.get(place, (0.0, "")), (gaps[place], message))
    for place, (_, message) in worst.items():
        yield Alarm(check="scores", period=windows[place].start, message=message)


def load_alarms(change: Change, load: Load) -> Iterator[Alarm]:
    cap, per = load.capacity.alerts, load.capacity.per
    limits = np.append(cap, np.full(len(load.flagged), max(cap, _SURGE * change.before)))
    sure = change.high < _levels(len(limits), 1)
    for place in np.flatnonzero(sure & (change.after > limits)):
        flagged = f"{change.after[place]:,.1f}".removesuffix(".0")
        yield Alarm(
            check="load",
            period=load.starts[place - 1] if place else None,
            message=f"The rule flags {flagged} rows {'in this' if place else 'per'} {per}, against "
            f"a cap of {cap:,g} and a mean of {change.before:,.1f} on validation.",
        )


def requirement_alarms(
    scales: Mapping[Requirement, float],
    outcomes: Mapping[str, Change],
    windows: Sequence[Window],
    evidence: Evidence,
    *,
    swings: bool,
) -> Iterator[Alarm]:
    """A failed requirement is an alarm if the rule also does worse than on validation.

    So is one that fails by so much on all the rows that neither chance nor a few bad days can be
    the cause. `scales` sizes each requirement for all the rows, and `evidence` is theirs.
    """
    levels = _levels(len(windows), 2 * len(outcomes))
    worse = np.any(
        [(c.high if WORSE_WHEN_HIGHER[name] else c.low) < levels for name, c in outcomes.items()],
        axis=0,
    )
    blocks = [len(each.groups) for each in evidence.clusterings if each.kind == "time"]
    settled = not swings or min(blocks, default=0) >= _ENOUGH_BLOCKS
    for place, window in enumerate(windows):
        for each, scale in scales.items():
            if window.requirements[each.text] != "failed":
                continue
            tail = _LEVEL / 2 / len(scales)
            if worse[place] or (
                settled and not place and _fails(each, scale, window, evidence, tail)
            ):
                name = each.metric.name
                yield Alarm(
                    check="requirement",
                    period=window.start,
                    message=f"The requirement {each.text} fails: {name} is "
                    f"{_rounded(window.metrics[name])}.",
                )


def _fails(
    requirement: Requirement, scale: float, window: Window, evidence: Evidence, tail: float
) -> bool:
    """Whether it fails even with its 95% interval stretched to this one-sided level."""
    value, interval = (each[requirement.metric.name] for each in (window.metrics, window.intervals))
    assert isinstance(value, int | float) and isinstance(interval, tuple)
    clusters = min((len(each.groups) for each in clusterings(evidence)), default=window.rows)
    stretch = student(clusters, tail) / student(clusters)
    low, high = (value + stretch * (end - value) for end in interval)
    return verdict(requirement, (low, high), scale=scale) == "failed"
