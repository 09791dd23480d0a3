"""The commands that take a rule to production."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from cutline.cli import options
from cutline.cli.output import EVIDENCE_AGAINST, note, show, show_json, working, write

if TYPE_CHECKING:
    from cutline.decision import ExportedRule

_UNTESTED = "This rule is untested: `cutline test` has not been run for it."


@click.command()
@options.plan
@click.option(
    "--to", type=click.Choice(["json", "sql", "python"]), default="json", help="The form."
)
@click.option(
    "--dialect",
    default="duckdb",
    help="For SQL: duckdb, postgres, sqlite, spark, snowflake or bigquery.",
)
@click.option("--table", default="rows", help="The table that a ranked query reads.")
@options.ledger
@options.spark
def export(
    plan: Path,
    to: Literal["json", "sql", "python"],
    dialect: str,
    table: str,
    ledger: Path | None,
    spark: bool,
) -> None:
    """Print the exact rule, to run somewhere else."""
    from cutline.api import current, exported_rule

    result = current(plan, data=options.rows(plan, spark), ledger=ledger)
    write(result.export(to, dialect=dialect, table=table))
    _caution(exported_rule(result, result.sealed.plan))


@click.command()
@click.argument("plan", type=options.PATH, metavar="PLAN|RULE.json")
@options.data
@click.option(
    "--output",
    "-o",
    type=options.PATH,
    required=True,
    help="A .csv, .tsv, .csv.gz or .parquet file.",
)
@options.settings
@options.as_json
@options.ledger
def apply(
    plan: Path,
    data: Path,
    output: Path,
    settings: tuple[str, ...],
    as_json: bool,
    ledger: Path | None,
) -> None:
    """Add the rule's score and alert to new rows."""
    from cutline.deploy.apply import apply_to_file
    from cutline.views.applied import applied_page

    with working("Applying"):
        if plan.suffix.lower() == ".json":
            from cutline.deploy.export import load_rule

            rule, inputs = load_rule(plan), [plan]
        else:
            from cutline.api import current, exported_rule

            result = current(plan, ledger=ledger)
            rule, inputs = exported_rule(result, result.sealed.plan), result.inputs()
        applied = apply_to_file(
            rule, data, output, settings=options.data_settings(settings), protected=inputs
        )
    if as_json:
        show_json(applied)
    else:
        show(applied_page(applied))
    _caution(rule)
    for each in applied.notes:
        note(each)


@click.command()
@options.plan
@options.data
@click.option(
    "--per", type=click.Choice(["hour", "day", "week", "month"]), help="The period to judge by."
)
@click.option("--strict", is_flag=True, help="Also exit 5 unless every requirement is met.")
@click.option("--output", "-o", type=options.PATH, help="Also write a .html or .md report.")
@options.settings
@options.reuse
@options.as_json
@options.ledger
def monitor(
    plan: Path,
    data: Path,
    per: str | None,
    strict: bool,
    output: Path | None,
    settings: tuple[str, ...],
    reuse: str | None,
    as_json: bool,
    ledger: Path | None,
) -> None:
    """Check whether the rule still holds on newer rows. Exit 5 on an alarm."""
    from cutline.api import current
    from cutline.data.files.paths import expand
    from cutline.study.monitor import monitor_rule
    from cutline.views.monitor import monitor_page

    with working("Monitoring"):
        result = current(plan, ledger=ledger)
        found = monitor_rule(
            result.sealed,
            result,
            data,
            per=per,
            reuse=reuse,
            settings=options.data_settings(settings),
        )
    if as_json:
        show_json(found)
    else:
        show(monitor_page(found))
    if found.status == "untested":
        note(_UNTESTED)
    if output:
        from cutline.views.report.monitor import write_report

        write_report(found, output, inputs=[*result.inputs(), *expand(data)])
        note(f"Wrote {output}")
    if found.alarms or (strict and set(found.overall.requirements.values()) - {"met"}):
        sys.exit(EVIDENCE_AGAINST)


def _caution(rule: "ExportedRule") -> None:
    if rule.status == "untested":
        note(_UNTESTED)
    if rule.where:
        note(f"The rule was studied on rows where {rule.where}. Give it only such rows.")
