"""Synthetic rows whose true metrics are known in closed form."""

import math
import tempfile
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.signal import lfilter
from scipy.special import ndtr, ndtri

import cutline

Mixture = tuple[tuple[float, float, float], ...]  # share, mean and deviation of each normal part


@dataclass(frozen=True)
class Clusters:
    """Rows of a cluster share `correlation` of the variance behind their labels and scores.

    Sizes are log-normal with deviation `unevenness`. With `memory`, the clusters are days, and each
    day's effects have that correlation with the last day's.
    """

    count: int
    correlation: float
    unevenness: float = 0.0
    memory: float = 0.0

    def noise(self, random: np.random.Generator, members: np.ndarray) -> np.ndarray:
        """A standard normal value for each row."""
        shocks = random.normal(size=self.count)
        shocks[1:] *= math.sqrt(1 - self.memory**2)
        shared = lfilter([1], [1, -self.memory], shocks)[members]
        own = random.normal(size=len(members))
        return math.sqrt(self.correlation) * shared + math.sqrt(1 - self.correlation) * own


@dataclass(frozen=True)
class World:
    """Each class's scores are a mixture of normals. Weights and amounts are log-normal.

    Attributes
    ----------
    negative_weight
        How many negatives each sampled negative stands for.
    """

    prevalence: float
    positives: Mixture
    negatives: Mixture = ((1.0, 0.0, 1.0),)
    clusters: Clusters | None = None
    weight_spread: float = 0.0
    negative_weight: float = 1.0
    amount_spread: float = 0.0

    @property
    def weighted(self) -> bool:
        return bool(self.weight_spread) or self.negative_weight != 1

    @property
    def data(self) -> dict[str, str]:
        """A plan's data section for these rows."""
        section = {"label": "y"} | ({"weight": "weight"} if self.weighted else {})
        if self.clusters:
            section |= {"time": "day"} if self.clusters.memory else {"entity": "entity"}
        return section

    def with_negatives(self, per_positive: float, mean: float, deviation: float) -> "World":
        """With some of the negatives moved: `per_positive` of them for each positive."""
        share = per_positive * self.prevalence / (1 - self.prevalence)
        (main, *shape), *others = self.negatives
        return replace(self, negatives=((main - share, *shape), *others, (share, mean, deviation)))

    def draw(self, random: np.random.Generator, size: int, rules: int = 1) -> pl.DataFrame:
        """Rows with a label `y` and equally good scores `s0`, `s1` and so on."""
        clusters = self.clusters or Clusters(1, 0.0)
        sizes = random.lognormal(0, clusters.unevenness, clusters.count)
        members = random.choice(clusters.count, size, p=sizes / sizes.sum())
        label = clusters.noise(random, members) < ndtri(self.prevalence)
        columns = {"y": label, "amount": random.lognormal(2, self.amount_spread, size)}
        for rule in range(rules):
            pick, noise = ndtr(clusters.noise(random, members)), clusters.noise(random, members)
            scores = (_mix(each, pick, noise) for each in (self.positives, self.negatives))
            columns[f"s{rule}"] = np.where(label, *scores)
        weight = random.lognormal(0, self.weight_spread, size)
        columns["weight"] = weight * np.where(label, 1.0, self.negative_weight)
        columns["entity"] = members + random.integers(2**40)
        columns["day"] = np.datetime64("2024-01-01") + members
        return pl.DataFrame(columns)

    def truth(self, threshold: Any) -> dict[str, Any]:
        """The metrics at a threshold, written out apart from cutline's own definitions."""
        threshold = np.inf if threshold is None else threshold
        recall, fpr = (_above(each, threshold) for each in (self.positives, self.negatives))
        p = self.prevalence / (self.prevalence + self.negative_weight * (1 - self.prevalence))
        tp, fp, fn, tn = p * recall, (1 - p) * fpr, p * (1 - recall), (1 - p) * (1 - fpr)
        with np.errstate(invalid="ignore"):
            return {
                "precision": tp / (tp + fp),
                "recall": recall,
                "fpr": fpr,
                "npv": tn / (tn + fn),
                "accuracy": tp + tn,
                "alert_rate": tp + fp,
                "f1": 2 * tp / (2 * tp + fp + fn),
                "f2": 5 * tp / (5 * tp + fp + 4 * fn),
                "youden": recall - fpr,
                "mcc": (tp * tn - fp * fn) / np.sqrt((tp + fp) * (tn + fn) * p * (1 - p)),
                "lift": tp / (tp + fp) / p,
                "cost_per_row": fp + fn * math.exp(2 + self.amount_spread**2 / 2),
            }

    def costs(self, amounts: Any = "amount") -> dict[str, Any]:
        """A false alert costs 1, and a miss its row's amount."""
        return {"fp": 1.0, "fn": amounts if self.amount_spread else math.exp(2)}


def normal(prevalence: float, separation: float, **options: Any) -> World:
    """Scores are N(separation, 1) for positives and N(0, 1) for negatives."""
    return World(prevalence, ((1.0, separation, 1.0),), **options)


def select(frames: dict[str, pl.DataFrame], *, test: bool = False, **plan: Any) -> Any:
    """The selection, with its test result if `test`; None if no rule meets the requirements."""
    with tempfile.TemporaryDirectory() as ledger:
        try:
            selection = cutline.select(cutline.Plan(**plan), data=frames, ledger=ledger)
        except cutline.NoFeasibleRuleError:
            return None
        return (selection, selection.open_test()) if test else selection


def _mix(mixture: Mixture, pick: np.ndarray, noise: np.ndarray) -> np.ndarray:
    shares, means, deviations = np.transpose(mixture)
    part = np.searchsorted(np.cumsum(shares)[:-1], pick)
    return means[part] + deviations[part] * noise


def _above(mixture: Mixture, threshold: Any) -> Any:
    return sum(share * ndtr((mean - threshold) / spread) for share, mean, spread in mixture)
