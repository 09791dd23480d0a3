"""Intervals for a million rows, against rapidstats' bootstrap."""

import timeit

import numpy as np
import rapidstats

import cutline
from simulations.report import Report
from simulations.worlds import normal

ROWS, THRESHOLD, DRAWS = 1_000_000, 1.4, 1000


def run(effort: float) -> Report:
    rows = normal(0.2, 1.8).draw(np.random.default_rng(6), ROWS)
    labels, scores = rows["y"].to_numpy(), rows["s0"].to_numpy()

    def ours() -> object:
        return cutline.best_threshold(
            labels, scores, maximize="f1", thresholds=[THRESHOLD]
        ).intervals

    def theirs() -> object:
        return rapidstats.Bootstrap(DRAWS, seed=0).confusion_matrix(labels, scores >= THRESHOLD)

    ours()  # imports are not timed
    repeats = max(round(effort), 1)
    seconds = [min(timeit.repeat(each, number=1, repeat=repeats)) for each in (ours, theirs)]
    ratio = seconds[1] / seconds[0]
    report = Report(
        "Every metric's interval, from a million labels and scores",
        ["cutline", f"rapidstats, {DRAWS:,} draws", "Times as fast"],
        [[f"{seconds[0]:.3f} s", f"{seconds[1]:.2f} s", f"{ratio:.0f}"]],
    )
    report.expect(ratio >= 50, "50 times as fast as rapidstats")
    return report
