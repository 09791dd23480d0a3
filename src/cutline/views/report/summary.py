"""The first screen: the rule, its standing, its requirements and its gain over the baselines."""

from dataclasses import replace

from cutline.plan.goal import required_metrics
from cutline.results.evaluation import Gain
from cutline.results.final import TestResult
from cutline.results.selection import Selection, Study
from cutline.views import sentences
from cutline.views.format import (
    count_text,
    counted,
    difference_text,
    metric_text,
    percent_text,
    points,
)
from cutline.views.ledger import seal_lines
from cutline.views.report.blocks import (
    Block,
    Cell,
    Code,
    Document,
    Figures,
    Row,
    Table,
    badge,
    bullets,
    clipped,
    say,
)
from cutline.views.report.wording import (
    Result,
    estimate,
    is_weighted,
    judged_on,
    leading_metrics,
    selection_of,
    title,
)

_STANDINGS = {
    "final": Cell(
        "Final result", "The rule was fixed before these test rows were first used.", "chosen"
    ),
    "resplit": Cell(
        "Resplit result",
        "Not final: some of these test rows took part in an earlier selection.",
        "unsure",
    ),
    "development": Cell(
        "Development result", "Not final: these test rows had been used before.", "unsure"
    ),
    "sealed": Cell(
        "Test still sealed",
        "These figures are from validation, where the rule was chosen.",
        "quiet",
    ),
    "spent": Cell(
        "Test already spent",
        "These figures are from validation, where the rule was chosen. The test has been opened.",
        "unsure",
    ),
    "absent": Cell(
        "No test rows", "These figures are from validation, where the rule was chosen.", "unsure"
    ),
}
_MOST_FIGURES = 5


def summary(result: Result) -> Document:
    selection, (split, evaluation) = selection_of(result), judged_on(result)
    names = leading_metrics(result, "precision", "recall", "alerts", "cost", "auc")
    shown = [name for name in names if name in evaluation.metrics][:_MOST_FIGURES]
    in_sample = split == "validation" and selection.in_sample
    blocks = [
        *bullets(seal_lines(result) if _needs_explaining(result) else (), tone="unsure"),
        Code(result.condition),
        *say(*sentences.terms(result), sentences.goal(selection)),
        *bullets(sentences.warnings(result), tone="bad"),
        Figures({title(name): estimate(evaluation, name) for name in shown}),
        *say(
            f"On {counted(evaluation.rows, f'{split} row')}, with 95% intervals.",
            "Counts are weighted." * is_weighted(evaluation),
            "The threshold was set on these rows too, so the figures flatter it." * in_sample,
            tone="quiet",
        ),
        *_requirements(result),
        _baselines(result),
        *say(_failing_slices(result), tone="bad"),
    ]
    return Document("Decision rule report", clipped(result.rule), _standing(result), blocks)


def _standing(result: Result) -> Cell:
    if not isinstance(result, TestResult):
        return _STANDINGS[result.test_status]
    used = max(result.seal.seen_share, result.seal.opened_share)
    if result.status == "final" and used:
        note = f"The test was fresh, but for about {percent_text(used)} of its rows."
        return replace(_STANDINGS["final"], note=note)
    return _STANDINGS[result.status]


def _needs_explaining(result: Result) -> bool:
    """Whether the test's history qualifies the standing that heads the page."""
    seal = result.seal
    return bool(seal.first or seal.added or seal.changed or seal.openings or seal.conflicts)


def _requirements(result: Result) -> list[Block]:
    split, evaluation = judged_on(result)
    texts = list(result.requirements) if isinstance(result, TestResult) else result.require
    rows = []
    for text in texts:
        names = required_metrics([text])
        found = estimate(evaluation, names[0]) if names else _load(result)
        if isinstance(result, TestResult):
            verdict = badge(result.requirements[text], sentences.reason(result, text))
            limit = sentences.limit(result, text)
        else:
            verdict, limit = _before_the_test(result, text), ""
        rows.append(Row([Cell(text, limit), found, verdict]))
    return [Table(["Requirement", f"On {split}", "Verdict"], rows, "<><")] if rows else []


def _load(study: Study) -> Cell:
    assert study.capacity is not None
    most = f"{count_text(study.capacity.most)} at most"
    return Cell(sentences.observed_load(study.capacity), most)


def _before_the_test(selection: Selection, text: str) -> Cell:
    certificate = selection.certificate
    if certificate and text in certificate.requirements:
        return Cell("certified", f"at {percent_text(certificate.confidence)} confidence", "good")
    return badge("observed", "holds here, but is not confirmed")


def _baselines(result: Result) -> Table:
    name, rows = result.metric, []
    for baseline, found in result.baselines.items():
        gain, rule = result.gain[baseline], result.baseline_rules[baseline]
        verdict = "undefined" if gain.estimate is None else gain.verdict or "too few clusters"
        unmet = clipped(f"; misses {' and '.join(rule.unmet)}", 100) + " on validation"
        terms = clipped(rule.condition) + unmet * bool(rule.unmet and rule.source)
        rows.append(
            Row(
                [
                    Cell(clipped(baseline), terms),
                    Cell(metric_text(name, found.metrics[name])),
                    _gain(gain),
                    badge(verdict),
                ]
            )
        )
    change = "gain" if result.goal.startswith("maximize") else "saving"
    return Table(["Baseline", title(name), f"The rule's {change}", "The rule is"], rows, "<>><")


def _gain(gain: Gain) -> Cell:
    if gain.estimate is None:
        return Cell("undefined")
    ends = (difference_text(gain.metric, end) for end in gain.interval or ())
    return Cell(
        difference_text(gain.metric, gain.estimate) + points(gain.metric), " to ".join(ends)
    )


def _failing_slices(result: Result) -> str:
    values = [each for listed in result.analysis.slices.values() for each in listed]
    failing = sum("failed" in each.requirements.values() for each in values)
    return f"A requirement fails in {failing:,} of {counted(len(values), 'slice')}." * bool(failing)
