"""The commands that read the ledger."""

import sys
from pathlib import Path

import click

import cutline
from cutline.cli import options
from cutline.cli.output import EVIDENCE_AGAINST, show_json, working, write
from cutline.views.format import plain


@click.command()
@click.argument("plan", type=options.PATH, required=False)
@options.as_json
@options.ledger
def log(plan: Path | None, as_json: bool, ledger: Path | None) -> None:
    """List selections and openings. They are those in a plan's ledger, or this folder's."""
    from cutline.study import sealed
    from cutline.views.ledger import log_lines

    found = sealed.log(ledger=ledger, folder=cutline.Plan.load(plan).folder if plan else Path.cwd())
    if as_json:
        show_json(found)
    else:
        write("\n".join(map(plain, log_lines(found))))


@click.command()
@options.plan
@options.as_json
@options.ledger
@options.spark
def verify(plan: Path, as_json: bool, ledger: Path | None, spark: bool) -> None:
    """Recompute a stored result from the data, and say what differs."""
    from cutline.api import open_study
    from cutline.views.ledger import verification_lines

    with working("Verifying"):
        found = open_study(plan, data=options.rows(plan, spark), ledger=ledger).verify()
    if as_json:
        show_json(found)
    else:
        write("\n".join(map(plain, verification_lines(found))))
    if not found.same:
        sys.exit(EVIDENCE_AGAINST)
