"""A decision as JSON, SQL or Python that alerts on the same rows, or a refusal that says why."""

from typing import Literal

from cutline.decision import ExportedRule
from cutline.deploy.export.rule_file import as_json, load_rule
from cutline.deploy.export.terms import Untranslatable
from cutline.errors import InputError, listing, nearest

__all__ = ["DIALECTS", "export", "load_rule"]

DIALECTS = ("duckdb", "postgres", "sqlite", "spark", "snowflake", "bigquery")


def export(
    rule: ExportedRule,
    *,
    to: Literal["json", "sql", "python"],
    dialect: str = "duckdb",
    table: str = "rows",
) -> str:
    """Write a rule for use in production.

    Parameters
    ----------
    rule
        The decision, with its name and status.
    to
        "json" for a file that `load_rule` reads. "sql" for a condition to follow WHERE or, under
        the capacity modes "first_come" and "top", a query for the alerting rows. "python" for a
        module with `score(row)`, `alert(row)` and `alerts(rows)`.
    dialect
        One of `DIALECTS`.
    table
        The table that a query reads. Dots separate its catalog and schema.

    Raises
    ------
    InputError
        If the export could alert on other rows than the rule does. The message names the construct.
    """
    _check_choice("format", to, ("json", "sql", "python"))
    _check_choice("dialect", dialect, DIALECTS)
    subject = f"The rule {rule.rule!r} cannot be exported to {dialect if to == 'sql' else to}"
    if rule.decision.model is not None:
        raise InputError(
            f"{subject}: its score comes from a Python model. "
            "Store the model's score in a column, and write the rule over that column."
        )
    try:
        if to == "json":
            return as_json(rule)
        if to == "python":
            from cutline.deploy.export.python import as_python

            return as_python(rule)
        from cutline.deploy.export.query import as_sql

        return as_sql(rule, dialect, table)
    except Untranslatable as error:
        raise InputError(f"{subject}: {error}") from None
    except RecursionError:
        raise InputError(
            f"{subject}: it is nested too deeply. Compute part of it as a column."
        ) from None


def _check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(
            f"There is no export {what} {value!r}.{nearest(value, choices)} "
            f"Use one of {listing(choices)}."
        )
