"""The chosen rule on the test rows. Only the seal calls this."""

from typing import Any

from msgspec.structs import fields, replace

from cutline.counts.groups import WEIGHTS
from cutline.data.dataset import Dataset
from cutline.data.development import held_if_small
from cutline.data.part import Part
from cutline.data.source import baseline_key, rule_key
from cutline.errors import within
from cutline.inference.intervals import verdict
from cutline.plan.goal import capacity_requirement
from cutline.plan.plan import Plan
from cutline.results.capacity import Load
from cutline.results.evaluation import Evaluation, Verdict
from cutline.results.final import Status, TestResult
from cutline.results.selection import Selection, Study
from cutline.study import capacity
from cutline.study.analysis import analyse_test
from cutline.study.contest import Contest
from cutline.study.limitations import final_limitations
from cutline.study.measure import Measurer


def contest_on(part: Part, selection: Selection) -> Contest:
    """The selection's rule and baselines on other rows, with every threshold frozen."""
    key = rule_key(selection.rule)
    rules = selection.baseline_rules
    scores = [key, *{baseline_key(r.source): 0 for r in rules.values() if r.source is not None}]
    at = selection.threshold
    threshold = None if at is None else part.source.scores[key].sign * at
    return Contest(Measurer(part, held_if_small(part, scores)), {key: threshold}, key, rules)


def verdicts(
    plan: Plan, evaluation: Evaluation, load: Load | None, *, scale: float
) -> dict[str, Verdict]:
    """`scale` is the size of these rows over validation's."""
    found = {
        each.text: verdict(each, evaluation.intervals[each.metric.name], scale=scale)
        for each in plan.goal.requirements
    }
    if load and (cap := capacity_requirement(plan.capacity)):
        found[cap.text] = capacity.capacity_verdict(cap, evaluation, load)
    return found


def evaluate_test(dataset: Dataset, part: Part, selection: Selection, status: Status) -> TestResult:
    """Compute the result; the caller records the opening before anyone sees it."""
    with within("the test rows"):
        contest = contest_on(part, selection)
    test, load = contest.evaluation(0), capacity.load(contest)
    scale = float(contest.evidence.totals[WEIGHTS].sum()) / selection.validation_size
    shared: dict[str, Any] = {
        each.name: getattr(selection, each.name) for each in fields(Study)
    } | {
        "baselines": contest.baseline_evaluations(),
        "gain": contest.gains(),
        "capacity": load,
        "rows": dataset.accounts(part),
        "plan_sha256": dataset.plan.sha256,
    }
    result = TestResult(
        **shared,
        status=status,
        test=test,
        requirements=verdicts(dataset.plan, test, load, scale=scale),
        scaled_limits={
            each.text: each.bound * scale for each in dataset.plan.requirements if each.metric.total
        },
        selection=selection,
    )
    return replace(
        result,
        analysis=analyse_test(contest, result),
        limitations=final_limitations(dataset, result),
    )
