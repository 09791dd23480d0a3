"""A scikit-learn classifier whose threshold comes from `cutline.best_threshold`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, column_or_1d, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted

from cutline.data.arrays import one_of
from cutline.data.estimators import class_scores, weight_argument
from cutline.data.folds import Fold, folds
from cutline.errors import InputError, listing
from cutline.metrics import Floats
from cutline.plan.goal import parse_goal
from cutline.plan.sections import Ties
from cutline.study.arrays import best_threshold
from cutline.study.sweep import sweep

__all__ = ["ThresholdClassifier"]

_DEFAULT_GOAL = "balanced_accuracy"
_METHODS = ("predict_proba", "decision_function")


def _offers(method: str) -> Callable[[Any], bool]:
    return lambda self: hasattr(getattr(self, "estimator_", self.estimator), method)


class ThresholdClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """A binary classifier that predicts `positive` when its score reaches a tuned threshold.

    The threshold is the exact best on the pooled out-of-fold scores. A row that no fold scores is
    left out, and one that several folds score counts once in all. A requirement on a total, such as
    "alerts <= 50", refers to the scored rows.

    Parameters
    ----------
    estimator
        A classifier with `predict_proba` or `decision_function`. A `FrozenEstimator` is "prefit".
    maximize, minimize, require, ties, thresholds
        As for `cutline.best_threshold`. `minimize` takes the place of the default goal.
    confidence
        Certify the requirements for new rows, such as 0.95. See the notes.
    costs
        The cost of "tp", "fp", "fn" and "tn": each a number, the name of a column of X, or a value
        for each row.
    positive
        The class to alert on; by default `classes_[1]`.
    cv
        A number of stratified folds (5 by default), a share of rows to hold out, a splitter, a list
        of folds, or "prefit" for an estimator that was fitted on other rows.
    refit
        Whether to fit the estimator on all rows afterwards. False needs a single fold.
    response_method
        "predict_proba" or "decision_function"; "auto" takes the first that the estimator has.
    n_jobs
        How many folds to fit at once.
    random_state
        Seeds the split when `cv` is a share.
    store_cv_results
        Whether to keep `cv_results_`.

    Attributes
    ----------
    best_threshold_
        On the positive class's score. None alerts on nothing.
    best_score_, metrics_
        The goal's metric (a cost keeps its sign), and every metric, on the rows that chose the
        threshold. They are in-sample for the threshold.
    certified_
        Whether a certificate covers `estimator_` itself.
    estimator_
        The fitted estimator.
    cv_results_
        "thresholds", and the goal's metric at each under "scores".

    Notes
    -----
    A certificate covers the model that gave the scores, on independent rows like the scored ones.
    That model is `estimator_` under "prefit", or with one fold and `refit=False`. After a refit the
    scores came from other models, fitted on fewer rows: the threshold keeps the same safety margin,
    but nothing is guaranteed, and `certified_` is false.
    """

    __metadata_request__fit: ClassVar = {"sample_weight": True, "groups": True}

    def __init__(
        self,
        estimator: Any,
        *,
        maximize: str | None = _DEFAULT_GOAL,
        minimize: str | None = None,
        require: str | Sequence[str] = (),
        confidence: float | None = None,
        costs: Mapping[str, Any] | None = None,
        positive: Any = None,
        ties: Ties = "strictest",
        thresholds: Sequence[float] | None = None,
        cv: Any = None,
        refit: bool = True,
        response_method: Literal["auto", "predict_proba", "decision_function"] = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
        store_cv_results: bool = False,
    ) -> None:
        self.estimator = estimator
        self.maximize = maximize
        self.minimize = minimize
        self.require = require
        self.confidence = confidence
        self.costs = costs
        self.positive = positive
        self.ties = ties
        self.thresholds = thresholds
        self.cv = cv
        self.refit = refit
        self.response_method = response_method
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.store_cv_results = store_cv_results

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, **params: Any
    ) -> Self:
        """Fit the estimator and its threshold.

        Parameters
        ----------
        X, y
            Features, and labels of two classes.
        sample_weight
            Applies to the estimator's fit and to every count.
        groups
            Rows with the same value stay in one fold. `GridSearchCV` and `cross_validate` pass
            groups on to this method only when metadata routing is enabled.
        **params
            For the estimator's `fit`.

        Raises
        ------
        NoFeasibleRuleError
            If no threshold meets the requirements, or none can be certified.
        """
        goal = self._goal()
        metric = parse_goal(**goal, costs=self.costs is not None).metric.name
        method = self._method()
        y = _binary(y)
        X, y, sample_weight, groups = indexable(
            X, y, _per_row("sample_weight", sample_weight), _per_row("groups", groups)
        )
        groups = None if groups is None else _group_numbers(groups)
        if sample_weight is not None and len(np.unique(y[sample_weight != 0])) < 2:
            raise InputError("sample_weight is zero for a whole class, but a threshold needs both.")
        classes = self._classes(y)
        positive = self._place_of_positive(classes)
        costs = self._costs(X, len(y))

        if self._prefit:
            models, scored = [self.estimator], [np.arange(len(y))]
            self._check_independent(scored[0], groups)
            parts = [class_scores(self.estimator, X, method, [positive])]
        else:
            params = self._fit_arguments(sample_weight, params)
            splits = folds(self.cv, X, y, groups, self.random_state)
            if not self.refit and len(splits) > 1:
                raise InputError(
                    f"refit=False keeps one fold's model, but cv has {len(splits)} folds. "
                    "Hold out a share of the rows instead, as in cv=0.25."
                )
            scored = [rows for _, rows in splits]
            self._check_independent(np.concatenate(scored), groups)
            runs = Parallel(self.n_jobs)(
                delayed(self._run_fold)(X, y, params, fold, method, positive) for fold in splits
            )
            models, parts = [model for model, _ in runs], [scores for _, scores in runs]

        rows = np.concatenate(scored)
        evidence = {
            "labels": y[rows] == classes[positive],
            "scores": np.concatenate(parts),
            "weights": _pooled_weights(rows, sample_weight),
            "costs": costs and {cell: c[rows] if np.ndim(c) else c for cell, c in costs.items()},
        }
        best = best_threshold(**evidence, **goal, ties=self.ties, thresholds=self.thresholds)
        refitted = self.refit and not self._prefit
        self.estimator_ = clone(self.estimator).fit(X, y, **params) if refitted else models[0]
        self.classes_, self._scoring = classes, (method, positive)
        self.best_threshold_, self.metrics_ = best.threshold, best.metrics
        self.best_score_ = best.metrics[metric]
        self.certified_ = self.confidence is not None and not refitted
        if self.store_cv_results:
            curve = sweep(**evidence)
            self.cv_results_ = {"thresholds": curve.thresholds, "scores": curve.metrics[metric]}
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The positive class where the score is at or above `best_threshold_`, else the other."""
        check_is_fitted(self)
        method, positive = self._scoring
        scores = class_scores(self.estimator_, X, method, [positive])
        alerts = scores >= (np.nan if self.best_threshold_ is None else self.best_threshold_)
        return self.classes_.take(np.where(alerts, positive, 1 - positive))

    @available_if(_offers("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        """The estimator's own, which the threshold does not change."""
        check_is_fitted(self)
        return self.estimator_.predict_proba(X)

    @available_if(_offers("predict_log_proba"))  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Any) -> Any:
        """The estimator's own, which the threshold does not change."""
        check_is_fitted(self)
        return self.estimator_.predict_log_proba(X)

    @available_if(_offers("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        """The estimator's own, which the threshold does not change."""
        check_is_fitted(self)
        return self.estimator_.decision_function(X)

    @property
    def n_features_in_(self) -> Any:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.estimator_.feature_names_in_

    def get_metadata_routing(self) -> Any:
        """Weights and groups are requested by default; the estimator makes its own requests."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        if self._prefit:
            return router
        fit = MethodMapping().add(caller="fit", callee="fit")
        return router.add(estimator=self.estimator, method_mapping=fit)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inner = get_tags(self.estimator).input_tags
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse, tags.input_tags.allow_nan = inner.sparse, inner.allow_nan
        return tags

    @property
    def _prefit(self) -> bool:
        named = isinstance(self.cv, str) and self.cv == "prefit"
        return named or isinstance(self.estimator, FrozenEstimator)

    def _goal(self) -> dict[str, Any]:
        replaced = self.minimize is not None and self.maximize == _DEFAULT_GOAL
        return {
            "maximize": None if replaced else self.maximize,
            "minimize": self.minimize,
            "require": self.require or (),
            "confidence": self.confidence,
        }

    def _method(self) -> str:
        chosen = one_of("response_method", self.response_method, ("auto", *_METHODS))
        wanted = _METHODS if chosen == "auto" else (chosen,)
        for method in wanted:
            if hasattr(self.estimator, method):
                return method
        raise InputError(
            f"{type(self.estimator).__name__} has no {' or '.join(wanted)}, so there is no score "
            "to cut. Use another estimator or response_method."
        )

    def _classes(self, y: NDArray[Any]) -> NDArray[Any]:
        present = np.unique(y)
        if not self._prefit:
            return present
        if not hasattr(self.estimator, "classes_"):
            raise InputError(
                'cv="prefit" needs a fitted classifier. Fit it first, and wrap it in '
                "FrozenEstimator if it is to be cloned, as in GridSearchCV."
            )
        known = np.asarray(self.estimator.classes_)
        if set(known.tolist()) != set(present.tolist()):
            raise InputError(
                f"y has the classes {listing(present.tolist())}, but the estimator was fitted on "
                f"{listing(known.tolist())}. Use the same two."
            )
        return known

    def _place_of_positive(self, classes: NDArray[Any]) -> int:
        known: list[Any] = classes.tolist()
        if self.positive is None:
            return 1
        if self.positive not in known:
            raise InputError(
                f"positive is {self.positive!r}, but y has {listing(known)}. Name one of those."
            )
        return known.index(self.positive)

    def _costs(self, X: Any, size: int) -> dict[str, Any] | None:
        if self.costs is None:
            return None
        costs = {}
        for cell, cost in self.costs.items():
            if isinstance(cost, str) and cost not in getattr(X, "columns", ()):
                raise InputError(f"costs[{cell!r}] is {cost!r}, which is not a column of X.")
            costs[cell] = np.asarray(X[cost] if isinstance(cost, str) else cost)
            if costs[cell].shape not in ((), (size,)):
                raise InputError(
                    f"costs[{cell!r}] has {len(costs[cell]):,} values for {size:,} rows. "
                    "Name a column of X instead, which follows the rows into any fold."
                )
        return costs

    def _fit_arguments(self, weights: Any, params: dict[str, Any]) -> dict[str, Any]:
        if not get_config()["enable_metadata_routing"]:
            return params | weight_argument(self.estimator, weights)
        given = params if weights is None else params | {"sample_weight": weights}
        return dict(process_routing(self, "fit", **given).estimator.fit)

    def _run_fold(
        self,
        X: Any,
        y: NDArray[Any],
        params: dict[str, Any],
        fold: Fold,
        method: str,
        positive: int,
    ) -> tuple[Any, Floats]:
        """The fold's model if it is to be kept, and its scores."""
        fit, scored = fold
        own = {
            name: _safe_indexing(value, fit) if _has_length(value, len(y)) else value
            for name, value in params.items()
        }
        model = clone(self.estimator).fit(_safe_indexing(X, fit), y[fit], **own)
        scores = class_scores(model, _safe_indexing(X, scored), method, [positive])
        return None if self.refit else model, scores

    def _check_independent(self, rows: NDArray[np.intp], groups: NDArray[Any] | None) -> None:
        if self.confidence is None:
            return
        if len(np.unique(rows)) < len(rows):
            raise InputError(
                "confidence needs each row scored once, but the folds of cv overlap. "
                "Use a number of folds, or hold out a share, as in cv=0.25."
            )
        if groups is not None and len(np.unique(groups[rows])) < len(rows):
            raise InputError(
                "confidence needs independent rows, but some share a group. Use cutline.select, "
                "which allows for that when the plan names the groups in data.entity."
            )


def _binary(y: Any) -> NDArray[Any]:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None.")
    kind = type_of_target(y, input_name="y", raise_unknown=True)
    if kind != "binary":
        raise InputError(f"Only binary classification is supported, but y is {kind}.")
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    if len(np.unique(labels)) < 2:
        raise InputError("y has one class at most, but a threshold needs both.")
    return labels


def _per_row(name: str, values: Any) -> NDArray[Any] | None:
    if values is None:
        return None
    array: NDArray[Any] = np.asarray(values)
    if array.ndim != 1:
        raise InputError(f"{name} has the shape {array.shape}, not one value for each row.")
    return array


def _group_numbers(groups: NDArray[Any]) -> NDArray[np.intp]:
    """Groups of any type, missing ones included, as numbers in the same order."""
    sortable = groups.astype(str) if groups.dtype == object else groups
    return np.unique(sortable, return_inverse=True)[1]


def _has_length(value: Any, size: int) -> bool:
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    return tuple(shape[:1]) == (size,)


def _pooled_weights(rows: NDArray[np.intp], weights: Floats | None) -> Floats | None:
    """Weights under which a row counts once, however many folds scored it."""
    times = np.bincount(rows)[rows]
    if weights is None:
        return None if times.max() == 1 else 1 / times
    return weights[rows] / times
