"""The arguments and options that commands share."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from cutline.errors import InputError

PATH = click.Path(readable=False, path_type=Path)

plan = click.argument("plan", type=PATH)
data = click.argument("data", type=PATH)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
ledger = click.option(
    "--ledger", type=PATH, metavar="DIR", help="The ledger's folder, if not the usual .cutline."
)
spark = click.option("--spark", is_flag=True, help="Read the plan's files with Spark.")
reuse = click.option(
    "--reuse", metavar="REASON", help="Use test rows against the seal. This is recorded."
)
label = click.option("--label", required=True, help="The label's column, or a condition.")
positive = click.option(
    "--positive", help="The label value to alert on, unless it is 1, true or yes."
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    help="A key of [data], as in decimal=, or sheet=May.",
)


def data_settings(pairs: Sequence[str], **named: str | None) -> dict[str, object]:
    """Keys of [data], from `--set` and from options of their own. Commas separate a list."""
    settings: dict[str, object] = {key: value for key, value in named.items() if value is not None}
    for key, _, value in (pair.partition("=") for pair in pairs):
        key = key.strip().removeprefix("data.")
        settings[key] = value or None
        if value and key in ("columns", "negative", "unavailable"):
            settings[key] = value.split(",")
        elif key == "sheet" and value.isdecimal():
            settings[key] = int(value)
    return settings


@contextmanager
def keys_as_options() -> Iterator[None]:
    """For commands without a plan: say how to give the key that an error asks for."""
    try:
        yield
    except InputError as error:
        asked = re.findall(
            r"data\.(positive|negative|sheet|encoding|delimiter|decimal|date_format|columns)\b",
            str(error),
        )
        if not asked:
            raise
        option = "--positive VALUE" if asked[-1] == "positive" else f"--set {asked[-1]}=VALUE"
        raise InputError(f"{error} On the command line, that is {option}.") from None


def rows(plan: Path, spark: bool) -> object:
    """The value for `data=`: Spark's frames, or None for the plan's own files."""
    if not spark:
        return None
    from cutline.plan.plan import Plan
    from cutline.spark import read_plan

    return read_plan(Plan.load(plan))
