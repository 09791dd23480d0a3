"""How often monitoring raises an alarm on unchanged rows, and on changed ones."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

import cutline
from simulations.report import Report, reaches, runs
from simulations.worlds import Clusters, World, normal

STATED = 0.01
RUNS_PER_STUDY = 4
Change = Callable[[pl.DataFrame, np.random.Generator], pl.DataFrame]


@dataclass(frozen=True)
class Scene:
    """Validation has 60 days, and the new rows `days`. The requirement is met with room to spare.

    `swing` is the share of variance that the rows of a day have in common, and `entity` that which
    an entity's ten rows have. `surge` is the deviation of a day's log volume.
    """

    days: int = 30
    daily: int = 300
    prevalence: float = 0.1
    swing: float = 0.0
    memory: float = 1e-9
    entity: float = 0.0
    surge: float = 0.0
    timed: bool = True
    require: str = "recall >= 0.4"
    world: dict[str, float] = field(default_factory=dict)
    capacity: int | None = None

    def world_of(self, days: int) -> World:
        clusters = Clusters(days, self.swing, self.surge, self.memory)
        if self.entity:
            clusters = Clusters(days * self.daily // 10, self.entity)
        return normal(self.prevalence, 2.0, clusters=clusters, **self.world)

    def draw(self, random: np.random.Generator, days: int) -> pl.DataFrame:
        # A few days are cut from a longer run, so that their volume swings too.
        drawn = max(days, 30) if self.surge else days
        rows = self.world_of(drawn).draw(random, drawn * self.daily)
        return (
            rows.filter(pl.col("day") < np.datetime64("2024-01-01") + days) if self.surge else rows
        )

    def plan(self) -> cutline.Plan:
        data = self.world_of(1).data
        sections: dict[str, Any] = {
            "data": data if self.timed else {k: v for k, v in data.items() if k != "time"},
            "rules": {"s0": "s0"},
            "goal": {"maximize": "recall", "require": [self.require]},
        }
        if "recall" in self.require:
            sections["search"] = {"thresholds": [1.8]}
        if self.capacity:
            sections["capacity"] = {"alerts": self.capacity, "per": "day", "mode": "first_come"}
        return cutline.Plan(**sections)

    def alarms(
        self, random: np.random.Generator, count: int, change: Change | None = None
    ) -> float:
        """The share of runs with an alarm. A run whose requirement is truly missed is left out."""
        raised: list[bool] = []
        while len(raised) < count:
            with tempfile.TemporaryDirectory() as ledger:
                frames = {"validation": self.draw(random, 60)}
                selection = cutline.select(self.plan(), data=frames, ledger=ledger)
                metric, _, floor = self.require.split()
                if self.world_of(1).truth(selection.threshold)[metric] < float(floor):
                    continue
                for _ in range(RUNS_PER_STUDY):
                    rows = self.draw(random, self.days)
                    rows = change(rows, random) if change else rows
                    raised.append(bool(cutline.monitor(selection, rows).alarms))
        return float(np.mean(raised[:count]))


SWINGS = Scene(daily=1000, swing=0.01, memory=0.7, surge=0.2, capacity=100)
UNCHANGED = {
    "30 days of independent rows": Scene(),
    "30 days that swing, under a cap": SWINGS,
    "One day that swings, under a cap": Scene(
        1, 1000, swing=0.01, memory=0.7, surge=0.2, capacity=100
    ),
    "30 days with wide swings": Scene(daily=1000, swing=0.1, memory=0.7),
    "Entities of ten like rows, no time": Scene(entity=0.5),
    "Uneven weights": Scene(world={"weight_spread": 1.0, "negative_weight": 5.0}),
    "Rare positives (0.5%)": Scene(prevalence=0.005, require="recall >= 0.1"),
    "A threshold at the edge of its floor": Scene(require="precision >= 0.7"),
}


def shifted(by: float, since: int = 0) -> Change:
    later = pl.col("day") >= np.datetime64("2024-01-01") + since
    return lambda rows, _: rows.with_columns(pl.col("s0") + by * later).drop("y")


def lost(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    return rows.with_columns(s0=pl.when(pl.Series(random.random(len(rows)) > 0.05)).then("s0"))


def evaded(rows: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """Labels move to other rows while the scores stay."""
    moved = pl.Series(random.random(len(rows)) < 0.5)
    return rows.with_columns(y=pl.when(moved).then(rows["y"].shuffle(0)).otherwise("y"))


def doubled(rows: pl.DataFrame, _: np.random.Generator) -> pl.DataFrame:
    return pl.concat([rows, rows]).drop("y")


# Each with the least share of runs that must catch it.
CHANGED: dict[str, tuple[Scene, Change, float]] = {
    "Scores up 0.2 deviations": (Scene(), shifted(0.2), 0.9),
    "Scores up 0.5 deviations, amid swings": (SWINGS, shifted(0.5), 0.9),
    "Scores up 1 deviation on the last day of 30, amid swings": (SWINGS, shifted(1, 29), 0.9),
    "Scores down 0.5 deviations, in one day's file": (Scene(days=1), shifted(-0.5), 0.9),
    "5% of scores missing": (Scene(), lost, 0.9),
    "Half the labels shuffled, scores unchanged": (Scene(), evaded, 0.9),
    "Twice the volume, amid swings": (SWINGS, doubled, 0.5),
}


def run(effort: float) -> Report:
    random = np.random.default_rng(7)
    report = Report("Monitoring", ["New rows", "Runs", "With an alarm"])
    count = runs(200, effort)
    for name, scene in UNCHANGED.items():
        share = scene.alarms(random, count)
        report.rows.append([f"Unchanged: {name}", f"{count:,}", f"{share:.1%}"])
        report.expect(reaches(1 - share, 1 - STATED, count), f"{name}: at most 1%")
    count = runs(40, effort)
    for name, (scene, change, least) in CHANGED.items():
        share = scene.alarms(random, count, change)
        report.rows.append([f"Changed: {name}", f"{count:,}", f"{share:.0%}"])
        report.expect(reaches(share, least, count), f"{name}: {least:.0%} caught")
    return report
