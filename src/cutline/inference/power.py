"""How many trials an exact binomial test needs to show that a proportion is above a floor."""

import math

import numpy as np
from scipy.special import bdtr, betaincinv, ndtri

from cutline.metrics import Floats, Ints

POWER = 0.8
_EXACT_UP_TO = 5000
_QUANTILES = (np.arange(64) + 0.5) / 64


def misses_allowed(trials: Ints, floor: float, level: float) -> Ints:
    """The most misses with which each number of trials passes at this level; -1 if none does."""
    passing, failing = np.full_like(trials, -1), trials.copy()
    while (failing - passing > 1).any():
        middle = np.maximum((passing + failing) // 2, 0)
        passes = bdtr(middle, trials, 1 - floor) <= level
        passing, failing = np.where(passes, middle, passing), np.where(passes, failing, middle)
    return passing


def trials_needed(truth: float, floor: float, level: float) -> int | None:
    """The fewest trials from which the power stays at 80%; None unless `truth` is above `floor`."""
    gap = truth - floor
    if gap <= 1e-12:
        return None
    spread = ndtri(1 - level) * math.sqrt(floor * (1 - floor))
    spread += ndtri(POWER) * math.sqrt(truth * (1 - truth))
    roughly = math.ceil((spread / gap) ** 2 + 2 / gap)
    if roughly > _EXACT_UP_TO:
        return int(roughly)
    trials = np.arange(1, 2 * roughly + 20)
    weak = trials[_power(trials, np.array(truth), floor, level) < POWER]
    return int(weak.max(initial=0)) + 1


def chance_to_pass(
    estimate: float, seen: float, trials: float, floor: float, level: float
) -> float:
    """The chance that new `trials` pass, when `seen` earlier ones gave `estimate`.

    The power is averaged over what the truth could be (Jeffreys' posterior), and over the number of
    trials, which is itself a count of random rows.
    """
    truths = betaincinv(estimate * seen + 0.5, (1 - estimate) * seen + 0.5, _QUANTILES)
    sizes = np.rint(trials + math.sqrt(trials) * ndtri(_QUANTILES[4::8]))
    counts = np.clip(sizes, 0, 2**30).astype(np.int64)
    return float(_power(counts, truths[:, None], floor, level).mean())


def _power(trials: Ints, truth: Floats, floor: float, level: float) -> Floats:
    allowed = misses_allowed(trials, floor, level)
    return np.where(allowed >= 0, bdtr(np.maximum(allowed, 0), trials, 1 - truth), 0.0)
