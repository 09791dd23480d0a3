"""A check, for the terminal."""

from cutline.results.check import Check
from cutline.views import sections
from cutline.views.assurance import assurance_lines
from cutline.views.page import Page


def check_page(check: Check) -> Page:
    page = Page()
    sections.accounts(page, check.rows)
    page.section("Serious", (each.message for each in check.findings if each.serious))
    page.section("Worth knowing", (each.message for each in check.findings if not each.serious))
    if not check.findings:
        page.heading("No faults found")
        page.say("cutline looked for duplicates, leaks, overlapping splits and too few positives.")
    page.section(
        "No rule meets the requirements yet",
        (f"{name}: {reason}." for name, reason in list(check.rejected.items())[:20]),
    )
    if selection := check.selection:
        page.heading(f"As the plan stands, select would choose {selection.rule}")
        sections.rule(page, selection)
        page.section("What the test can show", assurance_lines(selection))
    return page
