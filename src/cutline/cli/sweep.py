"""The command for a quick look at one score."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cutline.cli.app import (
    AsJson,
    DataPath,
    Label,
    Ledger,
    Positive,
    Reuse,
    Settings,
    data_settings,
    keys_as_options,
    note,
    show,
    show_json,
    working,
)


def sweep(
    data: DataPath,
    score: Annotated[str, typer.Option(help="A column or an SQL expression.")],
    label: Label,
    positive: Positive = None,
    direction: Annotated[
        Literal["higher", "lower"], typer.Option(help="Which scores alert.")
    ] = "higher",
    maximize: Annotated[str, typer.Option(help="The metric whose best is marked.")] = "f1",
    require: Annotated[
        list[str] | None, typer.Option(help="A requirement on the best; may be repeated.")
    ] = None,
    weight: Annotated[str | None, typer.Option(help="Each row's weight.")] = None,
    settings: Settings = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write every threshold as CSV.")
    ] = None,
    reuse: Reuse = None,
    as_json: AsJson = False,
    ledger: Ledger = None,
) -> None:
    """Show one score at every threshold: in-sample, with no plan."""
    from cutline.plan.plan import Plan
    from cutline.study.sweep_file import sweep_plan
    from cutline.views.sweep import sweep_json, sweep_page, write_sweep

    plan = Plan(
        data={
            "validation": data,
            "label": label,
        }
        | data_settings(settings, positive=positive, weight=weight),
        rules={"score": {"score": score, "direction": direction}},
        goal={"maximize": maximize, "require": require or []},
    )
    with working("Sweeping"), keys_as_options():
        swept = sweep_plan(plan, ledger=ledger, reuse=reuse)
    for each in swept.notes:
        note(each)
    if output:
        write_sweep(swept, output)
    if as_json:
        show_json(sweep_json(swept))
    else:
        show(sweep_page(swept))
