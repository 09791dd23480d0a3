"""The commands for getting started."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cutline.cli.app import (
    DataPath,
    Label,
    Ledger,
    Positive,
    Settings,
    command_line,
    data_settings,
    keys_as_options,
    note,
    show,
    show_json,
    working,
)


def demo(
    name: Annotated[
        Literal["heuristic", "capacity", "flights"], typer.Argument(help="Which study to run.")
    ] = "heuristic",
    folder: Annotated[Path, typer.Option("--dir", help="Where to put NAME/plan.toml.")] = Path(
        "cutline-demo"
    ),
    ledger: Ledger = None,
) -> None:
    """Write a worked study with its data, and run it."""
    from cutline.demos import run_demo
    from cutline.views.page import Page

    plan = folder / name / "plan.toml"
    with working("Running"):
        pages = run_demo(name, plan, ledger=ledger)
    last = Page()
    last.heading("Next")
    last.say(f"Open {plan.with_name('report.html')}. Or edit the plan, and run it again:")
    last.verbatim(command_line("select", plan, ledger))
    show(Page.joined([*pages, last]))


def init(
    data: DataPath,
    label: Label,
    positive: Positive = None,
    settings: Settings = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The plan to write.")] = Path(
        "plan.toml"
    ),
) -> None:
    """Write a commented plan for a file."""
    from cutline.study.proposal import propose
    from cutline.views.plan import summary, write_plan

    with working("Reading"), keys_as_options():
        proposal = propose(data, label=label, settings=data_settings(settings, positive=positive))
    write_plan(proposal, output)
    note(f"Wrote {output}. {summary(proposal)}")
    note(f"Read it, edit it, and then run: {command_line('check', output)}")


def schema() -> None:
    """Print the plan's JSON Schema, with which editors complete a plan."""
    from cutline.plan.convert import json_schema

    show_json(json_schema())
