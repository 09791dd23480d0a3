"""The commands of a study, in the order in which they are run."""

import sys
from pathlib import Path

import click

import cutline
from cutline.cli import options
from cutline.cli.output import EVIDENCE_AGAINST, command_line, note, show, show_json, working


@click.command()
@options.plan
@options.as_json
@options.ledger
@options.spark
def check(plan: Path, as_json: bool, ledger: Path | None, spark: bool) -> None:
    """Look for leaks, duplicates and too small a test."""
    with working("Checking"):
        found = cutline.check(plan, data=options.rows(plan, spark), ledger=ledger)
    if as_json:
        return show_json(found)
    from cutline.views.check import check_page

    page = check_page(found)
    page.heading("Next")
    page.verbatim(command_line("select", plan, ledger, spark))
    return show(page)


@click.command()
@options.plan
@click.option("--volume", type=float, help="Also forecast alerts at this multiple of the volume.")
@click.option(
    "--resplit", is_flag=True, help="Go on although an earlier selection saw the test rows."
)
@options.as_json
@options.ledger
@options.spark
def select(
    plan: Path, volume: float | None, resplit: bool, as_json: bool, ledger: Path | None, spark: bool
) -> None:
    """Fit thresholds and choose a rule. Repeat at will: the test stays sealed."""
    with working("Selecting"):
        selection = cutline.select(
            plan, data=options.rows(plan, spark), ledger=ledger, resplit=resplit, volume=volume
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


@click.command()
@options.plan
@click.option("--strict", is_flag=True, help="Exit 5 for an inconclusive requirement too.")
@options.reuse
@options.as_json
@options.ledger
@options.spark
def test(
    plan: Path, strict: bool, reuse: str | None, as_json: bool, ledger: Path | None, spark: bool
) -> None:
    """Open the final test for the selected rule. The same decision replays its result."""
    from cutline.api import open_study
    from cutline.views.final import result_page

    with working("Testing"):
        result = open_study(plan, data=options.rows(plan, spark), ledger=ledger).open_test(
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
        sys.exit(EVIDENCE_AGAINST)


@click.command()
@options.plan
@click.option(
    "--output", "-o", type=options.PATH, help="A .html or .md file; report.html beside the plan."
)
@options.ledger
@options.spark
def report(plan: Path, output: Path | None, ledger: Path | None, spark: bool) -> None:
    """Write the report. It is of the test if that is open, else of the selection."""
    from cutline.api import current

    with working("Reporting"):
        written = current(plan, data=options.rows(plan, spark), ledger=ledger).report(
            output or plan.with_name("report.html")
        )
    note(f"Wrote {written}")
