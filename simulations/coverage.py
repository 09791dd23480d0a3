"""How often 95% intervals hold the true value."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

import cutline
from simulations.report import Report, reaches, runs
from simulations.worlds import Clusters, World, normal, select

PROPORTIONS = ("precision", "recall", "fpr", "npv", "accuracy", "alert_rate", "f1")
OTHERS = ("f2", "youden", "mcc", "lift", "cost_per_row")
FAMILIES = {"Proportions, F1": PROPORTIONS, "Others": OTHERS, "AUC": ("auc",), "Gain": ("gain",)}


@dataclass(frozen=True)
class Case:
    """With `study`, the case goes through `select`, which also gives the AUC and a paired gain."""

    name: str
    world: World
    rows: int
    study: bool = True
    goal: str = "f1"


CASES = (
    Case("100 rows, 20% positive", normal(0.2, 2.0), 100),
    Case("10 positives", normal(0.02, 3.0), 500, goal="recall"),
    Case("Heavy-tailed costs", normal(0.2, 2.0, amount_spread=1.5), 2000, goal="cost_per_row"),
    Case("Log-normal weights", normal(0.2, 2.0, weight_spread=1.0), 500),
    Case("2,000 rows, 20% positive", normal(0.2, 2.0), 2000, study=False),
    Case("10 positives, almost no errors", normal(0.02, 5.0), 500, study=False),
    Case("20 positives, heavy-tailed costs", normal(0.04, 3.0, amount_spread=1.5), 500, False),
    Case("1 negative in 20 sampled", normal(0.2, 4.0, negative_weight=20), 300, study=False),
    Case("20 entities", normal(0.2, 2.0, clusters=Clusters(20, 0.3)), 2000),
    Case("20 entities, strongly alike", normal(0.2, 3.0, clusters=Clusters(20, 0.8)), 2000),
    Case(
        "20 uneven entities, 2% positive, costs",
        normal(0.02, 3.0, clusters=Clusters(20, 0.3, 1.0), amount_spread=1.0),
        2000,
        goal="cost_per_row",
    ),
    Case("20 weeks of like days", normal(0.2, 2.0, clusters=Clusters(140, 0.2, memory=0.7)), 4000),
)


def run(effort: float) -> Report:
    report = Report(
        "Coverage of 95% intervals, %: the mean over metrics (and the lowest)",
        ["Rows", "Runs", *FAMILIES],
    )
    for seed, case in enumerate(CASES):
        random, count = np.random.default_rng([3, seed]), runs(150 if case.study else 1000, effort)
        covered = defaultdict(list)
        for _ in range(count):
            for name, inside in _covered(case, random).items():
                covered[name].append(inside)
        cells = []
        for family, names in FAMILIES.items():
            shares = [np.mean(covered[name]) for name in names if covered[name]]
            cells.append(_summary(shares))
            target = 0.9 if case.world.clusters else 0.95 if names is PROPORTIONS else 0.92
            met = reaches(min(shares, default=1), target, count)
            report.expect(met, f"{case.name}: {target:.0%} for {family}")
        report.rows.append([case.name, f"{count:,}", *cells])
    return report


def _summary(shares: list[float]) -> str:
    if not shares:
        return ""
    return f"{100 * np.mean(shares):.1f}" + f" ({100 * min(shares):.1f})" * (len(shares) > 1)


def _covered(case: Case, random: np.random.Generator) -> dict[str, bool]:
    """Whether each defined interval holds the truth, at a threshold fixed in advance."""
    world, separation = case.world, case.world.positives[0][1]
    threshold, rows = separation / 2 + 0.5, world.draw(random, case.rows, rules=2)
    if rows["y"].n_unique() < 2:
        return {}
    truth = world.truth(threshold)
    if case.study:
        lower = case.goal == "cost_per_row"
        selection = select(
            {"validation": rows},
            data=world.data,
            rules={"s0": "s0"},
            baselines={"other": f"s1 >= {threshold - 0.5}"},
            search={"thresholds": [threshold]},
            goal={"minimize" if lower else "maximize": case.goal},
            costs=world.costs(),
        )
        found = selection.validation.intervals | {"gain": selection.gain["other"].interval}
        gain = truth[case.goal] - world.truth(threshold - 0.5)[case.goal]
        truth |= {"gain": -gain if lower else gain, "auc": ndtr(separation / math.sqrt(2))}
    else:
        found = cutline.best_threshold(
            rows["y"],
            rows["s0"],
            maximize=case.goal,
            thresholds=[threshold],
            weights=rows["weight"] if world.weighted else None,
            costs=world.costs(rows["amount"]),
        ).intervals
    return {name: found[name][0] <= truth[name] <= found[name][1] for name in truth if found[name]}
