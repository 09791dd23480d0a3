"""The true recall of rules certified for precision 0.8, beside MAPIE's on the same draws."""

import warnings
from collections.abc import Iterator

import numpy as np
import polars as pl
from mapie.risk_control import BinaryClassificationController
from scipy.special import expit, logit

import cutline
from simulations.report import Report, runs
from simulations.worlds import World, normal, select

FLOOR, CONFIDENCE = 0.8, 0.95
GOAL = {"maximize": "recall", "require": [f"precision >= {FLOOR}"], "confidence": CONFIDENCE}
SIZES = ((0.02, 2000), (0.02, 20_000), (0.2, 500), (0.2, 2000), (0.2, 20_000))
SEPARATION = {0.02: 3.0, 0.2: 1.8}
# MAPIE takes long to learn its order, so each training set serves several validation sets.
VALIDATIONS_EACH = 6
METHODS = ("MAPIE default", "MAPIE split", "`best_threshold`", "`select`")


def run(effort: float) -> Report:
    columns = ["Scores", "Positives", "Validation rows", "Runs", "Best possible", *METHODS]
    report, means = Report("True recall of certified rules, %", columns), []
    for seed, (shape, world, size) in enumerate(_cases()):
        random = np.random.default_rng([2, seed])
        count = runs(12 if size < 10_000 else 4, effort)
        recalls = [each for _ in range(count) for each in _recalls(world, size, random)]
        curve = world.truth(np.linspace(-2, 7, 9001))
        means.append(
            [curve["recall"][curve["precision"] >= FLOOR].max(), *np.mean(recalls, axis=0)]
        )
        case = [shape, f"{world.prevalence:.0%}", f"{size:,}", str(len(recalls))]
        report.rows.append([*case, *(f"{100 * each:.1f}" for each in means[-1])])
    overall = np.mean(means, axis=0)
    report.rows.append(["**Mean**", "", "", "", *(f"**{100 * each:.1f}**" for each in overall)])
    _, default, split, alone, ours = overall
    report.notes.append(
        f"`select` reaches {ours / default:.2f} times the recall of MAPIE's default and "
        f"{ours / split:.2f} times that of its split sequence. `best_threshold`, which like the "
        f"default sees no training rows, reaches {alone / default:.2f} times the default's."
    )
    report.expect(ours >= 1.6 * default, "1.6 times MAPIE's default")
    report.expect(ours >= 1.1 * max(default, split), "1.1 times MAPIE's best setting")
    return report


def _cases() -> Iterator[tuple[str, World, int]]:
    for shape in ("Well-behaved", "Precision tops out at 0.9", "Negatives at the very top"):
        for prevalence, size in SIZES:
            separation = SEPARATION[prevalence]
            world = normal(prevalence, separation)
            if shape.startswith("Precision"):
                world = world.with_negatives(1 / 9, separation, 1.0)
            elif shape.startswith("Negatives"):
                world = world.with_negatives(0.02, separation + 3, 0.5)
            yield shape, world, size


def _recalls(world: World, size: int, random: np.random.Generator) -> Iterator[list[float]]:
    """Each method's true recall, for one training set and several validation sets."""
    training, peer = world.draw(random, 3 * size), _Mapie(world)
    split = peer.controller(training, "split_fixed_sequence")
    with warnings.catch_warnings(action="ignore"):
        split.learn_fixed_sequence_order(*peer.inputs(training))
    for _ in range(VALIDATIONS_EACH):
        rows = world.draw(random, size)
        frames = {"train": training, "validation": rows}
        selection = select(frames, data=world.data, rules={"s0": "s0"}, goal=GOAL)
        try:
            alone = cutline.best_threshold(rows["y"], rows["s0"], **GOAL).threshold
        except cutline.NoFeasibleRuleError:
            alone = None
        thresholds = [
            peer.threshold(peer.controller(rows, "bonferroni_holm"), rows),
            peer.threshold(split, rows),
            alone,
            selection and selection.threshold,
        ]
        yield [world.truth(each)["recall"] for each in thresholds]


class _Mapie:
    """MAPIE searches a grid of probabilities, so it gets the scores as calibrated ones."""

    def __init__(self, world: World) -> None:
        self._slope = SEPARATION[world.prevalence]
        self._offset = logit(world.prevalence) - self._slope**2 / 2

    def inputs(self, rows: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return expit(self._slope * rows["s0"].to_numpy() + self._offset), rows["y"].to_numpy() * 1

    def controller(self, rows: pl.DataFrame, method: str) -> BinaryClassificationController:
        # One threshold without alerts would stop it from certifying any, so those are left out.
        grid = np.linspace(0, 0.99, 100)
        return BinaryClassificationController(
            lambda scores: np.column_stack([1 - scores, scores]),
            "precision",
            FLOOR,
            CONFIDENCE,
            list_predict_params=grid[grid <= self.inputs(rows)[0].max()],
            fwer_method=method,
        )

    def threshold(
        self, controller: BinaryClassificationController, rows: pl.DataFrame
    ) -> float | None:
        with warnings.catch_warnings(action="ignore"):
            best = controller.calibrate(*self.inputs(rows)).best_predict_param
        return None if best is None else (logit(best) - self._offset) / self._slope
