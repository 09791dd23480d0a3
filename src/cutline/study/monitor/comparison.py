"""The new rows beside validation's."""

from collections.abc import Iterator

from cutline.counts.groups import ROWS, WEIGHTS, Evidence
from cutline.data.development import held_if_small
from cutline.data.part import Part
from cutline.data.source import Score
from cutline.metrics import Floats
from cutline.plan.sections import Per
from cutline.results.capacity import Load
from cutline.results.monitor import Alarm, Window
from cutline.study.contest import Contest
from cutline.study.measure import Measurer
from cutline.study.monitor import alarms
from cutline.study.monitor.changes import Change, load_change, share_change
from cutline.study.monitor.sums import ALERTS, FLAGGED, MISSING, QUANTILES, Probe, quantiles, sum_up
from cutline.study.monitor.windows import labels_lean, scale_of, window


class Comparison:
    """`contest` is the rule on the new rows.

    Attributes
    ----------
    windows
        All the new rows, and then each period. Without dates, the one period is all the rows.
    """

    def __init__(self, validation: Part, contest: Contest, per: Per | None) -> None:
        key, self._contest, self._per = contest.champion, contest, per
        self._goal = validation.source.plan.goal
        reference = Measurer(validation, held_if_small(validation, [key]))
        edges = quantiles(reference.rows, validation.rows, key)
        [cut] = reference.cuts([(key, contest.cut.threshold)])
        self._old = sum_up(reference, cut, edges, per)
        self._new = sum_up(contest.measurer, contest.cut, edges, per)
        self._scores = {
            _past(validation.source.scores[key], at): self._change("alert_rate", decision)
            for decision, at in enumerate(edges, QUANTILES)
        }
        evidence = reference.measure([cut]).evidence
        self._counts = evidence.counts(ALERTS)
        alerts = self._old.whole.alerts[0]
        self.validation = window(self._goal, None, evidence, alerts, [], self._counts)
        self.windows = list(self._windows())

    def alarms(self) -> Iterator[Alarm]:
        """Of every check but the load."""
        windows, evidence = self.windows, self._contest.evidence
        yield from alarms.rate_alarms(self._change("alert_rate", FLAGGED), windows)
        yield from alarms.score_alarms(self._scores, windows)
        yield from alarms.missing_alarms(self._change("alert_rate", MISSING), windows)
        counts = evidence.counts(ALERTS)
        scales = {each: scale_of(each, counts, self._counts) for each in self._goal.requirements}
        trusted = ("precision", "alert_rate") if labels_lean(evidence) else alarms.WORSE_WHEN_HIGHER
        outcomes = {name: self._change(name, ALERTS) for name in trusted}
        swings = self._old.units is not None
        yield from alarms.requirement_alarms(scales, outcomes, windows, evidence, swings=swings)

    def load_alarms(self, old: Load, new: Load) -> Iterator[Alarm]:
        flagged = self._old.whole.alerts[0, FLAGGED]
        weight = flagged[WEIGHTS].sum() / max(flagged[ROWS].sum(), 1) or 1.0
        return alarms.load_alarms(load_change(old, new, weight=weight), new)

    def _change(self, metric: str, decision: int) -> Change:
        return share_change(Probe(metric, decision), self._old, self._new, self._per)

    def _windows(self) -> Iterator[Window]:
        part, new, per = self._contest.measurer.part, self._new, self._per
        sets: list[tuple[str | None, Evidence, Floats]]
        sets = [(None, self._contest.evidence, new.whole.alerts[0])]
        if per and (calendar := part.source.calendar):
            for place, period in enumerate(new.periods.keys.tolist()):
                [name] = calendar.names(range(period, period + 1), per)
                sets.append((name, new.evidence(place, part), new.periods.alerts[place]))
        else:
            sets *= 2
        for place, (start, evidence, alerts) in enumerate(sets):
            shifts = [each.after[place] - each.before for each in self._scores.values()]
            yield window(self._goal, start, evidence, alerts, shifts, self._counts)


def _past(score: Score, at: float) -> str:
    return f"at {'least' if score.sign > 0 else 'most'} {score.unoriented(at):.6g}"
