"""What the seal adds to `select`. Run `python -m benchmarks.seal`."""

import argparse
import resource
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from msgspec.structs import replace

import cutline
from benchmarks.timing import process, row, table
from cutline.ledger.records import now
from cutline.ledger.store import Ledger

RULES = 8
# Whole processes that differ only in the seal. Any result carries the SHA-256 of its data.
START = """
import sys
from cutline.plan.plan import Plan
plan = Plan.load(sys.argv[1])
"""
UNSEALED = f"""{START}
from cutline.data.dataset import Dataset, open_tables
from cutline.study.select import choose
tables = open_tables(plan)
if len(sys.argv) > 2:
    from cutline.ledger.content import Contents
    contents = Contents(tables[None].paths)
dataset = Dataset(plan, tables)
choose(dataset)
if len(sys.argv) > 2:
    contents.of(dataset.source)
"""
SEALED = f"""{START}
from cutline.api import open_study
open_study(plan).select()
"""
Times = tuple[float, float]


def write_study(folder: Path, rows: int, seed: int) -> Path:
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < max(0.02, 100 / rows)
    scores = {f"s{n}": rng.normal(size=rows) + labels * (1 + n / RULES) for n in range(RULES)}
    frame = pl.DataFrame({"id": np.arange(rows), "y": labels} | scores)
    frame.write_parquet(folder / f"{rows}-{seed}.parquet")
    lines = ["[data]", f'path = "{rows}-{seed}.parquet"', 'label = "y"', 'id = "id"']
    lines += ["[goal]", 'maximize = "f1"', "[rules]", *(f'{name} = "{name}"' for name in scores)]
    plan = folder / f"{rows}-{seed}.toml"
    plan.write_text("\n".join(lines))
    return plan


def least(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, Times]:
    """The least wall time and the least CPU time of the processes that each contender starts."""
    found: dict[str, list[Times]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, work in contenders.items():
            wall, cpu = time.perf_counter(), children_cpu()
            work()
            found[name].append((time.perf_counter() - wall, children_cpu() - cpu))
    return {name: tuple(np.min(times, axis=0)) for name, times in found.items()}


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def overhead(folder: Path, rows: int, rounds: int) -> None:
    plan, kept = write_study(folder, rows, 0), folder / f"ledger-{rows}"
    python = [sys.executable, "-c"]
    process([*python, SEALED, plan], ledger=kept)
    contenders = {
        "No seal, no SHA-256": lambda: process([*python, UNSEALED, plan]),
        "No seal": lambda: process([*python, UNSEALED, plan, "hash"]),
        "Sealed, first time": lambda: process([*python, SEALED, plan]),
        "Sealed, again": lambda: process([*python, SEALED, plan], ledger=kept),
    }
    times = least(contenders, rounds)
    table(f"Selecting on {rows:,} rows", "Process", "Wall", "CPU")
    for name, own in times.items():
        pairs = zip(own, times["No seal"], strict=True)
        row(name, *(f"{each:.2f} s ({each / base - 1:+.0%})" for each, base in pairs))


def long_ledger(folder: Path, records: int, tables: int, rounds: int) -> None:
    """Each table has a real selection and opening. The other records repeat the selections."""
    ledger = Ledger(folder / "long")
    for seed in range(1, tables + 1):
        cutline.select(write_study(folder, 1000, seed), ledger=ledger.folder).open_test()
    ledger.refresh()
    selections = [each for name, each in ledger.records.items() if "selection" in name]
    with ledger.locked():
        for number in range(records - len(ledger.records)):
            ledger.append(replace(selections[number % tables], time=now(), plan_key=str(number)))
    plans = iter([write_study(folder, 1000, tables + 1 + n) for n in range(rounds)])
    known, short = folder / "1000-1.toml", folder / "short"
    cutline.select(known, ledger=short).open_test()
    command = [sys.executable, "-m", "cutline"]

    def on(where: Path, *arguments: object) -> Callable[[], object]:
        return lambda: process([*command, *arguments], ledger=where)

    contenders = {
        "`select` again, 2 records": on(short, "select", known),
        "`select` again": on(ledger.folder, "select", known),
        "`select` on new data": lambda: on(ledger.folder, "select", next(plans))(),
        "`test` again": on(ledger.folder, "test", known),
        "`log`": on(ledger.folder, "log"),
    }
    table(f"{records:,} records of {tables} tables of 1,000 rows", "Command", "Wall", "CPU")
    for name, times in least(contenders, rounds).items():
        row(name, *(f"{each:.2f} s" for each in times))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.seal", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[1000, 10_000_000])
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        for rows in arguments.rows:
            overhead(Path(folder), rows, arguments.rounds)
        if arguments.records:
            long_ledger(Path(folder), arguments.records, 100, arguments.rounds)


if __name__ == "__main__":
    main()
