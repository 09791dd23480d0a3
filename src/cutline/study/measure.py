"""Fixed decisions on one split: from its rows to evidence for inference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter

import numpy as np

from cutline.counts.groups import ROWS, Clustering, Evidence, Groups
from cutline.counts.queue import Contenders, Queue
from cutline.counts.ranking import rank
from cutline.counts.tally import Both, Cut, Grouping, tally
from cutline.data.batch import CLASSES, NEGATIVE, POSITIVE, Batch, Rows
from cutline.data.part import Part
from cutline.data.periods import Calendar
from cutline.data.source import Source, rule_key
from cutline.inference.blocks import block_of, time_blocks
from cutline.inference.delong import DeLong, Sample
from cutline.metrics import Ints
from cutline.plan.sections import Per

_STRETCHES = 20  # clusters, where time is a plain number


def missing_alerts(source: Source) -> frozenset[str]:
    """The scores that alert when missing. A baseline is a condition, and null is not true."""
    plan = source.plan
    return frozenset(map(rule_key, plan.rules if plan.data.missing_score == "alert" else ()))


def queue_of(source: Source) -> Queue | None:
    capacity = source.plan.capacity
    if capacity is None or source.calendar is None:
        return None
    return Queue(capacity, source.calendar, missing_alerts(source))


@dataclass(frozen=True)
class Measured:
    """`times` is keyed as by `Measurer.time_keys`, and `periods` by capacity period."""

    evidence: Evidence
    times: Groups | None
    periods: Groups | None


@dataclass(frozen=True)
class Ranked:
    auc: dict[str, float | None]
    missing: dict[str, int]
    delong: DeLong
    sample: Batch


class Measurer:
    """Measures decisions on validation or test rows. `contenders` may spare it a pass."""

    def __init__(
        self, part: Part, rows: Rows, contenders: dict[str, Contenders] | None = None
    ) -> None:
        self.part, self.rows, self.plan = part, rows, part.source.plan
        self._contenders = contenders or {}
        self._missing_alerts = missing_alerts(part.source)

    def cuts(self, thresholds: Sequence[tuple[str, float | None]]) -> list[Cut]:
        """A cut for each score and threshold (where higher alerts), under the plan's queue."""
        cuts = [Cut(score, at, score in self._missing_alerts) for score, at in thresholds]
        queue = queue_of(self.part.source)
        if queue is None or not queue.capacity.queued:
            return cuts
        if absent := sorted({cut.score for cut in cuts} - self._contenders.keys()):
            self._contenders = self._contenders | queue.contenders(self.rows, absent)
        return [replace(cut, kept=_kept(self._contenders[cut.score], cut)) for cut in cuts]

    @property
    def time_keys(self) -> Grouping:
        """Each row's day, or its twentieth of the split's span where time is a plain number."""
        calendar, span = self.part.source.calendar, self.part.span
        assert span is not None
        return Grouping(
            partial(_periods, calendar, "day") if calendar else partial(_stretch, *span)
        )

    def measure(self, decisions: Sequence[Cut | Both]) -> Measured:
        source, capacity = self.part.source, self.plan.capacity
        groupings = {}
        if source.entity:
            groupings["entity"] = Grouping(attrgetter("entity"), clusters=True)
        if source.time:
            groupings["time"] = self.time_keys
        if not (source.entity or source.time) or source.weight or source.costs:
            groupings["row"] = Grouping(attrgetter("key"), clusters=True)
        if capacity and source.calendar:
            groupings["period"] = Grouping(partial(_periods, source.calendar, capacity.per))
        found = tally(self.rows, decisions, groupings)
        clusterings = []
        if source.entity:
            clusterings.append(Clustering("entity", "entities", found["entity"]))
        if source.time and source.calendar:
            clusterings.append(time_blocks(found["time"], length=self.plan.block_days))
        elif source.time:
            clusterings.append(Clustering("time", "stretches of time", found["time"]))
        if "row" in found and all(len(each.groups) < 2 for each in clusterings):
            clusterings.append(Clustering("row", "rows", _by_content(found["row"])))
        evidence = Evidence.of(
            clusterings, weighted=source.weight is not None, costs=self.plan.costs
        )
        return Measured(evidence, found.get("time"), found.get("period"))

    def rank(self, scores: Sequence[str], measured: Measured) -> Ranked:
        ranking = rank(self.rows, self.part.rows, scores, self._missing_alerts)
        sample = ranking.sample
        clusters = {} if sample.entity is None else {"entities": sample.entity}
        if measured.times is not None:
            keys = self.time_keys.keys(sample)
            if self.part.source.calendar:
                keys = block_of(keys, measured.times.keys, length=self.plan.block_days)
            unit = next(c.unit for c in measured.evidence.clusterings if c.kind == "time")
            clusters[unit] = keys
        rows = measured.evidence.totals[ROWS]
        labelled = (int(rows[NEGATIVE]), int(rows[POSITIVE]))
        delong = DeLong(
            Sample(sample.scores, sample.label == POSITIVE, sample.weight, clusters, labelled)
        )
        return Ranked(ranking.auc, ranking.missing, delong, sample)


def _kept(contenders: Contenders, cut: Cut) -> Ints:
    rows = contenders.rows
    assert rows.position is not None
    return np.sort(rows.position[contenders.kept(cut.threshold) & (rows.group >= CLASSES)])


def _periods(calendar: Calendar, per: Per, batch: Batch) -> Ints:
    assert batch.time is not None
    return calendar.periods(batch.time, per)


def _stretch(first: int, last: int, batch: Batch) -> Ints:
    assert batch.time is not None
    return (batch.time - first) // ((last - first) // _STRETCHES + 1)


def _by_content(rows: Groups) -> Groups:
    """Single rows in an order that does not depend on their places in the table."""
    if rows.pooled:
        return rows
    order = np.lexsort(np.hstack([rows.totals, rows.alerts.sum(axis=2)]).T)
    return Groups(rows.keys, rows.totals[order], rows.alerts[order])
