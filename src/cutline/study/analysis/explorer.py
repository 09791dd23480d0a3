"""The chosen score on validation, at thresholds around the chosen one and across its range."""

import numpy as np

from cutline.counts.cells import Cells
from cutline.data.batch import POSITIVE, VALIDATION
from cutline.inference.comparison import near_best
from cutline.metrics import STANDARD, Counts, Floats
from cutline.results.analysis import Explorer
from cutline.results.evaluation import Evaluation
from cutline.search.problem import Constraint
from cutline.study.analysis.figures import amounts, key_metrics, series
from cutline.study.analysis.profile import Profile
from cutline.study.contest import Contest
from cutline.study.fitting import Fitted

ALL_SCORES = 500  # up to this many distinct scores are all explored
_QUANTILES = 81  # of each class
_STEPS = 50  # that widen with the distance from the chosen threshold, or from the top


def explored_thresholds(contest: Contest) -> Floats:
    """Ascending, on the scale where higher alerts."""
    sample, at = contest.ranked.sample, contest.cut.threshold
    scores = sample.scores[contest.champion]
    finite = np.abs(scores) < np.finfo(np.float64).max  # the sample's stand-in for infinity
    chosen = np.array([] if at is None else [at])
    distinct = np.unique(scores[finite])
    if len(distinct) <= ALL_SCORES:
        return np.union1d(distinct, chosen)
    positive = sample.label == POSITIVE
    classes = [np.sort(scores[finite & each]) for each in (positive, ~positive)]
    place = len(distinct) if at is None else np.searchsorted(distinct, at)
    picked = [
        *(
            each[np.linspace(0, len(each) - 1, _QUANTILES).astype(int)]
            for each in classes
            if len(each)
        ),
        *map(_thinning, (distinct[place:], distinct[:place][::-1])),
        *map(_thinning, (distinct[::-1], classes[1][::-1])),
    ]
    return np.union1d(np.concatenate(picked), chosen)


def explore(
    fitted: Fitted, contest: Contest, profile: Profile, thresholds: Floats, validation: Evaluation
) -> tuple[Explorer, tuple[float, float] | None]:
    """The curve, and the range of thresholds that do about as well as the chosen one."""
    plan, at = contest.measurer.plan, contest.cut.threshold
    cells = Cells(profile.ranges.low, profile.ranges.high, profile.cells.sums)
    curve = fitted.index.accounting.curve(contest.champion, cells, profile.missing, given=True)
    places = np.append(0, np.flatnonzero(np.isin(curve.thresholds, thresholds)))
    counts = Counts(*(each[places] if np.ndim(each) else each for each in curve.validation.counts))
    feasible = np.ones(len(places), bool)
    for each in plan.requirements:
        feasible &= Constraint(each, VALIDATION).met(curve)[places]
    shown = [profile.score.unoriented(each) for each in [None, *thresholds[::-1].tolist()]]
    chosen = 0 if at is None else len(thresholds) - int(np.searchsorted(thresholds, at))
    metrics = {"alerts": STANDARD["alerts"]} | key_metrics(plan)
    explorer = Explorer(
        thresholds=shown,
        chosen=chosen,
        tp=amounts(counts.tp),
        fp=amounts(counts.fp),
        fn=amounts(counts.fn),
        tn=amounts(counts.tn),
        metrics={name: series(metric, counts) for name, metric in metrics.items()},
        feasible=feasible.tolist(),
    )
    if at is None:
        return explorer, None
    interval = validation.intervals[plan.goal.metric.name]
    first, last = near_best(counts, chosen, plan.goal, feasible, interval=interval)
    run = [each for each in shown[first : last + 1] if each is not None]
    return explorer, (min(run), max(run))


def _thinning(scores: Floats) -> Floats:
    """The first few scores, then ever fewer of them."""
    return scores[np.geomspace(1, len(scores), _STEPS).astype(int) - 1] if len(scores) else scores
