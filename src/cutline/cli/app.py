"""The application, the options that commands share, and their output."""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from cutline import progress
from cutline.errors import InputError
from cutline.version import VERSION
from cutline.views.format import plain

if TYPE_CHECKING:
    from cutline.views.page import Page

EVIDENCE_AGAINST = 5  # the exit code for a complete result that shows a failure

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

PlanPath = Annotated[Path, typer.Argument(metavar="PLAN", help="The plan, a TOML file.")]
DataPath = Annotated[Path, typer.Argument(metavar="DATA", help="A file of rows, or a glob.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Ledger = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The ledger's folder, if not the usual .cutline.")
]
OnSpark = Annotated[bool, typer.Option("--spark", help="Read the plan's files with Spark.")]
Reuse = Annotated[
    str | None,
    typer.Option(metavar="REASON", help="Use test rows against the seal. This is recorded."),
]
Label = Annotated[str, typer.Option(help="The label's column, or a condition.")]
Positive = Annotated[
    str | None, typer.Option(help="The label value to alert on, unless it is 1, true or yes.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="A key of [data], as in decimal=, or sheet=May."
    ),
]


def data_settings(pairs: list[str] | None, **named: str | None) -> dict[str, object]:
    """Keys of [data], from `--set` and from options of their own. Commas separate a list."""
    settings: dict[str, object] = {key: value for key, value in named.items() if value is not None}
    for key, _, value in (pair.partition("=") for pair in pairs or ()):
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


def _version(wanted: bool) -> None:
    if wanted:
        print(f"cutline {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn scores into a decision rule that you can defend.

    To see it work, run `cutline demo`. To begin with your own rows, run `cutline init`.
    """


def rows(plan: Path, spark: bool) -> object:
    """The value for `data=`: Spark's frames, or None for the plan's own files."""
    if not spark:
        return None
    from cutline.plan.plan import Plan
    from cutline.spark import read_plan

    return read_plan(Plan.load(plan))


def write(text: str) -> None:
    """A result, to standard output, as UTF-8 whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.rstrip("\n").encode(errors="backslashreplace") + b"\n")
    sys.stdout.flush()


def show(page: "Page") -> None:
    write(page.text(colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))


def show_json(result: object) -> None:
    write(msgspec.json.format(msgspec.json.encode(result), indent=2).decode())


def note(text: str) -> None:
    print(plain(text, lines=True), file=sys.stderr)


def command_line(command: str, plan: Path, ledger: Path | None = None, spark: bool = False) -> str:
    """A command that the user can paste."""
    name, *options = command.split()
    moved = ["--ledger", str(ledger)] if ledger else []
    return shlex.join(["cutline", name, str(plan), *options, *moved, *["--spark"] * spark])


@contextmanager
def working(task: str) -> Iterator[None]:
    """On a terminal, show the time taken and the rows read so far."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), task, TimeElapsedColumn(), "{task.completed:,.0f} rows scanned")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        scanned = bar.add_task(task, total=None)
        with progress.watched(lambda count: bar.advance(scanned, count)):
            yield
