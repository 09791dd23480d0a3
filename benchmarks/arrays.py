"""`best_threshold` and `sweep` against rapidstats, scikit-learn and a Polars script."""

from functools import partial

import numpy as np

import cutline
from benchmarks import peers
from benchmarks.timing import agree, fastest, row, table

LARGE = 10_000_000
SHAPES = {
    "normal": lambda z: z,
    "tied": lambda z: z.round(2),
    "heavy-tailed": lambda z: np.sinh(3 * z),
    "crowded near 0": lambda z: 1 / (1 + np.exp(20 - 3 * z)),
    "crowded near 1": lambda z: 1 / (1 + np.exp(-6 - 3 * z)),
    "sorted": lambda z: z,
}
# Rows, positive rate, shape, goal, weighted, and the target as a multiple of rapidstats.
CASES = [
    *((LARGE, 0.02, shape, "f1", False, 5 if shape == "tied" else 10) for shape in SHAPES),
    (LARGE, 0.02, "normal", "requirement", False, 10),
    (LARGE, 0.02, "normal", "cost", False, 10),
    (LARGE, 0.02, "normal", "f1", True, 10),
    *((LARGE, 0.5, shape, "f1", False, 5) for shape in ("normal", "tied", "crowded near 1")),
    (LARGE, 0.5, "normal", "cost", True, 5),
    (100_000, 0.2, "normal", "f1", False, 2),
    (2000, 0.2, "normal", "f1", False, 3),
    (2000, 0.2, "normal", "requirement", True, 3),
]


def draw(rows, rate, shape):
    generator = np.random.default_rng(rows)
    labels = (generator.random(rows) < rate).astype(np.int64)
    scores = SHAPES[shape](generator.normal(2.0 * labels))
    order = np.argsort(scores) if shape == "sorted" else slice(None)
    return labels[order], scores[order], generator.uniform(0.5, 2, rows)


def with_cutline(goal, labels, scores, weights):
    costs = {"fp": peers.FP_COST, "fn": peers.FN_COST} if goal == "cost" else None
    best = cutline.best_threshold(labels, scores, weights=weights, costs=costs, **peers.GOALS[goal])
    return best.metrics["recall" if goal == "requirement" else goal]


def with_sweep(goal, labels, scores, weights):
    return cutline.sweep(labels, scores, weights=weights).metrics[goal].max()


def compare(name, ours, rows, rate, shape, goal, weighted, target):
    labels, scores, weights = draw(rows, rate, shape)
    solvers = (ours, peers.with_rapidstats, peers.with_polars, peers.with_scikit_learn)
    contenders = {
        each.__name__: partial(each, goal, labels, scores, weights if weighted else None)
        for each in solvers
    }
    agree({key: work() for key, work in contenders.items()})
    own, *others = fastest(contenders, 3 if rows == LARGE else 50).values()
    work = f"{name}{rows:,} rows, {rate:.0%} positive, {shape}, {goal}{', weighted' * weighted}"
    row(work, f"{own * 1000:.3g} ms", *(f"{each / own:.1f}" for each in others), str(target))


def main():
    table("Arrays", "Work", "cutline", "rapidstats", "Polars", "scikit-learn", "Target")
    for case in CASES:
        compare("", with_cutline, *case)
    for rows in (LARGE, 2000):
        compare("`sweep`, ", with_sweep, rows, 0.02, "normal", "f1", False, 2)


if __name__ == "__main__":
    main()
