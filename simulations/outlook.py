"""Whether the forecast for the test comes true."""

import numpy as np

from simulations.report import Report, reaches, runs
from simulations.worlds import normal, select

WORLD = normal(0.2, 1.8)
# The first sets the threshold, so it is met only just.
REQUIRE = ("precision >= 0.7", "recall >= 0.52", "fpr <= 0.085", "mcc >= 0.5")


def run(effort: float) -> Report:
    random, count = np.random.default_rng(4), runs(80, effort)
    goal, found = {"maximize": "recall", "require": REQUIRE}, []
    for _ in range(count):
        frames = {name: WORLD.draw(random, 2000) for name in ("train", "validation", "test")}
        if both := select(frames, test=True, data=WORLD.data, rules={"s0": "s0"}, goal=goal):
            found.append(both)
    columns = ["Requirement", "Forecast chance", "Confirmed", "Forecast width", "Width"]
    report = Report(f"The outlook against the test, over {len(found):,} studies", columns)
    for text in REQUIRE:
        chance = np.mean([selection.outlook[text].chance for selection, _ in found])
        confirmed = np.mean([result.requirements[text] == "met" for _, result in found])
        forecast = np.mean([selection.outlook[text].width for selection, _ in found])
        width = np.mean([np.ptp(result.test.intervals[text.split()[0]]) for _, result in found])
        report.rows.append(
            [text, f"{chance:.0%}", f"{confirmed:.0%}", f"{forecast:.3f}", f"{width:.3f}"]
        )
        report.expect(abs(forecast / width - 1) < 0.1, f"{text}: width within 10%")
        sides = ((confirmed, chance), (1 - confirmed, 1 - chance))
        near = all(reaches(seen, forecast - 0.1, len(found)) for seen, forecast in sides)
        report.expect(near, f"{text}: chance within 10 points")
    return report
