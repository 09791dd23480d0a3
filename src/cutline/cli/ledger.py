"""The commands that read the ledger."""

from pathlib import Path
from typing import Annotated

import typer

import cutline
from cutline.cli.app import (
    EVIDENCE_AGAINST,
    AsJson,
    Ledger,
    OnSpark,
    PlanPath,
    rows,
    show_json,
    working,
    write,
)
from cutline.views.format import plain


def log(
    plan: Annotated[
        Path | None,
        typer.Argument(metavar="[PLAN]", help="A plan whose ledger to list, if not this folder's."),
    ] = None,
    as_json: AsJson = False,
    ledger: Ledger = None,
) -> None:
    """List the ledger's selections and openings."""
    from cutline.study import sealed
    from cutline.views.ledger import log_lines

    found = sealed.log(ledger=ledger, folder=cutline.Plan.load(plan).folder if plan else Path.cwd())
    if as_json:
        show_json(found)
    else:
        write("\n".join(map(plain, log_lines(found))))


def verify(
    plan: PlanPath, as_json: AsJson = False, ledger: Ledger = None, spark: OnSpark = False
) -> None:
    """Recompute a stored result from the data, and say what differs."""
    from cutline.study.sealed import Sealed
    from cutline.views.ledger import verification_lines

    with working("Verifying"):
        found = Sealed(cutline.Plan.load(plan), data=rows(plan, spark), ledger=ledger).verify()
    if as_json:
        show_json(found)
    else:
        write("\n".join(map(plain, verification_lines(found))))
    if not found.same:
        raise typer.Exit(EVIDENCE_AGAINST)
