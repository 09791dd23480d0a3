"""From sums per cell to a curve: weights, costs, missing scores and capacity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cutline.counts.cells import Cells, Measures, Run, count_missing, count_runs, split_runs
from cutline.counts.curve import OVERFLOWING, Curve, SplitCurve
from cutline.counts.groups import COST, ROWS, WEIGHTS
from cutline.counts.queue import Contenders, Queue
from cutline.data.batch import CLASSES, NEGATIVE, POSITIVE, TRAIN, VALIDATION, Rows
from cutline.errors import InputError
from cutline.metrics import Floats
from cutline.plan.sections import Costs


@dataclass(frozen=True)
class Setting:
    """How some rows are to be counted.

    Attributes
    ----------
    missing_alerts
        The scores for which a missing value alerts.
    periods
        The number of capacity periods that each split spans.
    values_in_memory
        How many numbers may be gathered in this process.
    """

    rows: int
    weighted: bool = False
    costs: Costs | None = None
    missing_alerts: frozenset[str] = frozenset()
    queue: Queue | None = None
    periods: Mapping[int, int] = field(default_factory=dict)
    values_in_memory: int = 16_000_000

    @property
    def measures(self) -> Measures:
        return Measures(self.weighted, self.costs is not None and self.costs.vary)


class Accounting:
    """Turns any score's cells into a curve. `totals` is [measure, group]; `costs` is by group."""

    def __init__(
        self, setting: Setting, totals: Floats, costs: Floats, rows: Rows, names: Sequence[str]
    ) -> None:
        self._setting, self._measures = setting, setting.measures
        self.totals: dict[int, Floats] = {}
        for split in (TRAIN, VALIDATION):
            if totals[0, _groups(split)].any():
                sums = self._channels(totals[:, _groups(split), None])[0][:, 0]
                sums[COST] = self._cost_of_no_alerts(sums, costs[_groups(split)])
                if not (sums[POSITIVE] and sums[NEGATIVE]):
                    raise InputError("One class has a total weight of 0. A threshold needs both.")
                self.totals[split] = sums
        self.fit = min(self.totals)
        self.contenders: dict[str, Contenders] = {}
        if setting.queue and setting.queue.capacity.mode != "average":
            self.contenders = setting.queue.contenders(rows, names)
        self._events = {name: self._runs(each) for name, each in self.contenders.items()}

    def curve(self, name: str, cells: Cells, missing: Floats, *, given: bool = False) -> Curve:
        """With `given`, each cell's bottom is a threshold and there are no other candidates."""
        setting = self._setting
        alerting = _strictest_first(missing * (name in setting.missing_alerts), cells.sums)
        events = [
            _strictest_first(
                count_missing(runs, len(self._measures)),
                count_runs(runs, cells, len(self._measures)).sums,
            )
            for runs in self._events.get(name, ())
        ]
        splits = {split: self._split_curve(split, alerting, events) for split in self.totals}
        thresholds = np.append(np.inf, cells.low[::-1])
        if given:
            exact, candidate = np.ones(len(thresholds), bool), np.arange(len(thresholds)) > 0
        else:
            exact = np.append(True, (cells.low == cells.high)[::-1])
            candidate = alerting[0, _groups(self.fit)].any(axis=0) & np.isfinite(thresholds)
            candidate[0] = True
        return Curve(thresholds, candidate, exact, splits, self.fit)

    def _split_curve(self, split: int, alerting: Floats, events: list[Floats]) -> SplitCurve:
        setting, groups = self._setting, _groups(split)
        if setting.queue and setting.queue.capacity.queued:
            (rise, saved), (fall, unsaved) = (self._channels(each[:, groups]) for each in events)
            rise[COST] += unsaved
            fall[COST] += saved
            falls: Floats | None = fall
        else:
            rise, saved = self._channels(alerting[:, groups])
            if events:
                rise[OVERFLOWING] = events[0][0, groups].sum(axis=0)
            falls = None
            if setting.costs is not None:
                falls = np.zeros_like(rise)
                falls[COST] = saved
        periods = setting.periods.get(split, 0)
        return SplitCurve(self.totals[split], rise, falls, periods, setting.weighted, setting.costs)

    def _channels(self, sums: Floats) -> tuple[Floats, Floats | float]:
        """[measure, class, cell] as [channel, cell], and apart from it what alerts save."""
        channels = np.zeros((OVERFLOWING + 1, sums.shape[2]))
        channels[ROWS], channels[WEIGHTS] = sums[0], sums[int(self._measures.weight)]
        costs = self._setting.costs
        if costs is None:
            return channels, 0.0
        if self._measures.cost:
            channels[COST] = sums[-2].sum(axis=0)
            return channels, sums[-1].sum(axis=0)
        changes = np.array(
            [
                channels[POSITIVE] * (float(costs.tp) - float(costs.fn)),
                channels[NEGATIVE] * (float(costs.fp) - float(costs.tn)),
            ]
        )
        channels[COST] = np.maximum(changes, 0.0).sum(axis=0)
        return channels, np.maximum(-changes, 0.0).sum(axis=0)

    def _cost_of_no_alerts(self, totals: Floats, summed: Floats) -> float:
        costs = self._setting.costs
        if costs is None or costs.vary:
            return float(summed.sum())
        return float(totals[POSITIVE] * float(costs.fn) + totals[NEGATIVE] * float(costs.tn))

    def _runs(self, contenders: Contenders) -> tuple[list[Run], list[Run]]:
        """Sorted by the threshold at which rows come in, and by that at which they go out."""
        group, values = contenders.rows.group, self._measures.of(contenders.rows)
        leave = contenders.displaced_at > -np.inf
        coming = split_runs(group, contenders.scores, values)
        going = split_runs(group[leave], contenders.displaced_at[leave], [v[leave] for v in values])
        return [run.sort() for run in coming], [run.sort() for run in going]


def _groups(split: int) -> slice:
    return slice(split * CLASSES, (split + 1) * CLASSES)


def _strictest_first(missing: Floats, sums: Floats) -> Floats:
    return np.concatenate([missing[:, :, None], sums[:, :, ::-1]], axis=2)
