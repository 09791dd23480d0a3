"""The commands of a study, in the order in which they are run."""

from pathlib import Path
from typing import Annotated

import typer

import cutline
from cutline.cli.app import (
    EVIDENCE_AGAINST,
    AsJson,
    Ledger,
    OnSpark,
    PlanPath,
    Reuse,
    command_line,
    note,
    rows,
    show,
    show_json,
    working,
)


def check(
    plan: PlanPath, as_json: AsJson = False, ledger: Ledger = None, spark: OnSpark = False
) -> None:
    """Look for leaks, duplicates and too small a test."""
    with working("Checking"):
        found = cutline.check(plan, data=rows(plan, spark), ledger=ledger)
    if as_json:
        return show_json(found)
    from cutline.views.check import check_page

    page = check_page(found)
    page.heading("Next")
    page.verbatim(command_line("select", plan, ledger, spark))
    return show(page)


def select(
    plan: PlanPath,
    volume: Annotated[
        float | None, typer.Option(help="Also forecast alerts at this multiple of the volume.")
    ] = None,
    resplit: Annotated[
        bool,
        typer.Option("--resplit", help="Go on although an earlier selection saw the test rows."),
    ] = False,
    as_json: AsJson = False,
    ledger: Ledger = None,
    spark: OnSpark = False,
) -> None:
    """Fit thresholds and choose a rule. Repeat at will: the test stays sealed."""
    with working("Selecting"):
        selection = cutline.select(
            plan, data=rows(plan, spark), ledger=ledger, resplit=resplit, volume=volume
        )
    if as_json:
        return show_json(selection)
    from cutline.views.selection import selection_page

    page = selection_page(selection)
    page.heading("Next")
    if selection.test_status == "sealed":
        page.say("Change the plan and select again as often as you like. Then open the test, once:")
    page.verbatim(
        command_line("report" if selection.test_status == "absent" else "test", plan, ledger, spark)
    )
    return show(page)


def test(
    plan: PlanPath,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 5 for an inconclusive requirement too.")
    ] = False,
    reuse: Reuse = None,
    as_json: AsJson = False,
    ledger: Ledger = None,
    spark: OnSpark = False,
) -> None:
    """Open the final test for the selected rule. The same decision replays its result."""
    from cutline.study.sealed import Sealed
    from cutline.views.final import result_page

    with working("Testing"):
        result = Sealed(cutline.Plan.load(plan), data=rows(plan, spark), ledger=ledger).open_test(
            reuse=reuse
        )
    if as_json:
        show_json(result)
    else:
        page = result_page(result)
        page.heading("Next")
        page.verbatim(command_line("report", plan, ledger, spark))
        page.verbatim(command_line("export --to sql", plan, ledger, spark))
        show(page)
    if set(result.requirements.values()) & {"failed", "inconclusive" if strict else "failed"}:
        raise typer.Exit(EVIDENCE_AGAINST)


def report(
    plan: PlanPath,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .html or .md file; report.html beside the plan."),
    ] = None,
    ledger: Ledger = None,
    spark: OnSpark = False,
) -> None:
    """Write the report: of the test if it is open, else of the selection."""
    from cutline.api import current

    with working("Reporting"):
        written = current(plan, data=rows(plan, spark), ledger=ledger).report(
            output or plan.with_name("report.html")
        )
    note(f"Wrote {written}")
