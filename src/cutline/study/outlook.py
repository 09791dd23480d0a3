"""Before the test is spent: what it is likely to show, and what certifying would cost."""

import math

from cutline.counts.groups import ROWS, Evidence
from cutline.data.dataset import Dataset
from cutline.inference.claims import CERTIFIABLE
from cutline.inference.prospects import expected_width, prospect
from cutline.inference.table import clusterings, describe
from cutline.plan.goal import Goal
from cutline.results.inference import Certificate, CertifiedOption, Outlook
from cutline.study.contest import Contest
from cutline.study.evaluate import amount
from cutline.study.fitting import Fitted


def outlook(dataset: Dataset, contest: Contest) -> dict[str, Outlook]:
    """Each requirement's prospect on the test, by its text. Of the test, only its size is read."""
    ratio, winner = _size_ratio(dataset, contest), contest.rules[contest.champion]
    return {
        each.text: prospect(contest.evidence, winner, each, ratio)
        for each in (dataset.plan.goal.requirements if ratio else ())
    }


def goal_width(dataset: Dataset, contest: Contest) -> float | None:
    ratio, winner = _size_ratio(dataset, contest), contest.rules[contest.champion]
    metric = dataset.plan.goal.metric
    return expected_width(contest.evidence, winner, metric, ratio) if ratio else None


def certificate(goal: Goal, evidence: Evidence) -> Certificate | None:
    if goal.confidence is None:
        return None
    clustered = [each for each in clusterings(evidence) if each.kind != "row"]
    return Certificate(
        confidence=goal.confidence,
        requirements=[each.text for each in goal.requirements],
        basis=" and ".join(describe(evidence, c) for c in clustered) or describe(evidence, None),
        approximate=bool(clustered) or evidence.weighted,
    )


def certified_option(dataset: Dataset, fitted: Fitted, winner: str) -> CertifiedOption | None:
    """The winning score's threshold, had the goal asked for confidence."""
    goal = dataset.plan.goal
    possible = all(each.metric.name in CERTIFIABLE for each in goal.requirements)
    if goal.confidence is not None or not goal.requirements or not possible:
        return None
    fit = fitted.certifier.fits([winner])[winner]
    if fit.cell is None:
        return CertifiedOption(confidence=fitted.certifier.confidence, refused=fit.rejected)
    value = float(goal.metric(fit.curve.validation.at(fit.cell)))
    return CertifiedOption(
        confidence=fitted.certifier.confidence,
        threshold=dataset.source.scores[winner].unoriented(fit.threshold),
        value=None if math.isnan(value) else amount(value),
    )


def _size_ratio(dataset: Dataset, contest: Contest) -> float:
    test = dataset.parts.get("test")
    return 0.0 if test is None else test.rows / float(contest.evidence.totals[ROWS].sum())
