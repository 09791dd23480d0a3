"""Scores between 0 and 1, judged as probabilities."""

from itertools import pairwise

import numpy as np

from cutline.data.batch import NEGATIVE, POSITIVE
from cutline.metrics import Counts, Floats, metric
from cutline.results.analysis import Calibration, ReliabilityBin
from cutline.study.analysis.figures import steady
from cutline.study.analysis.profile import Profile
from cutline.study.contest import Contest

# Both grow finer towards the ends, where the scores of rare events crowd.
_RARE = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05)
BIN_EDGES = (*_RARE, *(tenth / 10 for tenth in range(1, 10)), 0.95, 0.99)
RISKS = tuple(sorted({*_RARE, 0.03, 0.04, 0.075, *(step / 20 for step in range(1, 20))}))
_LEAST_ROWS = 20
_LEAST_EXPECTED = 5  # positives in a bin, going by its scores


def probability_edges(contest: Contest) -> Floats:
    """The edges that a profile needs for `calibration`; none if the sample rules it out."""
    scores = contest.ranked.sample.scores[contest.champion]
    scores = scores[np.isfinite(scores)]
    higher = contest.measurer.part.source.scores[contest.champion].sign > 0
    likely = higher and ((scores >= 0) & (scores <= 1)).all() and (scores % 1 > 0).any()
    return np.array([*BIN_EDGES, *RISKS] if likely else [])


def calibration(profile: Profile) -> Calibration | None:
    """None unless every validation score lies between 0 and 1."""
    if profile.moments is None or profile.cells.low.min() < 0 or profile.cells.high.max() > 1:
        return None
    negatives, positives = profile.weights[NEGATIVE], profile.weights[POSITIVE]
    if not (negatives.any() and positives.any()):
        return None
    size = negatives.sum() + positives.sum()
    rate = positives.sum() / size
    first, second = profile.moments
    squared_error = second.sum(axis=1)[[NEGATIVE, POSITIVE]].sum()
    squared_error += positives.sum() - 2 * first[POSITIVE].sum()

    def net_benefit(risk: float, lowest: int) -> float:
        tp, fp = positives[lowest:].sum(), negatives[lowest:].sum()
        counts = Counts(tp, fp, positives[:lowest].sum(), negatives[:lowest].sum())
        return steady(metric(f"net_benefit({risk})")(counts))

    places = np.searchsorted(profile.ranges.low, RISKS).tolist()
    return Calibration(
        bins=_bins(profile, first[NEGATIVE] + first[POSITIVE]),
        brier=steady(max(squared_error, 0.0) / size),
        brier_constant=steady(rate * (1 - rate)),
        risks=list(RISKS),
        net_benefit=list(map(net_benefit, RISKS, places)),
        net_benefit_all=[net_benefit(risk, 0) for risk in RISKS],
    )


def _bins(profile: Profile, scores: Floats) -> list[ReliabilityBin]:
    """Fixed bins, joined until each holds enough. Labels play no part, as that would bias them."""
    rows, weights = (each[NEGATIVE] + each[POSITIVE] for each in (profile.rows, profile.weights))
    edges = [0.0, *BIN_EDGES, 1.0]
    places = [0, *np.searchsorted(profile.ranges.low, BIN_EDGES).tolist(), len(rows)]
    ends = [0]
    for end, place in enumerate(places):
        held = slice(places[ends[-1]], place)
        count, weight = rows[held].sum(), weights[held].sum()
        if count >= _LEAST_ROWS and count * scores[held].sum() > _LEAST_EXPECTED * weight:
            ends.append(end)
    ends = [*(ends[:-1] or [0]), len(places) - 1]  # what is left over joins the last bin
    found = []
    for start, end in pairwise(ends):
        held = slice(places[start], places[end])
        weight = weights[held].sum()
        found.append(
            ReliabilityBin(
                low=edges[start],
                high=edges[end],
                rows=int(rows[held].sum()),
                positives=int(profile.rows[POSITIVE, held].sum()),
                predicted=steady(scores[held].sum() / weight),
                observed=steady(profile.weights[POSITIVE, held].sum() / weight),
            )
        )
    return found
