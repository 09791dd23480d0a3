"""The chosen rule on each value of each of `report.slices`."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Literal

import msgspec
import numpy as np

from cutline.counts.groups import MAX_CLUSTERS, ROWS, Clustering, Evidence, Groups
from cutline.counts.tally import Cut, Grouping, tally
from cutline.data.batch import NEGATIVE, POSITIVE, Batch
from cutline.data.formulas import Formula
from cutline.data.part import Part
from cutline.errors import InputError
from cutline.inference.blocks import block_of
from cutline.inference.intervals import intervals, verdict
from cutline.metrics import Ints
from cutline.plan.checks import duration
from cutline.plan.plan import Plan
from cutline.results.analysis import SliceValue
from cutline.study.analysis.figures import key_metrics
from cutline.study.contest import Contest
from cutline.study.evaluate import describe

MAX_VALUES = 200
TOO_FEW = 10  # rows of either class
_VALUES_READ = 20_000  # from each piece of a table, most rows first
_LONGEST = 200  # characters of a value
_HASH_BITS = 55  # leaves room above for the value's place


def slices(contest: Contest, *, refuse_continuous: bool) -> dict[str, list[SliceValue]]:
    """Past `MAX_VALUES`, a slice's rarer values are pooled."""
    part, found = contest.measurer.part, {}
    for text, formula in part.source.slices.items():
        values = _values(part, formula)
        if refuse_continuous and len(values) > MAX_VALUES and formula.kind == "DOUBLE":
            raise InputError(
                f"{formula.expression} is a number with over {MAX_VALUES} values, too many to show "
                f"one by one. Divide it, as in '{text} >= 100' or 'floor({text} / 10) * 10'."
            )
        found[text] = _measure(contest, formula, values[:MAX_VALUES])
    return found


_Value = tuple[str | None, int]  # as text, and its hash


def _text(formula: Formula) -> str:
    zero = f"WHEN {formula.sql} = 0 THEN 0" if formula.kind == "DOUBLE" else "WHEN false THEN NULL"
    return f"(CASE {zero} ELSE {formula.sql} END)::VARCHAR"  # so that -0.0 is 0.0


def _hashed(formula: Formula) -> str:
    """Rows are matched to values by hash: text is slow to fetch, and stays out of the query."""
    return f"hash({_text(formula)})"


def _values(part: Part, formula: Formula) -> list[_Value]:
    """From the most rows to the fewest."""
    rows: Counter[_Value] = Counter()
    for text, code, count in part.source.engine.partial(
        f"SELECT left({_text(formula)}, {_LONGEST}), {_hashed(formula)}, count(*) "
        f"FROM {part.table} GROUP BY 1, 2 ORDER BY 3 DESC, 1 NULLS FIRST LIMIT {_VALUES_READ}"
    ):
        rows[text.removesuffix(".0") if text and formula.kind == "DOUBLE" else text, code] += count
    return sorted(rows, key=lambda value: (-rows[value], value[0] is not None, value[0]))


@dataclass(frozen=True)
class _Clusters:
    """One of the split's clusterings, with the cluster of each row in the low `bits` of a key."""

    kind: Literal["row", "entity", "time"]
    unit: str
    pooled: bool
    keys: Callable[[Batch], Ints]
    bits: int

    def within(self, places: Callable[[Batch], Ints], batch: Batch) -> Ints:
        """A key for each pair of a value and a cluster."""
        return np.asarray((places(batch) << self.bits) | (self.keys(batch) & (2**self.bits - 1)))

    def of_value(self, pairs: Groups, place: int) -> Clustering:
        own = slice(*np.searchsorted(pairs.keys, np.array([place, place + 1]) << self.bits))
        groups = Groups(pairs.keys[own], pairs.totals[own], pairs.alerts[own], self.pooled)
        return Clustering(self.kind, self.unit, groups)


def _measure(contest: Contest, formula: Formula, values: list[_Value]) -> list[SliceValue]:
    part, score = contest.measurer.part, contest.champion
    hashes = np.array([code for _, code in values], np.uint64).view(np.int64)
    places = partial(_places, hashes, np.argsort(hashes))
    clusters = _clusters(contest)
    groupings: dict[str, Grouping] = {"value": Grouping(places)}
    groupings |= {each.kind: Grouping(partial(each.within, places)) for each in clusters}
    rows = part.scan([score], extra={"slice": _hashed(formula)})
    sums = tally(rows, [contest.cut, Cut(score, None, missing_alerts=True)], groupings)
    found, whole = [], sums["value"]
    for place, totals, alerts in zip(whole.keys.tolist(), whole.totals, whole.alerts, strict=True):
        own = tuple(each.of_value(sums[each.kind], place) for each in clusters)
        evidence = replace(contest.evidence, totals=totals, alerts=alerts, clusterings=own)
        pooled = place == len(values)
        found.append(
            _judge(part.source.plan, evidence, None if pooled else values[place][0], pooled)
        )
    return found


def _places(hashes: Ints, order: Ints, batch: Batch) -> Ints:
    """Each row's place among the listed values, or one past the last."""
    own = batch.extra["slice"].view(np.int64)
    places = order.take(np.searchsorted(hashes[order], own), mode="clip")
    return np.where(hashes[places] == own, places, len(hashes))


def _clusters(contest: Contest) -> list[_Clusters]:
    """A slice's intervals rest on the same clusters as those of the whole split."""
    measurer, evidence, found = contest.measurer, contest.evidence, []
    uneven = evidence.weighted or (evidence.costs is not None and evidence.costs.vary)
    for each in evidence.clusterings:
        if each.kind == "time":
            keys = measurer.time_keys.keys
            if measurer.part.source.calendar and (times := contest.measured.times):
                block = measurer.plan.report.block
                length = None if block is None else duration("report.block", block).days
                keys = partial(_blocks, keys, times.keys, length)
            bits = int(each.groups.keys.max()).bit_length()
        elif each.kind == "entity" or uneven:
            bits = (MAX_CLUSTERS - 1).bit_length() if each.groups.pooled else _HASH_BITS
            keys = attrgetter("entity" if each.kind == "entity" else "key")
        else:
            continue
        found.append(_Clusters(each.kind, each.unit, each.groups.pooled, keys, bits))
    return found


def _blocks(days: Callable[[Batch], Ints], present: Ints, length: int | None, batch: Batch) -> Ints:
    return block_of(days(batch), present, length=length)


def _judge(plan: Plan, evidence: Evidence, value: str | None, pooled: bool) -> SliceValue:
    """The first decision is the rule, and the second marks the rows without a score."""
    metrics, rows = key_metrics(plan), evidence.totals[ROWS]
    missing = int(evidence.alerts[1, ROWS].sum())
    plain = describe(evidence.counts(0), evidence.totals, metrics, missing_scores=missing)
    ranges, methods = intervals(evidence, 0, metrics)
    return SliceValue(
        value=value,
        pooled=pooled,
        evaluation=msgspec.structs.replace(plain, intervals=ranges, methods=methods),
        too_few=bool(min(rows[POSITIVE], rows[NEGATIVE]) < TOO_FEW),
        requirements={
            each.text: verdict(each, ranges[each.metric.name])
            for each in plan.goal.requirements
            if not each.metric.total
        },
    )
