"""Cross-validation folds for `ThresholdClassifier`, which never divide a group."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import model_selection

from cutline.errors import InputError

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
_DEFAULT_FOLDS = 5


def folds(cv: Any, rows: Any, labels: NDArray[Any], groups: Any, seed: Any) -> list[Fold]:
    """For each fold, the positions of the rows to fit on and of the rows to score."""
    splitter = _splitter(cv, labels, groups is not None, seed)
    # A splitter that has no use for groups warns when it is given them.
    routing = getattr(splitter, "get_metadata_routing", None)
    grouped = groups is not None and (not routing or routing().consumes("split", ["groups"]))
    places = np.arange(len(labels))
    found = [
        (places[fit], places[scored])
        for fit, scored in splitter.split(rows, labels, **({"groups": groups} if grouped else {}))
    ]
    if not found:
        raise InputError("cv gave no folds. A generator can be used only once: pass a list.")
    for number, (fit, scored) in enumerate(found, 1):
        if len(np.intersect1d(fit, scored)):
            raise InputError(
                f"Fold {number} of cv scores rows that it also fits on. Keep the two apart."
            )
        if groups is not None and len(np.intersect1d(groups[fit], groups[scored])):
            raise InputError(
                f"Fold {number} of {type(splitter).__name__} has rows of one group on both sides, "
                "so its scores would flatter the model. Give cv a number of folds, or a splitter "
                "that keeps groups whole, such as GroupKFold."
            )
        if len(np.unique(labels[fit])) < 2:
            raise InputError(
                f"Fold {number} of cv has only one class to fit on. Use stratified or larger folds."
            )
    return found


def _splitter(cv: Any, labels: NDArray[Any], grouped: bool, seed: Any) -> Any:
    if isinstance(cv, float) and 0 < cv < 1:
        if grouped:
            return model_selection.GroupShuffleSplit(1, test_size=cv, random_state=seed)
        return model_selection.StratifiedShuffleSplit(1, test_size=cv, random_state=seed)
    if isinstance(cv, float | str):
        raise InputError(
            f"cv is {cv!r}, but must be a number of folds, a share between 0 and 1, a splitter, "
            'or "prefit".'
        )
    if grouped and (cv is None or isinstance(cv, Integral)):
        return model_selection.StratifiedGroupKFold(_DEFAULT_FOLDS if cv is None else cv)
    return model_selection.check_cv(cv, labels, classifier=True)
