"""The commands that take a rule to production."""

from typing import Annotated, Literal

import typer

from cutline.cli.app import Ledger, PlanPath, note, write


def export(
    plan: PlanPath,
    to: Annotated[Literal["json", "sql", "python"], typer.Option(help="The form.")] = "json",
    dialect: Annotated[
        str, typer.Option(help="For SQL: duckdb, postgres, sqlite, spark, snowflake or bigquery.")
    ] = "duckdb",
    table: Annotated[str, typer.Option(help="The table that a ranked query reads.")] = "rows",
    ledger: Ledger = None,
) -> None:
    """Print the exact rule, to run somewhere else."""
    from cutline.api import Selection, current

    result = current(plan, ledger=ledger)
    write(result.export(to, dialect=dialect, table=table))
    if isinstance(result, Selection):
        note("This rule is untested: `cutline test` has not been run for it.")


def apply() -> None:
    """Add the rule's score and alert to new rows."""


def monitor() -> None:
    """Check whether the rule still holds on newer rows."""
