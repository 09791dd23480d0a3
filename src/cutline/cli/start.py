"""The commands for getting started."""

from pathlib import Path

import click

from cutline.cli import options
from cutline.cli.output import command_line, note, show, show_json, working
from cutline.views.page import Page


@click.command()
@click.argument(
    "name", type=click.Choice(["heuristic", "capacity", "flights"]), default="heuristic"
)
@click.option(
    "--dir",
    "folder",
    type=options.PATH,
    default="cutline-demo",
    help="Where to put NAME/plan.toml.",
)
@options.ledger
def demo(name: str, folder: Path, ledger: Path | None) -> None:
    """Write a worked study with its data, and run it."""
    from cutline.demos import run_demo

    plan = folder / name / "plan.toml"
    with working("Running"):
        pages = run_demo(name, plan, ledger=ledger)
    last = Page()
    last.heading("Next")
    last.say(f"Open {plan.with_name('report.html')}. Or edit the plan, and run it again:")
    last.verbatim(command_line("select", plan, ledger))
    show(Page.joined([*pages, last]))


@click.command()
@options.data
@options.label
@options.positive
@options.settings
@click.option("--output", "-o", type=options.PATH, default="plan.toml", help="The plan to write.")
def init(
    data: Path, label: str, positive: str | None, settings: tuple[str, ...], output: Path
) -> None:
    """Write a commented plan for a file."""
    from cutline.study.proposal import propose
    from cutline.views.plan import summary, write_plan

    with working("Reading"), options.keys_as_options():
        proposal = propose(
            data, label=label, settings=options.data_settings(settings, positive=positive)
        )
    write_plan(proposal, output)
    note(f"Wrote {output}. {summary(proposal)}")
    note(f"Read it, edit it, and then run: {command_line('check', output)}")


@click.command()
def schema() -> None:
    """Print the plan's JSON Schema, for editors."""
    from cutline.plan.convert import json_schema

    show_json(json_schema())


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that completes commands in this shell."""
    from click.shell_completion import shell_complete

    shell_complete(
        context.find_root().command, {}, "cutline", "_CUTLINE_COMPLETE", f"{shell}_source"
    )
