"""How surely the new rows differ from validation: all of them together, and then each period."""

from dataclasses import dataclass

import numpy as np

from cutline.counts.groups import Groups
from cutline.inference.drift import Observed, Shares, design_effect, swing_chances, tails
from cutline.inference.table import clump
from cutline.metrics import Floats
from cutline.plan.sections import Per
from cutline.results.capacity import Load
from cutline.study.monitor.sums import POOLS, Probe, Sums, unit_of

# A swing is taken to last a week, so a month averages only four of them.
_IN_A_SWING = {"hour": 168, "day": 7, "week": 1, "month": 1}
_RARE = 1000  # a count is compared as a share of so many times the largest


@dataclass(frozen=True)
class Change:
    """Validation's value, and the new ones with the chances of so high and so low a value."""

    before: float
    after: Floats
    high: Floats
    low: Floats


def share_change(probe: Probe, old: Sums, new: Sums, per: Per | None) -> Change:
    before, whole, periods = map(probe.of, (old.whole, new.whole, new.periods))
    after = Shares(
        np.append(whole.hits, periods.hits),
        np.append(whole.among, periods.among),
        np.append(whole.rows, periods.rows),
    )
    weighted = design_effect(probe.of(old.rows)) if old.rows else 1.0
    clustered, effects = weighted, np.full(len(after.rows), weighted)
    if old.entities:
        size = _entity_size(probe, old.entities)
        clustered = float(np.clip(design_effect(probe.of(old.entities)), weighted, weighted * size))
        # The excess grows with the rows that an entity has in the window.
        sizes = _entity_sizes(probe, new) if new.entities else size
        effects += (clustered - weighted) * (sizes - 1) / max(size - 1, 1e-9)
    chances = swing_chances(probe.of(old.units), weighted) if old.units else None
    old_spans, new_spans = 1.0, np.ones(len(after.rows))
    if per and old.units and new.unit_periods is not None:
        units = np.unique(new.unit_periods, return_counts=True)[1]
        lasting = _IN_A_SWING[unit_of(per)]
        new_spans = np.maximum(np.append(units.sum(), units) / lasting, 1.0)
        old_spans = max(len(old.units) / lasting, 1.0)
    found = tails(
        Observed(before, clustered, old_spans), Observed(after, effects, new_spans), chances
    )
    return Change(float(before.value[0]), after.value, *found)


def load_change(old: Load, new: Load, *, weight: float) -> Change:
    """The mean load, then each capacity period's. `weight` is that of a typical flagged row."""
    earlier, later = (np.array(each.flagged, np.float64) for each in (old, new))
    exposure = _RARE * max(earlier.max(), later.max(), weight)

    def shares(counts: Floats, periods: Floats) -> Shares:
        return Shares(counts, periods * exposure, periods * exposure / weight)

    lasting = _IN_A_SWING[old.capacity.per]
    history, periods = shares(earlier, np.ones(len(earlier))), np.ones(len(later) + 1)
    periods[0] = len(later)
    counts = np.append(later.sum(), later)
    found = tails(
        Observed(history.total(), spans=max(len(earlier) / lasting, 1.0)),
        Observed(shares(counts, periods), spans=np.maximum(periods / lasting, 1.0)),
        swing_chances(history, 1.0),
    )
    return Change(old.mean, counts / periods, *found)


def _entity_size(probe: Probe, entities: Groups) -> float:
    """The rows of the entity that a typical row belongs to."""
    return max(float(clump(probe.of(entities).rows, entities.pooled)), 1.0)


def _entity_sizes(probe: Probe, sums: Sums) -> Floats:
    """The same in all the rows, and then in each period."""
    assert sums.entities is not None and sums.pools is not None
    rows = probe.of(sums.pools).rows
    period = np.searchsorted(sums.periods.keys, sums.pools.keys // POOLS)
    total, squares = np.bincount(period, rows), np.bincount(period, rows**2)
    # Pooling adds the products of different entities' rows, which this removes.
    sizes = (squares - total**2 / POOLS) / (1 - 1 / POOLS) / np.maximum(total, 1)
    return np.append(_entity_size(probe, sums.entities), np.maximum(sizes, 1.0))
