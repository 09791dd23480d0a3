"""How the chance of a false certificate is shared among rules."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtri

from cutline.counts.curve import Curve
from cutline.counts.groups import ROWS
from cutline.data.batch import TRAIN
from cutline.inference.claims import Claim
from cutline.inference.ladder import training_value
from cutline.metrics import Floats
from cutline.search.problem import Problem

_FAVOURITES = 3
_THEIR_SHARE = 0.9


def share_level(
    curves: Mapping[str, Curve], claims: Sequence[Claim], problem: Problem, level: float
) -> dict[str, float]:
    """Each rule's level, most promising first. They add up to `level`.

    Training's few favourites get most of it, so that weak rules cost a strong one little. Without
    training, all get the same.
    """
    names = sorted(curves)
    if len(names) == 1:
        return {names[0]: level}
    needed = float(ndtri(1 - level))
    promise, hope = {}, {}
    for name in names:
        value, margin = training_value(curves[name], problem), _margins(curves[name], claims)
        promise[name] = value[margin >= needed].max(initial=-np.inf), margin.max()
        hope[name] = value[margin >= needed - 1].max(initial=-np.inf)
    names.sort(key=promise.__getitem__, reverse=True)
    if curves[names[0]].fit != TRAIN:
        return dict.fromkeys(names, level / len(names))
    value, margin = promise[names[0]]
    close = min(needed - 1, margin - 0.5)
    favourites = [n for n in names if hope[n] >= value and promise[n][1] >= close][:_FAVOURITES]
    rest = [name for name in names if name not in favourites]
    kept = level * _THEIR_SHARE if rest else level
    return dict.fromkeys(favourites, kept / len(favourites)) | {
        name: (level - kept) / len(rest) for name in rest
    }


def _margins(curve: Curve, claims: Sequence[Claim]) -> Floats:
    """The least margin of any claim, if validation were to look like training."""
    training = curve.fitting
    ratio = curve.validation.totals[ROWS].sum() / training.totals[ROWS].sum()
    margins = [each.margin(training, each.tally(training, ROWS)[1] * ratio) for each in claims]
    return np.asarray(np.min([np.full(len(curve.thresholds), np.inf), *margins], axis=0))
