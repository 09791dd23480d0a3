"""Whether a share in new rows differs from validation's by more than chance and the usual swings.

Clusters, weights and swings from day to day all make rows worth fewer independent ones. Two shares
are compared at those effective sizes, by the signed root of the likelihood ratio. How large the
swings are is uncertain, so the tail chance is averaged over the sizes that validation allows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, rel_entr

from cutline.inference.table import student
from cutline.metrics import Floats

# Deviations of a period's log odds, and a prior that expects about 0.25.
_SWINGS = np.geomspace(0.005, 4, 48)
_LOG_PRIOR = np.log(_SWINGS) - _SWINGS / 0.25
_MOST_MEMORY = 0.9
_TYPICAL_TAIL = 0.001


@dataclass(frozen=True)
class Shares:
    """One proportion in each of several sets of rows.

    Attributes
    ----------
    hits, among
        The weights that it counts, and counts among.
    rows
        The number of rows that it counts among.
    """

    hits: Floats
    among: Floats
    rows: Floats

    @property
    def value(self) -> Floats:
        """NaN where there are no rows."""
        return np.clip(self.hits / np.where(self.among > 0, self.among, np.nan), 0.0, 1.0)

    def total(self) -> "Shares":
        return Shares(*(each.sum(keepdims=True) for each in (self.hits, self.among, self.rows)))

    def filled(self) -> "Shares":
        return Shares(*(each[self.among > 0] for each in (self.hits, self.among, self.rows)))


def design_effect(clusters: Shares) -> float:
    """How many times the total's variance exceeds that of independent rows, allowing for doubt."""
    clusters, whole = clusters.filled(), clusters.total()
    count, share = len(clusters.rows), whole.value[0]
    if count < 2 or not 0 < share < 1:
        return 1.0
    squares = ((clusters.hits - share * clusters.among) ** 2).sum() * count / (count - 1)
    effect = squares / whole.among[0] ** 2 * whole.rows[0] / (share * (1 - share))
    doubt = (student(count, _TYPICAL_TAIL) / ndtri(_TYPICAL_TAIL)) ** 2
    return max(float(effect * doubt), 1.0)


def swing_chances(periods: Shares, effect: float) -> Floats:
    """The posterior over the sizes of swings, from consecutive periods with this design effect."""
    periods, log_chance = periods.filled(), _LOG_PRIOR
    share = periods.total().value[0]
    if len(periods.rows) > 1 and 0 < share < 1:
        spread = share * (1 - share)
        residuals = (periods.value - share) / np.sqrt(spread)
        precision = 1 / (effect / periods.rows + spread * _SWINGS[:, None] ** 2)
        total = precision.sum(axis=1)
        squares = precision @ residuals**2 - (precision @ residuals) ** 2 / total
        likelihood = (np.log(precision).sum(axis=1) - np.log(total) - squares) / 2
        # Periods that resemble their neighbours tell less.
        scaled = residuals * np.sqrt(periods.rows)
        memory = np.clip(scaled[1:] @ scaled[:-1] / (scaled @ scaled or 1.0), 0, _MOST_MEMORY)
        log_chance = log_chance + likelihood * (1 - memory**2) / (1 + memory**2)
    chances = np.exp(log_chance - log_chance.max())
    return np.asarray(chances / chances.sum())


@dataclass(frozen=True)
class Observed:
    """Shares with their design effects, and the number of independent swings that each averages."""

    shares: Shares
    effect: Floats | float = 1.0
    spans: Floats | float = 1.0

    def size(self, swings: Floats) -> Floats:
        """[swing, set] effective rows."""
        rows = np.maximum(self.shares.rows, 1e-9)
        return np.asarray(1 / (self.effect / rows + swings[:, None] / self.spans))


def tails(before: Observed, after: Observed, chances: Floats | None) -> tuple[Floats, Floats]:
    """For each of `after`, the chance of so high a share and of so low a one, were nothing new.

    `before` is one share. `chances` is from `swing_chances`, or None if there are no swings.
    """
    old, new = before.shares.value, after.shares.value
    rows = before.shares.rows
    smoothed = (old * rows + 0.5) / (rows + 1)
    swings = np.zeros(1) if chances is None else _SWINGS**2 * smoothed * (1 - smoothed)
    m, n = before.size(swings), after.size(swings)
    pooled = (m * old + n * new) / (m + n)
    # Half a row is moved towards agreement, as counts are whole.
    excess = n * (new - pooled)
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0.0)
    ratio = sum(
        size * (rel_entr(share, pooled) + rel_entr(1 - share, 1 - pooled))
        for size, share in ((n, pooled + excess / n), (m, pooled - excess / m))
    )
    z = np.nan_to_num(np.sign(excess) * np.sqrt(2 * np.maximum(ratio, 0.0)), nan=0.0)
    weights = np.ones(1) if chances is None else chances
    return weights @ ndtr(-z), weights @ ndtr(z)
