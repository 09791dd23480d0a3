"""The command for a quick look at one score."""

from pathlib import Path

import click

from cutline.cli import options
from cutline.cli.output import note, show, show_json, working


@click.command()
@options.data
@click.option("--score", required=True, help="A column or an SQL expression.")
@options.label
@options.positive
@click.option(
    "--direction",
    type=click.Choice(["higher", "lower"]),
    default="higher",
    help="Which scores alert.",
)
@click.option("--maximize", default="f1", help="The metric whose best is marked.")
@click.option("--require", multiple=True, help="A requirement on the best; may be repeated.")
@click.option("--weight", help="Each row's weight.")
@options.settings
@click.option("--output", "-o", type=options.PATH, help="Also write every threshold as CSV.")
@options.reuse
@options.as_json
@options.ledger
def sweep(
    data: Path,
    score: str,
    label: str,
    positive: str | None,
    direction: str,
    maximize: str,
    require: tuple[str, ...],
    weight: str | None,
    settings: tuple[str, ...],
    output: Path | None,
    reuse: str | None,
    as_json: bool,
    ledger: Path | None,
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
        | options.data_settings(settings, positive=positive, weight=weight),
        rules={"score": {"score": score, "direction": direction}},
        goal={"maximize": maximize, "require": require},
    )
    with working("Sweeping"), options.keys_as_options():
        swept = sweep_plan(plan, ledger=ledger, reuse=reuse)
    for each in swept.notes:
        note(each)
    if output:
        write_sweep(swept, output)
    if as_json:
        show_json(sweep_json(swept))
    else:
        show(sweep_page(swept))
