"""What cutline needs from an estimator that follows scikit-learn's conventions."""

from typing import Any

import numpy as np

from cutline.errors import InputError
from cutline.metrics import Floats

_WEIGHT_PARAMETERS = ("sample_weight", "params", "fit_params", "kwargs")


def class_scores(estimator: Any, rows: Any, method: str, positive: list[int]) -> Floats:
    """Scores that rise with the classes at the places `positive` in `estimator.classes_`."""
    found: Floats = np.asarray(getattr(estimator, method)(rows), np.float64)
    if found.ndim == 2 and found.shape[1] == 1:
        found = found[:, 0]
    if found.ndim == 1:  # one value speaks for the second of two classes
        return found if positive == [1] else -found
    chosen: Floats = found[:, positive].sum(axis=1)
    return chosen


def weight_argument(estimator: Any, weights: Any) -> dict[str, Any]:
    """The argument through which `estimator.fit` takes weights."""
    from sklearn import get_config
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if weights is None:
        return {}
    prefix = ""
    while isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        step, estimator = estimator.steps[-1]
        prefix += f"{step}__"
    # Estimators that wrap another pass their keywords on.
    if not any(has_fit_parameter(estimator, name) for name in _WEIGHT_PARAMETERS):
        raise InputError(
            f"There are weights, but {type(estimator).__name__}.fit takes no sample_weight. "
            "Use an estimator that does, or fit it yourself first."
        )
    return {f"{prefix}sample_weight": weights}
