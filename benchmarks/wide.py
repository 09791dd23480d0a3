"""Every command and feature, at a usual size and at ten times that."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.files import write_plan, write_rows
from benchmarks.studies import CUTLINE
from benchmarks.timing import process, row, table

USUAL = 500_000
YEAR = 365 * 86_400
TIMED = {"data__id": "id", "data__time": "t", "split__by": "time"}
FLOOR = {"goal__maximize": "recall", "goal__require": ["precision >= 0.5"]}


def capacity(mode):
    return {"capacity__alerts": 40, "capacity__per": "day", "capacity__mode": mode}


FEATURES = {
    "a time split": TIMED,
    "a random split on text ids": {"data__id": "code", "split__by": "random"},
    **{
        f"capacity `{mode}`": TIMED | capacity(mode)
        for mode in ("average", "every", "first_come", "top")
    },
    "a requirement": TIMED | FLOOR,
    "certification": TIMED | FLOOR | {"goal__confidence": 0.95},
    "bagging": TIMED | {"search__method": "bagged"},
    "an entity for every 5 rows": TIMED | {"data__entity": "card"},
    "costs per row": TIMED | {"goal__minimize": "cost", "costs__fp": 1, "costs__fn": "c"},
    "three slices": TIMED | {"report__slices": ["country", "w", "c > 1"]},
}


def payments(path, rows, first_day="2024-01-01"):
    """Rows in no order of time."""

    def more(draw, size, start):
        ids = np.arange(start, start + size)
        return {
            "id": ids,
            "code": np.char.add("p-", ids.astype(str)),
            "t": np.datetime64(first_day, "s") + draw.integers(0, YEAR, size),
            "card": draw.integers(0, rows // 5, size),
            "country": draw.choice(["DE", "FR", "GB", "US", "BR"], size),
        }

    return write_rows(path, rows, more=more)


def timings(folder, scale):
    """Each piece of work, with its process."""
    data = payments(folder / "rows.parquet", USUAL * scale)
    later = payments(folder / "later.parquet", USUAL * scale + 1, "2025-01-01")

    def select(data, **settings):
        return process([*CUTLINE, "select", write_plan(folder / "plan.toml", data, **settings)])

    for name, settings in FEATURES.items():
        yield f"`select` with {name}", select(data, **settings)
    plan = write_plan(folder / "plan.toml", data, **TIMED, **FLOOR, **capacity("first_come"))
    for command in (
        ["init", data, "--label", "y", "-o", folder / "proposed.toml"],
        ["check", plan],
        ["select", plan],
        ["test", plan],
        ["report", plan],
        ["export", plan, "--to", "sql"],
        ["verify", plan],
        ["apply", plan, later, "-o", folder / "scored.parquet"],
        ["monitor", plan, later],
        ["sweep", later, "--score", "a", "--label", "y"],
    ):
        yield f"`{command[0]}`", process([*CUTLINE, *command], ledger=folder / "ledger")

    small = write_rows(folder / "small.parquet", 100_000)
    rules = {f"rules__r{n}": f"a + {n / 100} * b" for n in range(50 * scale)}
    yield "`select` with 50 rules, 100,000 rows", select(small, **rules)
    extra = lambda draw, size, start: {f"x{n}": draw.random(size) for n in range(100 * scale)}  # noqa: E731
    yield (
        "`select` with 100 columns, 20,000 rows of CSV",
        select(write_rows(folder / "wide.csv", 20_000, more=extra)),
    )
    yield "`select` on 20,000 rows of xlsx", select(workbook(folder, 20_000 * scale))


def workbook(folder, rows):
    import polars as pl

    pl.read_parquet(write_rows(folder / "sheet.parquet", rows)).write_excel(folder / "rows.xlsx")
    return folder / "rows.xlsx"


def main():
    table(f"Everything else ({USUAL:,} rows, 8 rules)", "Work", "Usual", "Ten times", "Its peak")
    with TemporaryDirectory() as usual, TemporaryDirectory() as larger:
        for (name, one), (_, ten) in zip(
            timings(Path(usual), 1), timings(Path(larger), 10), strict=True
        ):
            row(name, f"{one.seconds:.1f} s", f"{ten.seconds:.1f} s", f"{ten.peak_gib:.2f} GiB")


if __name__ == "__main__":
    main()
