"""Making a plan's Python candidates ready. Only training and validation rows are read here."""

import copy
import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.data.batch import POSITIVE, UNLABELLED, concatenate, mix
from cutline.data.dataset import Dataset
from cutline.data.engine import ROW
from cutline.data.estimators import weight_argument
from cutline.data.labels import normal
from cutline.data.models import ModelScores, Positions, rows_of, users_code
from cutline.data.part import Part
from cutline.data.scorers import EstimatorScores, Scorer
from cutline.data.source import rule_key
from cutline.errors import InputError, listing
from cutline.metrics import Floats
from cutline.plan.models import Model
from cutline.plan.sections import SplitName

FOLDS = 5


class Prepared:
    """A dataset's Python candidates, fitted where they were not.

    Attributes
    ----------
    plan
        The dataset's plan, with each candidate as a function that has a fingerprint.
    """

    def __init__(self, dataset: Dataset) -> None:
        self._known: dict[tuple[SplitName, str], tuple[Positions, Floats]] = {}
        self._notes: list[str] = []
        declared = dataset.plan.models.items()
        self.plan = dataset.plan.with_models({n: self._ready(dataset, n, m) for n, m in declared})

    def hand_over(self, dataset: Dataset) -> None:
        """Give the scores found so far to the same rows, opened under `plan`."""
        for (split, key), scored in self._known.items():
            _scores(dataset.parts[split], key).store(*scored)
        dataset.notes += self._notes

    def _ready(self, dataset: Dataset, name: str, model: Model) -> Model:
        key, validation = rule_key(name), dataset.parts["validation"]
        positions, frame = _scores(validation, key).frame(validation.table)
        features = tuple(frame.columns) if model.method else model.features
        identity = hashlib.sha256(json.dumps(Model(model.scorer, features).recipe).encode())
        if _needs_fitting(key, model, frame):
            scorer, trained, out_of_fold = _train(dataset, key, model, list(frame.columns))
            self._known["train", key] = trained, out_of_fold
            identity.update(_digest(out_of_fold))
        else:
            scorer = Scorer(key, _as_given(dataset, key, model, frame))
            self._notes.append(
                f"The rule {name} came ready-made, and cutline cannot know which rows it has seen. "
                "If validation or test rows were among them, its figures are too good."
            )
        scores = scorer(frame)
        scorer.pin(frame, scores)
        self._known["validation", key] = positions, scores
        identity.update(_digest(scores))
        return Model(scorer, features, identity.hexdigest())


def _scores(part: Part, key: str) -> ModelScores:
    scores = part.source.scores[key].python
    assert scores is not None
    return scores


def _digest(scores: Floats) -> bytes:
    """The same for any order of the rows."""
    ordered = np.sort(scores[~np.isnan(scores)] + 0.0)
    return hashlib.sha256(ordered.astype("<f8").tobytes()).digest()


def _needs_fitting(key: str, model: Model, frame: Any) -> bool:
    if not (hasattr(model.scorer, "fit") and hasattr(model.scorer, "get_params")):
        return False
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if model.method is None:
        raise InputError(f"{key} is {model.scorer!r:.80}, which gives no scores. Use a classifier.")
    with users_code(f"{key} is not a usable estimator", frame):
        try:
            check_is_fitted(model.scorer)
        except NotFittedError:
            return True
    return False


def _as_given(dataset: Dataset, key: str, model: Model, frame: Any) -> Any:
    if model.method is None:
        return model.scorer
    estimator, positive = model.scorer, None
    if hasattr(estimator, "classes_"):
        classes = np.asarray(estimator.classes_).tolist()
        positive = [n for n, each in enumerate(classes) if normal(each) in dataset.labels.positive]
        if not 0 < len(positive) < len(classes):
            raise InputError(
                f"{key} was fitted on the classes {listing(classes)}, but the positive label is "
                f"{dataset.labels.shown}. Give a function that picks the column, as in "
                "lambda rows: model.predict_proba(rows)[:, 1]."
            )
    if hasattr(estimator, "get_params"):
        with users_code(f"{key} cannot be copied", frame):
            # A copy, so that fitting the original again does not change the decision.
            estimator = _repeatable(copy.deepcopy(estimator))
    return EstimatorScores(estimator, model.method, positive)


def _repeatable(estimator: Any) -> Any:
    """A forest's threads add up its trees in no fixed order, which changes the last digits."""
    if hasattr(estimator, "estimators_") and hasattr(estimator, "n_jobs"):
        estimator.n_jobs = 1
    for name in ("estimator", "estimator_", "best_estimator_"):
        if name in vars(estimator) and hasattr(inner := getattr(estimator, name), "get_params"):
            _repeatable(inner)
    if hasattr(estimator, "steps"):
        _repeatable(estimator.steps[-1][1])
    return estimator


@dataclass(frozen=True)
class _Training:
    """The training rows, in the order of their ids so that the file's order does not matter."""

    key: str
    model: Model
    seed: int
    frame: Any
    label: NDArray[np.int8]
    weight: Floats | None

    def fit(self, among: NDArray[np.bool_]) -> Scorer:
        from sklearn.base import clone

        places = np.flatnonzero(among & (self.label != UNLABELLED))
        target = (self.label[places] == POSITIVE).astype(np.int64)
        if target.all() or not target.any():
            raise InputError(
                f"{self.key} cannot be fitted: one class has too few training rows or entities "
                f"to divide into {FOLDS} folds. Use more training rows, or a fitted model."
            )
        weights = None if self.weight is None else self.weight[places]
        with users_code(f"{self.key} cannot be fitted", self.frame):
            estimator = _seeded(clone(self.model.scorer), self.seed)
            arguments = weight_argument(estimator, weights)
            estimator.fit(rows_of(self.frame, places), target, **arguments)
        positive = [1] if hasattr(estimator, "classes_") else None
        method = str(Model(estimator).method)
        return Scorer(self.key, EstimatorScores(_repeatable(estimator), method, positive))


def _train(
    dataset: Dataset, key: str, model: Model, features: list[str]
) -> tuple[Scorer, Positions, Floats]:
    """The estimator fitted on all training rows, their positions, and their out-of-fold scores."""
    if (part := dataset.parts.get("train")) is None:
        raise InputError(
            f"{key} is not fitted, and there are no training rows to fit it on. Give the plan a "
            "training split, or fit the estimator on other rows first."
        )
    source, scores, seed = part.source, _scores(part, key), dataset.plan.split.seed
    unit = source.entity_sql if source.entity else source.key_sql
    extra = {"position": ROW, "id": source.key_sql, "unit": unit}
    rows = part.scan([], extra).reduce(lambda batch: batch, concatenate)
    rows = rows.take(np.argsort(rows.extra["id"], kind="stable"))
    positions, frame = scores.frame(part.table)
    if absent := [name for name in features if name not in frame.columns]:
        raise InputError(
            f"{key} reads {absent[0]!r}, which the training rows lack. Name its features."
        )
    frame = rows_of(frame[features], np.searchsorted(positions, rows.extra["position"]))
    training = _Training(key, model, seed, frame, rows.label, rows.weight)

    fold = _folds(rows.extra["unit"], rows.label, seed)
    out_of_fold = np.empty(len(rows))
    for each in np.unique(fold):
        held = np.flatnonzero(fold == each)
        out_of_fold[held] = training.fit(fold != each)(rows_of(frame, held))
    return training.fit(np.ones(len(rows), bool)), rows.extra["position"], out_of_fold


def _folds(unit: NDArray[np.uint64], label: NDArray[np.int8], seed: int) -> NDArray[np.intp]:
    """Each row's fold. Whole units are dealt out in a seeded order, one class after another."""
    units, owner = np.unique(unit, return_inverse=True)
    positive = np.bincount(owner, label == POSITIVE) > 0
    labelled = np.bincount(owner, label != UNLABELLED) > 0
    order = np.lexsort((mix(units ^ np.uint64(seed)), positive, labelled))
    return (np.argsort(order) % FOLDS)[owner]


def _seeded(estimator: Any, seed: int) -> Any:
    """Without a seed, each run would make another decision, and the test could not replay."""
    params, seed = estimator.get_params(deep=True), seed % 2**32
    for value in params.values():
        if hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = seed
    unseeded = [k for k, v in params.items() if v is None and k.endswith("random_state")]
    return estimator.set_params(**dict.fromkeys(unseeded, seed))
