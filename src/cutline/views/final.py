"""A test result, for the terminal."""

from cutline.results.final import TestResult
from cutline.views import sections
from cutline.views.format import counted
from cutline.views.ledger import seal_lines
from cutline.views.page import Page

_TITLES = {
    "final": "Final test",
    "resplit": "Test after a resplit (not final)",
    "development": "Development result (not final)",
}
_MEANINGS = {
    "met": "the whole interval meets it",
    "inconclusive": "the interval lies on both sides of it",
    "failed": "the whole interval misses it",
}


def result_page(result: TestResult) -> Page:
    page = Page()
    page.heading(f"{_TITLES[result.status]}: {result.rule}")
    sections.rule(page, result)
    page.say(f"Goal: {result.goal}.", sections.trials(result))
    page.section("Ledger", seal_lines(result))
    page.section("Look into this", (f.message for f in result.selection.findings if f.serious))
    page.heading(f"On the test ({counted(result.test.rows, 'row')})")
    sections.figures(page, result, result.test, result.requirements)
    if result.requirements:
        page.heading("Requirements")
        rows = [
            [text, verdict, _MEANINGS[verdict]] for text, verdict in result.requirements.items()
        ]
        page.table(["requirement", "verdict", ""], rows, align="<<<")
    page.heading("Against the baselines")
    sections.against_baselines(page, result, result.test)
    sections.load(page, result)
    sections.accounts(page, result.rows)
    page.section("Limitations", result.limitations)
    sections.provenance(page, result)
    return page
