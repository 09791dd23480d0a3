"""A test result, for the terminal."""

from cutline.plan.goal import metric_requirements
from cutline.results.final import TestResult
from cutline.views import sections, sentences
from cutline.views.format import counted, metric_text
from cutline.views.ledger import seal_lines
from cutline.views.page import Page

_TITLES = {
    "final": "Final test",
    "resplit": "Test after a resplit (not final)",
    "development": "Development result (not final)",
}


def result_page(result: TestResult) -> Page:
    page = Page()
    page.heading(f"{_TITLES[result.status]}: {result.rule}")
    sections.rule(page, result)
    page.say(sentences.goal(result.selection), sentences.trials(result))
    page.section("Ledger", seal_lines(result))
    page.section("Look into this", sentences.warnings(result))
    page.heading(f"On the test ({counted(result.test.rows, 'row')})")
    sections.figures(page, result, result.test, result.requirements)
    if result.requirements:
        page.heading("Requirements")
        rows = [
            [
                text,
                sentences.limit(result, text),
                _interval(result, text),
                verdict,
                sentences.reason(result, text),
            ]
            for text, verdict in result.requirements.items()
        ]
        page.table(["requirement", "", "95% interval", "verdict", ""], rows, align="<<<<<")
    page.heading("Against the baselines")
    sections.against_baselines(page, result, result.test)
    sections.load(page, result)
    sections.accounts(page, result.rows)
    page.section("Limitations", result.limitations)
    sections.provenance(page, result)
    return page


def _interval(result: TestResult, text: str) -> str:
    """With the digits that it takes to see which side of the bound each end is on."""
    for each in metric_requirements([text]):
        name = each.metric.name
        if (interval := result.test.intervals[name]) is None:
            return "undefined"
        for digits in range(1, 9):
            ends = [metric_text(name, end, digits=digits) for end in interval]
            if metric_text(name, each.bound, digits=digits) not in ends or each.bound in interval:
                break
        return " to ".join(ends)
    return sentences.observed_load(result.capacity) if result.capacity else ""
