"""Fixed-sequence testing, for claims such as precision that need not fall as alerts are added.

Thresholds are tested in an order fixed without validation's labels, and testing stops at the first
failure, so many thresholds cost no more error than one. They are placed at the numbers of trials
where the binomial test wastes the least of its level.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import bdtrin, ndtri

from cutline.metrics import Bools, Floats, Ints

_GROWTH = 1.005  # between rungs, once that is more than one row
_STARTS = 3


@lru_cache(maxsize=64)
def rungs(floor: float, level: float, most: float) -> Floats:
    """Numbers of trials that only just pass with some number of misses, up to about `most`."""
    rarer = (
        most if floor < 0.5 else (1 - floor) * most
    ) + 2  # hits or misses, whichever is counted
    outcomes = np.unique(np.floor(_GROWTH ** np.arange(math.log(rarer, _GROWTH) + 2))) - 1
    if floor >= 0.5:
        trials = np.ceil(bdtrin(outcomes, level, 1 - floor))
    else:
        trials = np.floor(bdtrin(outcomes, 1 - level, floor))
        trials = trials[trials > outcomes]
    trials = np.unique(trials[np.isfinite(trials)])
    return trials[: np.searchsorted(trials, most) + 1] if len(trials) else np.array([most])


def planned_start(margins: Floats, wanted: int, level: float) -> int:
    """The rung that training expects to pass most easily, from each rung's margin in errors.

    Rungs past `wanted`, the goal's favourite, are used only if those up to it look doubtful.
    """
    comfortable = min(margins.max() - 0.5, ndtri(1 - level) + 1.5)
    if margins[: wanted + 1].max() >= comfortable:
        margins = margins[: wanted + 1]
    # The largest of many noisy margins is partly luck, so take one from among the near best.
    near = np.flatnonzero(margins >= margins.max() - 0.5)
    return int(near[round((len(near) - 1) / 3)])


def blind_starts(first: float, most: float) -> Floats:
    """Without training: the last few of `first` trials, twice that and so on, up to `most`."""
    doublings = int(math.log2(max(most / first, 1.0)))
    return first * 2.0 ** np.arange(doublings + 1)[-_STARTS:]


def walk(p_values: Floats, starts: Sequence[int] | Ints, level: float) -> Bools:
    """The rungs that pass. The starts share the level, and a run hands its share onwards."""
    passed = np.zeros(len(p_values), bool)
    ordered, held = sorted(set(starts)), 0.0
    for start, end in zip(ordered, [*ordered[1:], len(p_values)], strict=True):
        held += level / len(ordered)
        passed[start:end] = np.logical_and.accumulate(p_values[start:end] <= held)
        held *= passed[end - 1]
    return passed
