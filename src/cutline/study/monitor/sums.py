"""One pass over validation and one over the new rows, for all the sums that monitoring needs."""

from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

import numpy as np

from cutline.counts.groups import COST, ROWS, Clustering, Evidence, Groups, to_counts
from cutline.counts.tally import Cut, Grouping, tally
from cutline.data.batch import Batch, Rows
from cutline.data.part import Part
from cutline.data.periods import Calendar
from cutline.inference.blocks import time_blocks
from cutline.inference.drift import Shares
from cutline.metrics import STANDARD, Floats, Ints
from cutline.plan.sections import Per
from cutline.study.measure import Measurer

# The decisions that are summed. One for each of validation's quantiles follows them.
ALERTS, FLAGGED, MISSING, QUANTILES = range(4)
POOLS = 64  # of each period's entities, or of its rows
_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_SAMPLE = 20_000
_ROWS_AS_WEIGHTS = [*range(ROWS.start, ROWS.stop)] * 2 + [COST]


def quantiles(rows: Rows, size: int, score: str) -> list[float]:
    """Scores spread through a sample that does not depend on how the rows are batched."""
    sample = rows.reduce(partial(_sampled, score, 1 + size // _SAMPLE), np.concatenate)
    if not len(sample):
        return []
    found: list[float] = np.unique(np.quantile(sample, _QUANTILES, method="lower")).tolist()
    return found


def _sampled(score: str, every: int, batch: Batch) -> Floats:
    assert batch.key is not None
    scores = batch.score(score)[batch.key % every == 0]
    return np.asarray(scores[~np.isnan(scores)])


@dataclass(frozen=True)
class Probe:
    """A proportion that is compared with validation's: a metric of one of the decisions."""

    metric: str
    decision: int

    def of(self, groups: Groups) -> Shares:
        totals, alerts = groups.totals, groups.alerts[:, self.decision]
        if self.decision >= QUANTILES:
            totals = totals - groups.alerts[:, MISSING]
        ratio = STANDARD[self.metric].ratio
        rows = ratio(to_counts(totals[:, _ROWS_AS_WEIGHTS], alerts[:, _ROWS_AS_WEIGHTS]))[1]
        return Shares(*ratio(to_counts(totals, alerts)), rows)


@dataclass(frozen=True)
class Sums:
    """The decisions' sums over one set of rows.

    Attributes
    ----------
    whole, periods
        One group; and one for each period, which is that same group without dates.
    units
        By day, by hour where periods are hours, or by stretch where time is a plain number.
    unit_periods
        The period of each of `units`.
    entities, rows
        By entity where there is one, and by row where rows differ in weight or cost.
    pools
        By period, and within it by a pool of entities or, failing those, of such rows.
    """

    whole: Groups
    periods: Groups
    units: Groups | None
    unit_periods: Ints | None
    entities: Groups | None
    rows: Groups | None
    pools: Groups | None

    def evidence(self, place: int, part: Part) -> Evidence:
        """What inference needs to know of one period."""
        plan, period, found = part.source.plan, self.periods.keys[place], []
        if self.pools is not None:
            own = _some(self.pools, self.pools.keys // POOLS == period)
            by_entity = self.entities is not None
            found.append(Clustering("entity" if by_entity else "row", "pools", own))
        if self.units is not None and (days := self.unit_periods == period).sum() > 1:
            found.append(time_blocks(_some(self.units, days), length=plan.block_days))
        totals, alerts = self.periods.totals[place], self.periods.alerts[place]
        return Evidence(totals, alerts, tuple(found), part.source.weight is not None, plan.costs)


def sum_up(measurer: Measurer, cut: Cut, edges: list[float], per: Per | None) -> Sums:
    """`cut` is the rule under its queue, and `edges` are validation's quantiles."""
    source = measurer.part.source
    calendar = source.calendar
    groupings = {"whole": Grouping(partial(_period, None, None))}
    if per and calendar:
        groupings["units"] = Grouping(partial(_period, calendar, unit_of(per)))
    elif source.time:
        groupings["units"] = measurer.time_keys
    if source.weight or source.costs:
        groupings["key"] = Grouping(attrgetter("key"), clusters=True)
    if source.entity:
        groupings["entity"] = Grouping(attrgetter("entity"), clusters=True)
    if pooled := next((name for name in ("entity", "key") if name in groupings), None):
        groupings["pools"] = Grouping(partial(_pool, calendar, per, pooled))
    decisions = [cut, replace(cut, kept=None), Cut(cut.score, None, missing_alerts=True)]
    found = tally(measurer.rows, decisions + [Cut(cut.score, at) for at in edges], groupings)
    periods, units, unit_periods = found["whole"], found.get("units"), None
    if per and calendar and units:
        starts = [calendar.start(unit, unit_of(per)) for unit in units.keys.tolist()]
        unit_periods = (
            units.keys if per == unit_of(per) else calendar.periods(np.array(starts), per)
        )
        periods = units.regroup(unit_periods)
    clusters = (found.get(name) for name in ("entity", "key", "pools"))
    return Sums(found["whole"], periods, units, unit_periods, *clusters)


def unit_of(per: Per) -> Per:
    """The shortest period whose swings matter."""
    return "hour" if per == "hour" else "day"


def _period(calendar: Calendar | None, per: Per | None, batch: Batch) -> Ints:
    if calendar is None or per is None:
        return np.zeros(len(batch), np.int64)
    assert batch.time is not None
    return calendar.periods(batch.time, per)


def _pool(calendar: Calendar | None, per: Per | None, hashes: str, batch: Batch) -> Ints:
    return np.asarray(_period(calendar, per, batch) * POOLS + getattr(batch, hashes) % POOLS)


def _some(groups: Groups, chosen: Ints) -> Groups:
    return Groups(groups.keys[chosen], groups.totals[chosen], groups.alerts[chosen])
