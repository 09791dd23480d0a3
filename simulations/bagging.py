"""How much of the best possible value a fitted threshold gives up on new rows."""

import numpy as np

import cutline
from simulations.report import Report, runs
from simulations.worlds import World, normal

CASES = (
    ("F1, 20% positive", normal(0.2, 1.8), "f1"),
    ("F1, 5% positive", normal(0.05, 2.5), "f1"),
    ("Youden, unequal spreads", World(0.3, ((1.0, 2.0, 2.0),)), "youden"),
    ("MCC, two kinds of positive", World(0.2, ((0.5, 1.0, 1.0), (0.5, 4.0, 0.7))), "mcc"),
    ("Accuracy, negatives at the top", normal(0.4, 1.5).with_negatives(0.05, 4, 0.5), "accuracy"),
)
SIZES = {200: 200, 1000: 100, 10_000: 50}  # rows, and runs


def run(effort: float) -> Report:
    columns = ["Goal and scores", *(f"{size:,} rows" for size in SIZES)]
    report, ratios = Report("Regret of bagged thresholds over the plain optimum's", columns), []
    for seed, (name, world, goal) in enumerate(CASES):
        random = np.random.default_rng([5, seed])
        best = np.nanmax(world.truth(np.linspace(-3, 6, 9001))[goal])
        ratios.append([])
        for size, count in SIZES.items():
            values = [_values(world, goal, size, random) for _ in range(runs(count, effort))]
            plain, bagged = best - np.mean(values, axis=0)
            ratios[-1].append(bagged / plain)
        report.rows.append([name, *(f"{ratio:.2f}" for ratio in ratios[-1])])
    report.rows.append(["**Mean**", *(f"**{ratio:.2f}**" for ratio in np.mean(ratios, axis=0))])
    report.expect(np.mean(ratios) <= 0.7, "at most 0.7 of the plain optimum's regret")
    return report


def _values(world: World, goal: str, size: int, random: np.random.Generator) -> list[float]:
    rows = world.draw(random, size)
    fits = [
        cutline.best_threshold(rows["y"], rows["s0"], maximize=goal, method=method)
        for method in ("best", "bagged")
    ]
    return [world.truth(fit.threshold)[goal] for fit in fits]
