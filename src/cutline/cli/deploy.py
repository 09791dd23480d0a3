"""The commands that take a rule to production."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cutline.cli.app import (
    EVIDENCE_AGAINST,
    AsJson,
    DataPath,
    Ledger,
    OnSpark,
    PlanPath,
    Reuse,
    Settings,
    data_settings,
    note,
    rows,
    show,
    show_json,
    working,
    write,
)

if TYPE_CHECKING:
    from cutline.decision import ExportedRule

_UNTESTED = "This rule is untested: `cutline test` has not been run for it."


def export(
    plan: PlanPath,
    to: Annotated[Literal["json", "sql", "python"], typer.Option(help="The form.")] = "json",
    dialect: Annotated[
        str, typer.Option(help="For SQL: duckdb, postgres, sqlite, spark, snowflake or bigquery.")
    ] = "duckdb",
    table: Annotated[str, typer.Option(help="The table that a ranked query reads.")] = "rows",
    ledger: Ledger = None,
    spark: OnSpark = False,
) -> None:
    """Print the exact rule, to run somewhere else."""
    from cutline.api import current, exported_rule

    result = current(plan, data=rows(plan, spark), ledger=ledger)
    write(result.export(to, dialect=dialect, table=table))
    _caution(exported_rule(result, result.sealed.plan))


def apply(
    plan: Annotated[
        Path, typer.Argument(metavar="PLAN|RULE.json", help="A plan, or a rule exported as JSON.")
    ],
    data: DataPath,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .csv, .tsv, .csv.gz or .parquet file.")
    ],
    settings: Settings = None,
    as_json: AsJson = False,
    ledger: Ledger = None,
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
            rule, data, output, settings=data_settings(settings), protected=inputs
        )
    if as_json:
        show_json(applied)
    else:
        show(applied_page(applied))
    _caution(rule)
    for each in applied.notes:
        note(each)


def monitor(
    plan: PlanPath,
    data: DataPath,
    per: Annotated[
        Literal["hour", "day", "week", "month"] | None, typer.Option(help="The period to judge by.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exit 5 unless every requirement is met.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a .html or .md report.")
    ] = None,
    settings: Settings = None,
    reuse: Reuse = None,
    as_json: AsJson = False,
    ledger: Ledger = None,
) -> None:
    """Check whether the rule still holds on newer rows. Exit 5 on an alarm."""
    from cutline.api import current
    from cutline.data.files.paths import expand
    from cutline.study.monitor import monitor_rule
    from cutline.views.monitor import monitor_page

    with working("Monitoring"):
        result = current(plan, ledger=ledger)
        found = monitor_rule(
            result.sealed, result, data, per=per, reuse=reuse, settings=data_settings(settings)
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
        raise typer.Exit(EVIDENCE_AGAINST)


def _caution(rule: "ExportedRule") -> None:
    if rule.status == "untested":
        note(_UNTESTED)
    if rule.where:
        note(f"The rule was studied on rows where {rule.where}. Give it only such rows.")
