"""How well scores rank one split's rows: the AUC, and a sample for its variance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from cutline.counts.cells import Run
from cutline.data.batch import NEGATIVE, POSITIVE, Batch, Rows, concatenate, mix
from cutline.metrics import Floats

SAMPLE_ROWS = 20_000  # of each class
# The AUC is counted at landmarks: the positives' distinct scores. With all of them it is exact.
# With a sample, a positive and a negative between the same two count as tied.
EXACT_ROWS, EXACT_LANDMARKS, SAMPLED_LANDMARKS = 4_000_000, 200_000, 8192
_LARGEST = np.finfo(np.float64).max


@dataclass(frozen=True)
class Ranking:
    """`sample` holds each class's rows with the lowest keys, with scores as the AUC takes them."""

    auc: dict[str, float | None]
    missing: dict[str, int]
    sample: Batch


def rank(rows: Rows, size: int, names: Sequence[str], missing_alerts: frozenset[str]) -> Ranking:
    """`size` is the number of rows. A missing score ranks first if it alerts, and else last."""
    fills = {name: np.inf if name in missing_alerts else -np.inf for name in names}
    most = (EXACT_LANDMARKS if size <= EXACT_ROWS else SAMPLED_LANDMARKS) + 1
    found, sample = rows.reduce(partial(_survey, fills, most), partial(_merge_surveys, most))
    landmarks = {n: _thin(s, SAMPLED_LANDMARKS) if len(s) == most else s for n, s in found.items()}
    counted = rows.reduce(partial(_count, fills, landmarks), _add_counts)
    ranked = {name: _ranked(sample.scores[name], fill) for name, fill in fills.items()}
    return Ranking(
        {name: _auc(weights) for name, (weights, _) in counted.items()},
        {name: missing for name, (_, missing) in counted.items()},
        replace(sample, scores=ranked),
    )


def _ranked(scores: Floats, fill: float) -> Floats:
    """Scores with the infinities free for those that are missing."""
    return np.nan_to_num(scores, nan=fill, posinf=_LARGEST, neginf=-_LARGEST)


_Counted = dict[str, tuple[Floats, int]]  # with the number of missing scores
_Survey = tuple[dict[str, Floats], Batch]


def _survey(fills: dict[str, float], most: int, batch: Batch) -> _Survey:
    positives = np.flatnonzero(batch.label == POSITIVE)
    landmarks = {
        name: _thin(_ranked(batch.scores[name].take(positives), fill) + 0.0, most)
        for name, fill in fills.items()
    }
    return landmarks, _lowest_keys(replace(batch, scores={n: batch.scores[n] for n in fills}))


def _merge_surveys(most: int, parts: list[_Survey]) -> _Survey:
    landmarks = {
        name: _thin(np.concatenate([p[0][name] for p in parts]), most) for name in parts[0][0]
    }
    return landmarks, _lowest_keys(concatenate([sample for _, sample in parts]))


def _thin(scores: Floats, most: int) -> Floats:
    """Distinct scores; if too many, those with the lowest hashes, which any batching agrees on."""
    scores = np.unique(scores)
    if len(scores) <= most:
        return scores
    hashes = mix(scores)
    return scores.compress(hashes < np.partition(hashes, most)[most])


def _lowest_keys(batch: Batch) -> Batch:
    assert batch.key is not None
    chosen = []
    for label in (NEGATIVE, POSITIVE):
        rows = np.flatnonzero(batch.label == label)
        if len(rows) > SAMPLE_ROWS:
            keys = batch.key.take(rows)
            rows = rows[keys < np.partition(keys, SAMPLE_ROWS)[SAMPLE_ROWS]]
        chosen.append(rows[np.argsort(batch.key.take(rows))])
    return batch.take(np.concatenate(chosen))


def _count(fills: dict[str, float], landmarks: dict[str, Floats], batch: Batch) -> _Counted:
    """[class, step] weights, where steps alternate between landmarks and the gaps around them."""
    classes = [np.flatnonzero(batch.label == label) for label in (NEGATIVE, POSITIVE)]
    weights = [[] if batch.weight is None else [batch.weight.take(rows)] for rows in classes]
    found = {}
    for name, fill in fills.items():
        scores = batch.scores[name]
        missing = int(np.count_nonzero(np.isnan(scores)))
        if missing or np.isinf(scores).any():
            scores = _ranked(scores, fill)
        runs = [
            Run(0, scores.take(rows), w).sort() for rows, w in zip(classes, weights, strict=True)
        ]
        found[name] = np.array([_steps(run, landmarks[name]) for run in runs]), missing
    return found


def _add_counts(parts: list[_Counted]) -> _Counted:
    return {
        name: (np.sum([p[name][0] for p in parts], axis=0), sum(p[name][1] for p in parts))
        for name in parts[0]
    }


def _steps(run: Run, landmarks: Floats) -> Floats:
    edges = np.zeros(2 * len(landmarks) + 2, np.int64)
    edges[-1] = len(run.scores)
    if len(run.scores):
        edges[1:-1:2] = edges[2:-1:2] = below = np.searchsorted(run.scores, landmarks)
        tied = np.flatnonzero(run.scores.take(below, mode="clip") == landmarks)
        edges[2 * tied + 2] = np.searchsorted(run.scores, landmarks[tied], "right")
    running = np.append(0.0, np.cumsum(run.values[0]))[edges] if run.values else edges
    return np.diff(running).astype(np.float64)


def _auc(weights: Floats) -> float | None:
    negatives, positives = weights
    pairs = negatives.sum() * positives.sum()
    beaten = np.cumsum(negatives) - negatives / 2
    return min(float((positives * beaten).sum() / pairs), 1.0) if pairs else None
