"""Every rule's threshold, from training and validation rows."""

from dataclasses import dataclass, replace

import numpy as np

from cutline.counts.accounting import Setting
from cutline.counts.index import Index
from cutline.data.batch import TRAIN, VALIDATION
from cutline.data.dataset import Dataset
from cutline.data.development import Development
from cutline.data.source import Source, rule_key
from cutline.metrics import Floats
from cutline.search.fit import Fit, fit_thresholds, goal_problem
from cutline.search.problem import Problem
from cutline.study.bagging import bag
from cutline.study.baselines import tunable
from cutline.study.certify import Certifier
from cutline.study.measure import Measurer, missing_alerts, queue_of

_DRIVER_VALUES = 2_000_000
_USUAL_CONFIDENCE = 0.95  # to show what certifying would cost a plan that does not ask for it


@dataclass(frozen=True)
class Fitted:
    """`fits` is by score name, for the rules and the baselines that can be retuned."""

    index: Index
    problem: Problem
    measurer: Measurer
    fits: dict[str, Fit]
    certifier: Certifier


def fit_plan(dataset: Dataset, rows: Development) -> Fitted:
    plan, source = dataset.plan, dataset.source
    index = Index(rows.both, list(source.scores), _setting(dataset))
    measurer = Measurer(dataset.parts["validation"], rows.validation, index.accounting.contenders)
    problem = goal_problem(index, plan.goal, plan.requirements, plan.search.ties)
    thresholds = {key: _listed(source, key) for key in map(rule_key, plan.rules)}
    retuned: dict[str, Floats | None] = dict.fromkeys(tunable(source))
    if plan.goal.confidence is None:
        fits = fit_thresholds(index, thresholds | retuned, problem)
        curves = {key: fits[key].curve for key, each in thresholds.items() if each is not None}
    else:
        curves = index.at({key: each for key, each in thresholds.items() if each is not None})
    plain = not (source.entity or source.time or source.weight)
    certifier = Certifier(
        index,
        {key: curves.get(key) for key in thresholds},
        problem,
        plan.goal.requirements,
        plan.goal.confidence or _USUAL_CONFIDENCE,
        gather=None if plain else lambda cuts: measurer.measure(measurer.cuts(cuts)).evidence,
        queued=plan.capacity is not None and plan.capacity.queued,
    )
    if plan.goal.confidence is not None:
        fits = certifier.fits(list(thresholds)) | fit_thresholds(index, retuned, problem)
    elif plan.search.method == "bagged":
        fits |= bag(index, {key: fits[key] for key in thresholds}, problem)
    return Fitted(index, problem, measurer, fits, certifier)


def _listed(source: Source, key: str) -> Floats | None:
    listed = source.plan.thresholds
    return None if listed is None else source.scores[key].sign * np.array(listed, np.float64)


def _setting(dataset: Dataset) -> Setting:
    source = dataset.source
    parts = {
        split: dataset.parts[name]
        for split, name in ((TRAIN, "train"), (VALIDATION, "validation"))
        if name in dataset.parts
    }
    setting = Setting(
        rows=sum(part.rows for part in parts.values()),
        weighted=source.weight is not None,
        costs=dataset.plan.costs,
        missing_alerts=missing_alerts(source),
        queue=queue_of(source),
        periods={split: len(part.periods) for split, part in parts.items()},
    )
    return (
        replace(setting, values_in_memory=_DRIVER_VALUES) if source.engine.distributed else setting
    )
