"""Estimators and functions as checked scorers: from a pandas frame to one double for each row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.data.estimators import class_scores
from cutline.data.models import rows_of, users_code
from cutline.errors import InputError
from cutline.metrics import Floats

_PROBE_ROWS = 16
# Arithmetic in single precision varies this much with the size of a batch.
_TOLERANCE = 1e-4


@dataclass(frozen=True)
class EstimatorScores:
    """`positive` has the places of the positive classes, and is None unless it is a classifier."""

    estimator: Any
    method: str
    positive: list[int] | None

    def __call__(self, frame: Any) -> Any:
        model = self.estimator
        if hasattr(model, "n_features_in_") and not hasattr(model, "feature_names_in_"):
            frame = frame.to_numpy()
        if self.positive is None:
            return getattr(model, self.method)(frame)
        if self.method == "predict":
            return np.isin(model.predict(frame), np.take(model.classes_, self.positive))
        return class_scores(model, frame, self.method, self.positive)


class Scorer:
    """A candidate's function, held to give the same score to the same row every time."""

    def __init__(self, key: str, function: Callable[[Any], Any]) -> None:
        self._key, self._function = key, function
        self._probe: tuple[Any, Floats, float] | None = None

    def __call__(self, frame: Any) -> Floats:
        if not self._repeats():
            raise InputError(
                f"{self._key} no longer gives the scores that it gave when it was selected. "
                "Undo the change, or call select again."
            )
        return self._run(frame)

    @property
    def estimator(self) -> Any:
        return self._function.estimator if isinstance(self._function, EstimatorScores) else None

    def pin(self, frame: Any, scores: Floats) -> None:
        """Keep a few of these rows, which must get these scores even without the others."""
        places = np.arange(1, len(frame), max(2, len(frame) // _PROBE_ROWS))[::-1]
        finite = scores[np.isfinite(scores)]
        spread = float(np.subtract(*np.quantile(finite, [0.75, 0.25]))) if len(finite) else 0.0
        self._probe = rows_of(frame, places), scores[places], spread
        if not self._repeats():
            raise InputError(
                f"{self._key} gave other scores to the same rows, so it is random or reads other "
                "rows, as a rank or a mean does. Make each score depend on its own row alone, or "
                "store the scores in a column."
            )

    def _repeats(self) -> bool:
        if self._probe is None:
            return True
        frame, scores, spread = self._probe
        again = self._run(frame)
        return np.allclose(again, scores, _TOLERANCE, _TOLERANCE * spread, equal_nan=True)

    def _run(self, frame: Any) -> Floats:
        import pandas as pd

        with users_code(f"{self._key} failed", frame):
            given = self._function(frame.copy())
        if isinstance(given, pd.Series) and given.index.sort_values().equals(frame.index):
            given = given.sort_index()
        try:
            column = pd.DataFrame(given)
            if column.shape != (len(frame), 1):
                raise ValueError(f"its shape is {column.shape}")
            if column.dtypes.iloc[0].kind in "cmM":
                raise ValueError(f"its type is {column.dtypes.iloc[0]}")
            scores: Floats = column.iloc[:, 0].astype("Float64").to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self._key} returned a {type(given).__name__} that is not one number for each of "
                f"{len(frame):,} rows: {error}. From predict_proba, return one column, [:, 1]."
            ) from None
        return scores
