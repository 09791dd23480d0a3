"""How often a period's alerts will exceed capacity."""

import math

from scipy.special import betainc

from cutline.metrics import Floats


def overflow(period_counts: Floats, capacity: float, volume: float) -> float:
    """The forecast share of periods with over `capacity` alerts, at `volume` times the rows.

    Counts are negative binomial. The variance holds Poisson noise, the swings between periods,
    which grow with the volume, and the error of the observed mean. Include empty periods.
    """
    periods = len(period_counts)
    mean = float(period_counts.mean()) if periods else 0.0
    if mean <= 0 or volume <= 0:
        return 0.0
    spread = float(period_counts.var(ddof=1)) if periods > 1 else 0.0
    load = volume * mean
    excess = volume**2 * (max(spread - mean, 0.0) + max(spread, mean) / periods)
    return float(betainc(math.floor(capacity) + 1, load**2 / excess, excess / (load + excess)))
