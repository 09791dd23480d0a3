"""The command for a quick look at one score."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from cutline.cli.app import AsJson, DataPath, Ledger, Reuse, note, show, show_json, working


def sweep(
    data: DataPath,
    score: Annotated[str, typer.Option(help="A column or an SQL expression.")],
    label: Annotated[str, typer.Option(help="The label's column, or a condition.")],
    positive: Annotated[
        str | None, typer.Option(help="The label value to alert on, unless it is 1, true or yes.")
    ] = None,
    direction: Annotated[
        Literal["higher", "lower"], typer.Option(help="Which scores alert.")
    ] = "higher",
    maximize: Annotated[str, typer.Option(help="The metric whose best is marked.")] = "f1",
    require: Annotated[
        list[str] | None, typer.Option(help="A requirement on the best; may be repeated.")
    ] = None,
    weight: Annotated[str | None, typer.Option(help="Each row's weight.")] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any other [data] key, as decimal=,"),
    ] = None,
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

    more = {key.removeprefix("data."): v for key, _, v in (s.partition("=") for s in setting or ())}
    plan = Plan(
        data={"validation": data, "label": label, "positive": positive, "weight": weight} | more,
        rules={"score": {"score": score, "direction": direction}},
        goal={"maximize": maximize, "require": require or []},
    )
    with working("Sweeping"):
        swept = sweep_plan(plan, ledger=ledger, reuse=reuse)
    for each in swept.notes:
        note(each)
    if output:
        write_sweep(swept, output)
    if as_json:
        show_json(sweep_json(swept))
    else:
        show(sweep_page(swept))
