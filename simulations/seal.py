"""Does the seal know used rows again, and let fresh ones pass? Run `python -m simulations.seal`.

Each run selects and opens a test on a random table. Changed exports of that table must then be
refused, and unrelated tables made by the same process must give a final result.
"""

import argparse
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import cutline
from cutline.errors import NotFreshError

Rng = np.random.Generator


@dataclass(frozen=True)
class World:
    """A kind of table. With `levels`, the scores take only that many values."""

    rows: int
    rate: float
    levels: int | None
    features: bool
    has_id: bool
    timed: bool

    @classmethod
    def draw(cls, rng: Rng) -> "World":
        return cls(
            rows=int(rng.choice([600, 1500, 4000])),
            rate=float(rng.choice([0.05, 0.2, 0.5])),
            levels=[None, None, 100, 5][rng.integers(4)],
            features=bool(rng.random() < 0.6),
            has_id=bool(rng.random() < 0.5),
            timed=bool(rng.random() < 0.3),
        )

    def score(self, labels: np.ndarray, rng: Rng) -> np.ndarray:
        scores = 1 / (1 + np.exp(1 - 1.5 * labels - rng.normal(size=len(labels))))
        return np.round(scores * self.levels) / self.levels if self.levels else scores

    def table(self, rng: Rng, *, month: int = 0, first_id: int = 1) -> pl.DataFrame:
        labels = (rng.random(self.rows) < self.rate).astype(int)
        columns = {"y": labels, "a": self.score(labels, rng), "b": self.score(labels, rng)}
        if self.has_id:
            columns["id"] = first_id + np.arange(self.rows)
        if self.timed:
            days = 30 * month + np.arange(self.rows) * 30 // self.rows
            columns["day"] = np.datetime64("2024-01-01") + days
        if self.features:
            columns["amount"] = np.round(rng.lognormal(4, 1, self.rows), 2)
            columns["country"] = rng.choice(["fr", "de", "us"], self.rows)
            columns["customer"] = [f"c{n}" for n in rng.integers(0, self.rows // 3, self.rows)]
        return pl.DataFrame(columns)

    def plan(self, path: Path, rule: str, seed: int = 0) -> cutline.Plan:
        data = {"path": str(path), "label": "y"}
        data |= {"id": "id"} if self.has_id else {}
        data |= {"time": "day"} if self.timed else {}
        split = {} if self.timed else {"seed": seed}
        return cutline.Plan(data=data, split=split, rules={"r": rule}, goal={"maximize": "youden"})


Change = Callable[[World, pl.DataFrame, Rng], pl.DataFrame]
CHANGES: dict[str, Change] = {
    "reordered": lambda world, rows, rng: rows[rng.permutation(len(rows))],
    "column added": lambda world, rows, rng: rows.with_columns(new=rng.random(len(rows))),
    "column dropped": lambda world, rows, rng: rows.drop("b"),
    "re-scored": lambda world, rows, rng: rows.with_columns(
        a=world.score(rows["y"].to_numpy(), rng)
    ),
    "1% of rows fewer": lambda world, rows, rng: rows.filter(rng.random(len(rows)) > 0.01),
    "1% of rows more": lambda world, rows, rng: pl.concat(
        [rows, world.table(rng, first_id=10**6).tail(world.rows // 100)], how="diagonal"
    ),
    "single precision": lambda world, rows, rng: rows.cast({pl.Float64: pl.Float32}),
}
UNRELATED: dict[str, Change] = {
    "other data, same ids and dates": lambda world, rows, rng: world.table(rng),
    "next month, new ids": lambda world, rows, rng: world.table(rng, month=1, first_id=10**6),
    "next month, same ids": lambda world, rows, rng: world.table(rng, month=1),
}


@dataclass
class Tally:
    runs: Counter[str] = field(default_factory=Counter)
    wrong: Counter[str] = field(default_factory=Counter)
    doubted: Counter[str] = field(default_factory=Counter)

    def add(self, kind: str, *, wrong: bool, doubted: bool) -> None:
        self.runs[kind] += 1
        self.wrong[kind] += wrong
        self.doubted[kind] += doubted

    def show(self, *header: str) -> None:
        print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
        for kind in sorted(self.runs):
            print(f"| {kind} | {self.runs[kind]} | {self.wrong[kind]} | {self.doubted[kind]} |")


def attempt(
    world: World, rows: pl.DataFrame, ledger: Path, *, resplit: bool, csv: bool
) -> tuple[bool, bool]:
    """Whether another decision on these rows passes as final, and whether it states a doubt."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "export.csv" if csv else "export.parquet")
        rows.write_csv(path) if csv else rows.write_parquet(path)
        copy = shutil.copytree(ledger, Path(folder, "ledger"))
        try:
            selection = cutline.select(world.plan(path, "2 * a"), ledger=copy, resplit=resplit)
            if selection.test_status == "spent":
                return False, False
            result = selection.open_test()
        except NotFreshError:
            return False, False
        return result.status == "final", bool(result.seal.notes)


def can_be_told_apart(world: World) -> bool:
    """Rows with no id, and nothing but coarse scores and a label, have twins all over a table."""
    return world.has_id or world.features or world.levels is None


def simulate(tables: int, each: int, seed: int) -> tuple[Tally, Tally]:
    reuses, fresh = Tally(), Tally()
    for number in range(tables):
        rng = np.random.default_rng([seed, number])
        world = World.draw(rng)
        rows = world.table(rng)
        with TemporaryDirectory() as folder:
            ledger, path = Path(folder, "ledger"), Path(folder, "first.csv")
            rows.write_csv(path)
            cutline.select(world.plan(path, "a"), ledger=ledger).open_test()
            for _ in range(each):
                chosen = rng.choice(len(CHANGES), rng.integers(1, 3), replace=False)
                changed = rows
                for place in sorted(chosen):
                    changed = list(CHANGES.values())[place](world, changed, rng)
                passed, doubted = attempt(world, changed, ledger, resplit=True, csv=number % 2 == 0)
                kind = "With an id" if world.has_id else "No id"
                kind += "" if can_be_told_apart(world) else ", only coarse scores and a label"
                reuses.add(kind, wrong=passed, doubted=doubted)
                kind = list(UNRELATED)[rng.integers(len(UNRELATED))]
                other = UNRELATED[kind](world, rows, rng)
                passed, doubted = attempt(world, other, ledger, resplit=False, csv=False)
                fresh.add(kind.capitalize(), wrong=not passed, doubted=doubted)
    return reuses, fresh


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m simulations.seal", description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="each gives 5 runs of both kinds")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    reuses, fresh = simulate(arguments.tables, 5, arguments.seed)
    reuses.show("Re-exports", "Runs", "Missed", "Of those, with a stated doubt")
    fresh.show("Unrelated data", "Runs", "Refused", "Final, with a stated doubt")
    return int(fresh.wrong.total() > 0 or reuses.wrong.total() > reuses.doubted.total())


if __name__ == "__main__":
    sys.exit(main())
