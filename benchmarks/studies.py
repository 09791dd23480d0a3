"""Whole `select` processes, ledger included."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import peers
from benchmarks.files import write_plan, write_rows
from benchmarks.timing import agree, fastest_process, process, row, table

CUTLINE = [sys.executable, "-m", "cutline"]
LARGE = 10_000_000
WEIGHTED_COST = {
    "goal__minimize": "cost",
    "costs__fp": peers.FP_COST,
    "costs__fn": peers.FN_COST,
    "data__weight": "w",
}


def against_script(name, data, settings, arguments, target):
    plan = write_plan(data.with_name("plan.toml"), data, **settings)
    contenders = {
        "cutline": [*CUTLINE, "select", plan, "--json"],
        "script": [sys.executable, "-m", "benchmarks.peer_study", data, *arguments],
    }
    agree({key: json.loads(process(work).out)["threshold"] for key, work in contenders.items()})
    own, other = fastest_process(contenders, 3).values()
    row(name, f"{own:.2f} s", f"{other:.2f} s", f"{other / own:.1f}", str(target))


def main():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        table(
            "Whole select, 10 million rows, 8 rules", "Work", "cutline", "Script", "Ratio", "Target"
        )
        parquet = write_rows(folder / "rows.parquet", LARGE)
        against_script("Parquet", parquet, {}, ["f1"], 2.5)
        against_script(
            "Parquet, weights and costs", parquet, WEIGHTED_COST, ["cost", "weighted"], 2.5
        )
        against_script("CSV", write_rows(folder / "rows.csv", LARGE), {}, ["f1"], 1.5)

        table(
            "Growth of select, 8 rules, Parquet", "Rows", "Time", "Per million rows", "Peak memory"
        )
        for rows in (LARGE, 3 * LARGE, 10 * LARGE):
            plan = write_plan(folder / "plan.toml", write_rows(parquet, rows))
            ran = process([*CUTLINE, "select", plan, "--json"])
            each = f"{ran.seconds / rows * 1e6:.3f} s"
            row(f"{rows:,}", f"{ran.seconds:.1f} s", each, f"{ran.peak_gib:.2f} GiB")

        table("Start-up", "Work", "cutline", "import duckdb, numpy", "Ratio", "Target")
        process([*CUTLINE, "demo", "heuristic", "--dir", folder])
        own, floor = fastest_process(
            {
                "select": [*CUTLINE, "select", folder / "heuristic/plan.toml"],
                "imports": [sys.executable, "-c", "import duckdb, numpy"],
            },
            10,
        ).values()
        times = (f"{each * 1000:.0f} ms" for each in (own, floor))
        row("`select` on the 1,000-row exercise", *times, f"{own / floor:.1f}", "at most 3")


if __name__ == "__main__":
    main()
