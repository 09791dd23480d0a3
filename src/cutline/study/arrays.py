"""The best threshold for one score, without a plan."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any, Literal

import numpy as np

from cutline.counts.accounting import Setting
from cutline.counts.groups import Clustering, Evidence
from cutline.counts.index import Index
from cutline.counts.tally import Cut, Grouping, tally
from cutline.data.arrays import SCORE, ArrayRows, array_rows, numbers, one_of
from cutline.data.batch import VALIDATION, MemoryRows, mix
from cutline.errors import InputError, NoFeasibleRuleError
from cutline.metrics import Floats
from cutline.plan.checks import listed_thresholds
from cutline.plan.goal import Goal, parse_goal
from cutline.plan.sections import Direction, MissingScore, Ties
from cutline.results.evaluation import Interval, Number
from cutline.search.fit import Fit, fit_thresholds, goal_problem
from cutline.search.problem import Problem
from cutline.study.evaluate import describe


@dataclass(frozen=True)
class BestThreshold:
    """A threshold with its counts and metrics on the rows that it was fitted to.

    A row alerts when `score >= threshold`, or `<=` for direction "lower". A threshold of None
    alerts on nothing, and a metric of None is undefined.
    """

    threshold: float | None
    direction: Direction
    positive: str
    rows: int
    tp: Number
    fp: Number
    tn: Number
    fn: Number
    unlabelled: int
    missing_scores: int
    metrics: dict[str, Number | None]
    _intervals: Callable[[], dict[str, Interval | None]] = field(repr=False, compare=False)

    @cached_property
    def intervals(self) -> dict[str, Interval | None]:
        """95% intervals for independent rows, made on first use. They are in-sample too."""
        return self._intervals()


def best_threshold(
    labels: Any,
    scores: Any,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    require: str | Sequence[str] = (),
    confidence: float | None = None,
    method: Literal["best", "bagged"] = "best",
    weights: Any = None,
    costs: Mapping[str, Any] | None = None,
    positive: Any = None,
    negative: Any = None,
    direction: Direction = "higher",
    ties: Ties = "strictest",
    thresholds: Sequence[float] | None = None,
    missing_score: MissingScore = "no_alert",
) -> BestThreshold:
    """Find the exact best threshold among all distinct finite scores and alerting on nothing.

    The figures are in-sample. Use a plan and `select` for figures that hold on new rows.

    Parameters
    ----------
    labels, scores
        A value for each row: a list, or a NumPy, pandas, Polars or Arrow array. They are matched
        by position. A row with a missing label can alert, but is neither right nor wrong.
    maximize, minimize
        The metric to optimize; give one of them.
    require
        Requirements such as "precision >= 0.8".
    confidence
        Certify the requirements for new rows like these, with this confidence, such as 0.95.
        The rows must be independent, and must not have been used to make the score.
    method
        "bagged" averages the best threshold over resamples, which usually does better on new rows.
    weights
        Each row's weight, which applies to every count.
    costs
        The cost of "tp", "fp", "fn" and "tn": each a number, or a value for each row.
    positive, negative
        The label values of each class. `positive` is needed unless the labels are 0/1, true/false
        or yes/no, and `negative` if there are more than two values.
    direction
        Whether "higher" or "lower" scores alert.
    ties
        Which of equally good thresholds to take: "strictest" or "loosest".
    thresholds
        The only thresholds to consider.
    missing_score
        Whether a missing score gives "no_alert" or an "alert".

    Raises
    ------
    NoFeasibleRuleError
        If no threshold meets the requirements, or none can be certified.

    Examples
    --------
    >>> best = best_threshold([0, 0, 1, 0, 1], [0.1, 0.3, 0.4, 0.6, 0.9], maximize="f1")
    >>> best.threshold, best.tp, best.metrics["f1"]
    (0.4, 2, 0.8)
    """
    goal = parse_goal(
        maximize=maximize,
        minimize=minimize,
        require=require,
        confidence=confidence,
        costs=costs is not None,
    )
    bagged = one_of("method", method, ("best", "bagged")) == "bagged"
    if bagged and (thresholds is not None or confidence is not None):
        raise InputError('method="bagged" cannot go with thresholds or confidence. Remove one.')
    one_of("ties", ties, ("strictest", "loosest"))
    missing_alerts = one_of("missing_score", missing_score, ("no_alert", "alert")) == "alert"
    data = array_rows(
        labels,
        scores,
        weights=weights,
        costs=costs,
        positive=positive,
        negative=negative,
        direction=direction,
    )
    sign = 1 if direction == "higher" else -1
    listed = None
    if thresholds is not None:
        listed = sign * np.array(
            listed_thresholds(tuple(numbers("thresholds", thresholds).tolist()))
        )
    setting = Setting(data.size, data.weighted, data.costs, frozenset([SCORE] * missing_alerts))
    index = Index(data.rows, [SCORE], setting)
    problem = goal_problem(index, goal, goal.requirements, ties)
    if confidence is None:
        fit = fit_thresholds(index, {SCORE: listed}, problem)[SCORE]
    else:
        fit = _certified(data, index, listed, problem, goal, missing_alerts)
    if bagged:
        from cutline.study.bagging import bag

        fit = bag(index, {SCORE: fit}, problem)[SCORE]
    if fit.cell is None:
        raise NoFeasibleRuleError(
            f"There is no answer: {fit.rejected}.", {SCORE: str(fit.rejected)}
        )
    side = fit.curve.validation
    found = describe(side.at(fit.cell), side.totals, goal.reported(costs=costs is not None))
    cut = Cut(SCORE, fit.threshold, missing_alerts)
    return BestThreshold(
        threshold=None if fit.threshold is None else sign * fit.threshold + 0.0,
        direction=direction,
        positive=data.positive,
        rows=found.rows,
        tp=found.tp,
        fp=found.fp,
        tn=found.tn,
        fn=found.fn,
        unlabelled=found.unlabelled,
        missing_scores=index.missing_rows(SCORE, VALIDATION),
        metrics=found.metrics,
        _intervals=partial(_intervals, data, cut, goal, side.totals, side.sums[:, fit.cell]),
    )


# Inference is imported on first use: SciPy takes far longer to load than a search takes to run.


def _certified(
    data: ArrayRows,
    index: Index,
    listed: Floats | None,
    problem: Problem,
    goal: Goal,
    missing_alerts: bool,
) -> Fit:
    from cutline.study.certify import Certifier
    from cutline.study.shortfall import advice

    def gather(thresholds: Sequence[tuple[str, float | None]]) -> Evidence:
        return _evidence(data, [Cut(score, at, missing_alerts) for score, at in thresholds])

    assert goal.confidence is not None
    curves = {SCORE: None if listed is None else index.at({SCORE: listed})[SCORE]}
    weighted = gather if data.weighted else None
    certifier = Certifier(index, curves, problem, goal.requirements, goal.confidence, weighted)
    fit = certifier.fits([SCORE])[SCORE]
    if fit.cell is None:
        message = f"There is no answer: {fit.rejected}. {advice(certifier)}".strip()
        raise NoFeasibleRuleError(message, {SCORE: str(fit.rejected)})
    return fit


def _intervals(
    data: ArrayRows, cut: Cut, goal: Goal, totals: Floats, alerts: Floats
) -> dict[str, Interval | None]:
    from cutline.inference.intervals import intervals

    evidence = Evidence(totals, alerts[None], (), costs=data.costs)
    if data.weighted or (data.costs and data.costs.vary):
        evidence = _evidence(data, [cut])
    return intervals(evidence, 0, goal.reported(costs=data.costs is not None))[0]


def _evidence(data: ArrayRows, cuts: Sequence[Cut]) -> Evidence:
    """Sums by row, which show how unequal the weights and costs are."""
    batches, start = [], 0
    for batch in data.priced().batches:
        batches.append(replace(batch, key=mix(np.arange(start, start + len(batch)))))
        start += len(batch)
    rows = tally(MemoryRows(batches), cuts, {"row": Grouping(attrgetter("key"), True)})["row"]
    return Evidence.of([Clustering("row", "rows", rows)], weighted=data.weighted, costs=data.costs)
