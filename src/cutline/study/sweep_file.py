"""A sweep of a file's rows, behind the seal."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from cutline.counts.ranking import rank
from cutline.data.batch import concatenate
from cutline.data.dataset import Dataset, open_tables
from cutline.data.development import development_rows
from cutline.errors import NoFeasibleRuleError
from cutline.plan.plan import Plan
from cutline.results.evaluation import Evaluation
from cutline.study.evaluate import describe
from cutline.study.fitting import fit_plan
from cutline.study.measure import missing_alerts
from cutline.study.sealed import guard
from cutline.study.sweep import Sweep, sweep_batch


@dataclass(frozen=True)
class SweptFile:
    """Every threshold, and the best one for the plan's goal."""

    plan: Plan
    inputs: list[Path]
    curve: Sweep
    threshold: float | None
    best: Evaluation
    auc: float | None
    notes: list[str]


def sweep_plan(plan: Plan, *, ledger: str | PathLike[str] | None, reuse: str | None) -> SweptFile:
    """For a plan with one rule, all of whose rows are validation."""
    dataset = Dataset(plan, open_tables(plan))
    notes = guard(dataset, ledger=ledger, reuse=reuse, purpose="sweep")
    rows = development_rows(dataset)
    [(key, score)] = dataset.source.scores.items()
    fitted = fit_plan(dataset, rows)
    fit = fitted.fits[key]
    if fit.cell is None:
        raise NoFeasibleRuleError(f"There is no answer: {fit.rejected}.")
    side, alerting = fit.curve.validation, missing_alerts(dataset.source)
    ranking = rank(rows.validation, dataset.parts["validation"].rows, [key], alerting)
    metrics = plan.goal.reported(costs=False)
    batch = rows.validation.reduce(lambda each: replace(each, key=None), concatenate)
    return SweptFile(
        plan,
        dataset.source.paths,
        sweep_batch(batch, key, score.direction, dataset.labels.shown, key in alerting),
        score.unoriented(fit.threshold),
        describe(side.at(fit.cell), side.totals, metrics, missing_scores=ranking.missing[key]),
        ranking.auc[key],
        notes,
    )
