"""How the chosen score and the positive rate moved from training to validation."""

from functools import partial

import numpy as np

from cutline.data.batch import CLASSES, Batch, MemoryRows, Rows
from cutline.data.dataset import Dataset
from cutline.metrics import Floats
from cutline.results.analysis import Shift
from cutline.results.evaluation import Evaluation
from cutline.results.selection import Selection
from cutline.study.analysis.figures import steady
from cutline.study.analysis.profile import Profile
from cutline.study.contest import Contest

_DECILES = np.arange(1, 10) / 10
_SLIVER = 0.04  # a decile this close to the threshold gives way to it


def shift(
    dataset: Dataset, both: Rows, contest: Contest, profile: Profile, selection: Selection
) -> Shift | None:
    """`both` is training and validation together. None without a training split."""
    if selection.train is None:
        return None
    name, weights = contest.champion, profile.weights.sum(axis=0)
    edges = _edges(profile.ranges.low, weights, contest.cut.threshold)
    starts = np.searchsorted(profile.ranges.low, [-np.inf, *edges])
    later = np.append(np.add.reduceat(weights, starts), profile.missing_weight)
    # Rows that are not in memory are read again faster with this score alone.
    training = both if isinstance(both, MemoryRows) else dataset.parts["train"].scan([name])
    earlier = training.reduce(partial(_binned, name, edges), partial(np.sum, axis=0))
    if not (earlier.any() and later.any()):
        return None
    used = earlier + later > 0
    before = _smoothed(earlier[used], selection.train.rows)
    after = _smoothed(later[used], selection.validation.rows)
    return Shift(
        edges=(profile.score.sign * edges + 0.0).tolist(),
        train=list(map(steady, earlier / earlier.sum())),
        validation=list(map(steady, later / later.sum())),
        psi=round(float(((after - before) * np.log(after / before)).sum()), 10),
        train_positive_rate=_positive_rate(selection.train),
        validation_positive_rate=_positive_rate(selection.validation),
    )


def _edges(lows: Floats, weights: Floats, threshold: float | None) -> Floats:
    """For each decile, the bottom of a range that is nearest to it; and the threshold."""
    below = np.round((np.cumsum(weights) - weights) / (weights.sum() or 1.0), 10)
    inner = np.flatnonzero((below > 0) & (weights > 0))
    if len(inner):
        inner = inner[np.abs(below[inner] - _DECILES[:, None]).argmin(axis=1)]
    if threshold is None:
        return np.unique(lows[inner])
    apart = np.abs(below[inner] - below[np.searchsorted(lows, threshold)]) > _SLIVER
    return np.union1d(lows[inner[apart]], [threshold])


def _binned(name: str, edges: Floats, batch: Batch) -> Floats:
    """Training's weight in each bin, and then that without a score."""
    if not (training := batch.group < CLASSES).all():
        batch = batch.take(np.flatnonzero(training))
    scores, weight = batch.score(name), batch.weight
    if weight is not None:
        bins = np.searchsorted(np.append(edges, np.nan), scores, "right")
        return np.bincount(bins, weight, len(edges) + 2).astype(np.float64)
    # For so few edges, comparing is several times faster than searching.
    reached = [np.count_nonzero(scores >= edge) for edge in (-np.inf, *edges)]
    return np.append(-np.diff([*reached, 0]), len(scores) - reached[0]).astype(np.float64)


def _smoothed(weights: Floats, rows: int) -> Floats:
    counts = weights / weights.sum() * rows + 0.5
    return np.asarray(counts / counts.sum())


def _positive_rate(counts: Evaluation) -> float | None:
    labelled = counts.tp + counts.fn + counts.fp + counts.tn
    return (counts.tp + counts.fn) / labelled if labelled else None
