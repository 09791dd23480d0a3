"""Rules and baselines side by side, on validation or on the test."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np

from cutline.counts.groups import ROWS, WEIGHTS
from cutline.counts.tally import Both
from cutline.data.batch import EVERYTHING
from cutline.data.source import Source, baseline_key
from cutline.inference.gain import gain
from cutline.inference.intervals import intervals
from cutline.metrics import Counts, Floats
from cutline.results.evaluation import Evaluation, Gain
from cutline.results.selection import BaselineRule
from cutline.study.evaluate import describe
from cutline.study.measure import Measurer, Ranked

Threshold = tuple[str, float | None]  # a score's name, and a threshold where higher alerts


def baseline_threshold(source: Source, baseline: BaselineRule) -> Threshold:
    if baseline.source is None:
        return EVERYTHING, baseline.threshold
    key = baseline_key(baseline.source)
    score = source.scores[key]
    if baseline.threshold is None:
        return key, None
    at = score.sign * baseline.threshold
    return key, float(np.nextafter(at, np.inf)) if score.strict and not baseline.retuned else at


class Contest:
    """Measures `rules`, by score name, and pairs the `champion` among them with each baseline."""

    def __init__(
        self,
        measurer: Measurer,
        rules: Mapping[str, float | None],
        champion: str,
        baselines: Mapping[str, BaselineRule],
    ) -> None:
        self.measurer, self.champion = measurer, champion
        plan = measurer.plan
        self._goal, self._metrics = plan.goal, plan.goal.reported(costs=plan.costs is not None)
        others = [baseline_threshold(measurer.part.source, each) for each in baselines.values()]
        self.cuts = cuts = measurer.cuts([*rules.items(), *others])
        self.rules = {score: place for place, score in enumerate(rules)}
        self.baselines = {name: place for place, name in enumerate(baselines, len(rules))}
        self.cut = cuts[self.rules[champion]]
        pairs = [Both(self.cut, cuts[place]) for place in self.baselines.values()]
        self._unqueued = len(cuts) + len(pairs) if self.cut.kept is not None else 0
        unqueued = [replace(cut, kept=None) for cut in cuts] if self._unqueued else []
        self.measured = measurer.measure([*cuts, *pairs, *unqueued])
        self.evidence = self.measured.evidence
        scores = dict.fromkeys(cut.score for cut in cuts if cut.score != EVERYTHING)
        self.ranked = measurer.rank(list(scores), self.measured)

    def flagged(self, decision: int) -> int:
        """The decision that is this one without its queue."""
        return decision + self._unqueued

    def counts(self, decision: int) -> Counts:
        """With what capacity's requirements need."""
        counts, periods = self.evidence.counts(decision), self.measured.periods
        if periods is None or self.measurer.plan.capacity is None:
            return counts
        over = self.loads(decision) > self.measurer.plan.capacity.alerts * (1 + 1e-12)
        return counts._replace(periods=len(over), overflowing=int(over.sum()))

    def loads(self, decision: int) -> Floats:
        """The alerts in each capacity period of the split."""
        periods, span = self.measured.periods, self.measurer.part.periods
        assert periods is not None
        loads = np.zeros(len(span))
        loads[periods.keys - span.start] = periods.alerts[:, decision, WEIGHTS].sum(axis=1)
        return loads

    def evaluation(self, decision: int) -> Evaluation:
        plain = describe(self.evidence.counts(decision), self.evidence.totals, self._metrics)
        ranges, methods = intervals(self.evidence, decision, self._metrics)
        found = msgspec.structs.replace(plain, intervals=ranges, methods=methods)
        if (score := self.cuts[decision].score) != EVERYTHING:
            found = _with_ranking(found, self.ranked, score)
        if not self._unqueued:
            return found
        kept, flagged = self.evidence.alerts[[decision, self.flagged(decision)], ROWS].sum(axis=1)
        return msgspec.structs.replace(found, dropped=int(flagged - kept))

    def baseline_evaluations(self) -> dict[str, Evaluation]:
        return {name: self.evaluation(place) for name, place in self.baselines.items()}

    def gains(self) -> dict[str, Gain]:
        rule = self.rules[self.champion]
        return {
            name: gain(self.evidence, rule, place, place + len(self.baselines), self._goal)
            for name, place in self.baselines.items()
        }


def _with_ranking(evaluation: Evaluation, ranked: Ranked, score: str) -> Evaluation:
    """Add what is known of the score apart from any threshold."""
    auc = ranked.auc[score]
    known = auc is not None
    return msgspec.structs.replace(
        evaluation,
        missing_scores=ranked.missing[score],
        metrics=evaluation.metrics | {"auc": auc},
        intervals=evaluation.intervals | {"auc": ranked.delong.interval(score, auc)},
        methods=evaluation.methods | ({"auc": ranked.delong.method} if known else {}),
        undefined=evaluation.undefined | ({} if known else {"auc": "one class is absent"}),
    )
