"""The rows just past the threshold and just short of it."""

import math
from itertools import pairwise

import numpy as np

from cutline.data.batch import NEGATIVE, POSITIVE
from cutline.metrics import Ints
from cutline.results.analysis import Band
from cutline.study.analysis.figures import steady
from cutline.study.analysis.profile import Profile

_EACH_SIDE = 3
_LEAST_ROWS = 10


def bands(profile: Profile, threshold: float | None) -> list[Band]:
    """A band holds about a fifth as many rows as the smaller side of the threshold."""
    if threshold is None:
        return []
    rows = profile.rows.sum(axis=0)
    filled = np.flatnonzero(rows)
    past = profile.ranges.low[filled] >= threshold
    above, below = filled[past], filled[~past][::-1]
    size = max(min(rows[above].sum(), rows[below].sum()) / 5, _LEAST_ROWS)

    def outwards(ranges: Ints, flagged: bool) -> list[Band]:
        running, ends = np.append(0, np.cumsum(rows[ranges])), [0]
        while ends[-1] < len(ranges) and len(ends) <= _EACH_SIDE:
            ends.append(int(np.searchsorted(running, running[ends[-1]] + size)))
        return [_band(profile, ranges[start:stop], flagged) for start, stop in pairwise(ends)]

    return outwards(above, True)[::-1] + outwards(below, False)


def _band(profile: Profile, ranges: Ints, flagged: bool) -> Band:
    ends = profile.cells.low[ranges].min(), profile.cells.high[ranges].max()
    low, high = sorted(profile.score.sign * float(each) + 0.0 for each in ends)
    rows, weights = (each[:, ranges].sum(axis=1) for each in (profile.rows, profile.weights))
    labelled = weights[POSITIVE] + weights[NEGATIVE]
    return Band(
        low=low if math.isfinite(low) else None,
        high=high if math.isfinite(high) else None,
        flagged=flagged,
        rows=int(rows.sum()),
        positives=int(rows[POSITIVE]),
        hit_rate=steady(weights[POSITIVE] / labelled) if labelled else None,
    )
