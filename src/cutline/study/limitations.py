"""What this study's evidence does not show. Each sentence appears only where it applies."""

from collections.abc import Iterator

from cutline.data.dataset import Dataset
from cutline.data.source import baseline_key
from cutline.plan.checks import RETUNED
from cutline.results.evaluation import Evaluation
from cutline.results.final import TestResult
from cutline.results.selection import Selection, Study
from cutline.study.findings import FEW_POSITIVES

_WEIGHS_ERRORS_ALIKE = ("accuracy", "f1", "mcc")


def selection_limitations(dataset: Dataset, selection: Selection) -> list[str]:
    return [
        *_of_validation(dataset, selection),
        *_of_rows(dataset, selection, "validation", selection.validation),
        *_of_study(dataset, selection),
    ]


def final_limitations(dataset: Dataset, result: TestResult) -> list[str]:
    return [
        *_of_decline(result),
        *_of_rows(dataset, result, "test", result.test),
        *_of_study(dataset, result.selection),
    ]


def _of_decline(result: TestResult) -> Iterator[str]:
    """The AUC owes nothing to the threshold, so a fall in it is the score's own."""
    before, after = (each.intervals["auc"] for each in (result.selection.validation, result.test))
    if before and after and after[1] < before[0]:
        aucs = [each.metrics["auc"] for each in (result.selection.validation, result.test)]
        yield (
            f"The score ranks the test clearly worse than validation (AUC {aucs[1]:.3f} against "
            f"{aucs[0]:.3f}). The rows may have drifted, or its model was trained on validation's."
        )


def _of_validation(dataset: Dataset, selection: Selection) -> Iterator[str]:
    plan = dataset.plan
    if selection.train is None:
        yield (
            "With no training split, the threshold was fitted on validation: its figures are "
            "in-sample."
        )
    elif selection.adjusted_on_validation:
        yield "The requirements on validation moved the threshold, so its figures are in-sample."
    if plan.goal.requirements and plan.goal.confidence is None:
        remedy = " goal.confidence certifies them." if selection.if_certified else ""
        yield (
            "The requirements are observed, not certified: a threshold on the edge of one misses "
            f"it on new data about half the time.{remedy}"
        )
    if selection.test_status == "absent":
        yield "There are no test rows, so these figures cannot be confirmed."


def _of_rows(dataset: Dataset, study: Study, split: str, evaluation: Evaluation) -> Iterator[str]:
    summary = study.rows.splits[split]
    for word, count in (("positive", summary.positives), ("negative", summary.negatives)):
        if count is not None and count < FEW_POSITIVES:
            rows = f"{count} {word} row{'s' * (count != 1)}"
            yield f"The {split} split has {'only ' * bool(count)}{rows}, so its figures are rough."
    if evaluation.unlabelled:
        text = f"{evaluation.unlabelled:,} {split} rows have no label and are not judged"
        text += " or costed" * bool(dataset.plan.costs)
        if evaluation.precision_range:
            low, high = evaluation.precision_range
            text += f"; once they are known, precision could be {low:.1%} to {high:.1%}"
        yield f"{text}."
    if evaluation.missing_scores:
        fate = "alert" if study.decision.missing_score == "alert" else "never alert"
        yield f"{evaluation.missing_scores:,} {split} rows have no score, and {fate}."
    if any(each.verdict is None and each.estimate is not None for each in study.gain.values()):
        yield f"The {split} split has too few clusters to say whether a gain is real."
    for name, rule in study.baseline_rules.items():
        if rule.unmet and rule.source is not None:
            yield (
                f"The baseline {name} misses {' and '.join(rule.unmet)} on validation, so it is "
                "not held to the same terms."
            )


def _of_study(dataset: Dataset, selection: Selection) -> Iterator[str]:
    plan, kind = dataset.plan, dataset.kind
    for name in plan.baselines:
        tunable = dataset.source.scores[baseline_key(name)].tunable
        if tunable and name + RETUNED not in selection.baselines:
            yield f"The baseline {name} is not retuned: no threshold of it meets the requirements."
    if selection.validation.metrics["alert_rate"] == 1:
        yield "The rule alerts on every validation row, so it separates nothing."
    if selection.candidates[selection.rule].on_grid_edge:
        yield "The threshold is at the edge of search.thresholds; a better one may lie outside."
    if selection.metric in _WEIGHS_ERRORS_ALIKE:
        costs = " [costs] is not part of it." if plan.costs else " Use [costs] if they differ."
        yield f"The goal, {selection.metric}, weighs a false alert and a miss alike.{costs}"
    if plan.data.time and kind in ("random", "entity"):
        how = "by entity" if kind == "entity" else kind
        yield f"The rows have times but the split is {how}, so it hides any drift over time."
    if kind in ("random", "entity", "order"):
        seed = f" with one seed ({plan.split.seed})" * (kind != "order")
        yield f"This is one split{seed}; another would give somewhat different figures."
    if plan.split.stratify:
        yield "The split is stratified, so correcting a label can move other rows between splits."
    if not (plan.data.time or plan.data.entity):
        yield "No time or entity is declared, so nothing is shown about drift or repeated users."
    if plan.capacity and plan.capacity.mode == "top":
        per = plan.capacity.per
        yield f"Capacity mode top holds only if rows can wait for the end of the {per}."
    if (count := len(plan.rules)) > 1:
        yield f"Only these {count:,} rules were tried; a better one may exist."
    yield from dataset.notes
    yield from plan.report.notes
