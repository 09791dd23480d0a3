"""How many thresholds and rules were tried."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cutline.data.batch import CLASSES, Batch, Rows
from cutline.metrics import Floats
from cutline.results.selection import Trials

# Counting distinct scores takes a sort, which on more than this would outlast the search.
_WORTH_SORTING = 4_000_000


def count_trials(
    rows: Rows, scores: Sequence[str], *, fit: int, fit_rows: int, listed: int | None, compared: int
) -> Trials:
    """`listed` is the length of a list or grid. Exact search also tries alerting on nothing."""
    at_most = listed is None and fit_rows * len(scores) > _WORTH_SORTING
    if listed is not None or at_most:
        thresholds = (listed or fit_rows + 1) * len(scores)
    else:
        distinct = rows.reduce(partial(_distinct, scores, fit), _merge)
        thresholds = sum(int(np.isfinite(each).sum()) + 1 for each in distinct)
    if fit:
        return Trials(train=0, validation=thresholds, at_most=at_most)
    return Trials(train=thresholds, validation=compared, at_most=at_most)


def _distinct(scores: Sequence[str], fit: int, batch: Batch) -> list[Floats]:
    fitting = batch.group // CLASSES == fit
    return [np.unique(batch.scores[name][fitting]) for name in scores]


def _merge(parts: list[list[Floats]]) -> list[Floats]:
    return [np.unique(np.concatenate(each)) for each in zip(*parts, strict=True)]
