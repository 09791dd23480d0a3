"""How often a certified rule misses its requirements in truth."""

from dataclasses import dataclass, replace

import numpy as np

import cutline
from simulations.report import Report, reaches, runs
from simulations.worlds import Clusters, World, normal, select

RISK = 0.05
SMOOTH = normal(0.2, 1.8)
FLAT = normal(0.3, 6.0).with_negatives(0.255, 6.0, 1.0)  # precision is 0.797 at best
# Precision is high at the very top, and then stays just under the floor for a long way.
PLATEAU = World(0.3, ((0.1, 12.0, 1.0), (0.9, 6.0, 1.0))).with_negatives(0.255, 6.0, 1.0)
# Precision falls under the floor, climbs back over it, and falls again.
DIP = normal(0.3, 3.0).with_negatives(0.09, 3.7, 0.1)
BAD_TOP = SMOOTH.with_negatives(0.02, 4.8, 0.5)


@dataclass(frozen=True)
class Case:
    """Validation has 2,000 rows. Without `training`, the case goes through `best_threshold`."""

    name: str
    world: World
    require: tuple[str, ...] = ("precision >= 0.8",)
    maximize: str = "recall"
    rules: int = 1
    training: bool = True


CASES = (
    Case("Well-behaved", SMOOTH),
    Case("Flat, just under the floor", FLAT),
    Case("Good top, then a plateau just under", PLATEAU),
    Case("Dips under the floor and recovers", DIP),
    Case("Negatives at the very top", BAD_TOP),
    Case("Ten well-behaved rules", SMOOTH, rules=10),
    Case("Ten flat rules", FLAT, rules=10),
    Case("40 entities", replace(normal(0.2, 2.5), clusters=Clusters(40, 0.3))),
    Case("20 uneven entities, flat", replace(FLAT, clusters=Clusters(20, 0.3, 0.7))),
    Case("Three at once", SMOOTH, ("precision >= 0.7", "recall >= 0.5", "fpr <= 0.07")),
    Case("Well-behaved", SMOOTH, training=False),
    Case("Flat, just under the floor", FLAT, training=False),
    Case("Good top, then a plateau just under", PLATEAU, training=False),
    Case("Dips under the floor and recovers", DIP, training=False),
    Case("Log-normal weights", normal(0.2, 2.5, weight_spread=1.0), training=False),
    Case("Recall", SMOOTH, ("recall >= 0.9",), "precision", training=False),
    Case("FPR", SMOOTH, ("fpr <= 0.01",), training=False),
    Case("Alert rate", SMOOTH, ("alert_rate <= 0.05",), training=False),
    Case("NPV", SMOOTH, ("npv >= 0.97",), "specificity", training=False),
)


def run(effort: float) -> Report:
    columns = ["Scores", "Through", "Requirements", "Runs", "Certified", "Missed"]
    report = Report("Certified rules that miss", columns)
    for seed, case in enumerate(CASES):
        random, count = (
            np.random.default_rng([1, seed]),
            runs(100 if case.training else 500, effort),
        )
        found = [_certified(case, random) for _ in range(count)]
        truths = [case.world.truth(each.threshold) for each in found if each is not None]
        missed = sum(not all(_holds(text, t) for text in case.require) for t in truths) / count
        through = "`select`" if case.training else "`best_threshold`"
        figures = [f"{count:,}", f"{len(truths) / count:.0%}", f"{missed:.1%}"]
        report.rows.append([case.name, through, ", ".join(case.require), *figures])
        report.expect(reaches(1 - missed, 1 - RISK, count), f"{case.name}: at most 5% miss")
    return report


def _certified(case: Case, random: np.random.Generator) -> object:
    world, goal = case.world, {"maximize": case.maximize, "require": case.require}
    rows = world.draw(random, 2000, case.rules)
    if case.training:
        frames = {"train": world.draw(random, 6000, case.rules), "validation": rows}
        rules = {f"s{rule}": f"s{rule}" for rule in range(case.rules)}
        return select(frames, data=world.data, rules=rules, goal=goal | {"confidence": 1 - RISK})
    weights = rows["weight"] if world.weighted else None
    try:
        return cutline.best_threshold(
            rows["y"], rows["s0"], weights=weights, confidence=1 - RISK, **goal
        )
    except cutline.NoFeasibleRuleError:
        return None


def _holds(requirement: str, truth: dict[str, float]) -> bool:
    name, sign, bound = requirement.split()
    return truth[name] >= float(bound) if sign == ">=" else truth[name] <= float(bound)
