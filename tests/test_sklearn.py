import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.stats import binom
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_predict,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from cutline import InputError, NoFeasibleRuleError
from cutline.sklearn import ThresholdClassifier

X, Y = make_classification(240, n_features=5, weights=[0.75], flip_y=0.1, random_state=0)
WEIGHTS = np.random.default_rng(0).integers(1, 6, len(Y))
GROUPS = np.arange(len(Y)) % 40


def out_of_fold(cv=5, **options):
    return cross_val_predict(LogisticRegression(), X, Y, cv=cv, method="predict_proba", **options)


def best_f1(labels, scores, weights=None):
    precision, recall, _ = metrics.precision_recall_curve(labels, scores, sample_weight=weights)
    return np.max(2 * precision * recall / np.maximum(precision + recall, 1e-300))


def tuned(**options):
    return ThresholdClassifier(LogisticRegression(), **{"maximize": "f1"} | options)


def test_threshold_is_the_best_on_out_of_fold_scores():
    model, scores = tuned(store_cv_results=True).fit(X, Y), out_of_fold()[:, 1]
    assert model.best_score_ == pytest.approx(best_f1(Y, scores))
    assert metrics.f1_score(Y, scores >= model.best_threshold_) == pytest.approx(model.best_score_)
    assert model.cv_results_["scores"].max() == model.best_score_
    refitted = LogisticRegression().fit(X, Y).predict_proba(X)[:, 1]
    assert (model.predict(X) == (refitted >= model.best_threshold_)).all()


@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_either_text_class_can_be_positive(estimator, positive):
    words = np.where(Y, "fraud", "ok")
    fitted = estimator.fit(X, words)
    model = ThresholdClassifier(fitted, maximize="f1", positive=positive, cv="prefit").fit(X, words)
    scores = fitted.decision_function(X) * (1 if positive == "ok" else -1)
    reached = metrics.f1_score(words, model.predict(X), pos_label=positive)
    assert reached == pytest.approx(best_f1(words == positive, scores))
    assert reached == pytest.approx(model.best_score_)


def test_frozen_model_is_kept_and_does_no_worse_than_a_grid():
    fitted = LogisticRegression().fit(X[:100], Y[:100])
    model = ThresholdClassifier(FrozenEstimator(fitted)).fit(X[100:], Y[100:])
    peer = TunedThresholdClassifierCV(fitted, cv="prefit", refit=False).fit(X[100:], Y[100:])
    ours, theirs = (
        metrics.balanced_accuracy_score(Y[100:], m.predict(X[100:])) for m in (model, peer)
    )
    assert ours >= theirs
    assert model.estimator_.coef_ is fitted.coef_


def test_prohibitive_false_alerts_give_no_alerts():
    noise = np.random.default_rng(1).normal(size=X.shape)
    model = ThresholdClassifier(
        KNeighborsClassifier(2), minimize="cost", costs={"fp": 1e6, "fn": 1}
    ).fit(noise, Y)
    assert (model.best_threshold_, model.best_score_) == (None, Y.sum())
    assert not model.predict(noise).any()


def test_cost_can_be_a_column():
    frame = pd.DataFrame(X, columns=list("abcde")).assign(amount=WEIGHTS)
    model = ThresholdClassifier(
        LogisticRegression(), minimize="cost", costs={"fp": 2, "fn": "amount"}
    ).fit(frame, Y)
    scores = cross_val_predict(LogisticRegression(), frame, Y, method="predict_proba")[:, 1]
    totals = [
        2 * (scores >= t)[Y == 0].sum() + WEIGHTS[(scores < t) & (Y == 1)].sum() for t in scores
    ]
    assert model.best_score_ == min(totals)


@pytest.mark.parametrize("routing", [False, True])
def test_weights_and_groups_reach_the_folds_and_the_counts(routing):
    scores = out_of_fold(StratifiedGroupKFold(5), groups=GROUPS, params={"sample_weight": WEIGHTS})
    with sklearn.config_context(enable_metadata_routing=routing):
        inner = LogisticRegression()
        inner = inner.set_fit_request(sample_weight=True) if routing else inner
        model = ThresholdClassifier(make_pipeline(inner), maximize="f1")
        model.fit(X, Y, sample_weight=WEIGHTS, groups=GROUPS)
    assert model.best_score_ == pytest.approx(best_f1(Y, scores[:, 1], WEIGHTS))
    assert model.best_threshold_ in scores[:, 1]


def test_grid_search_routes_groups_to_the_inner_folds():
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(StandardScaler(), tuned(cv=GroupKFold(3)))
        grid = {"thresholdclassifier__estimator__C": [0.01, 1]}
        search = GridSearchCV(pipeline, grid, cv=GroupKFold(2), scoring="f1", error_score="raise")
        search.fit(X, Y, groups=GROUPS)
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()
    assert search.best_score_ > 0.5


@pytest.mark.parametrize("cv", [TimeSeriesSplit(3), ShuffleSplit(4, test_size=0.4, random_state=0)])
def test_splitters_need_not_partition(cv):
    folds = list(cv.split(X))
    rows = np.concatenate([scored for _, scored in folds])
    scores = [LogisticRegression().fit(X[a], Y[a]).predict_proba(X[b])[:, 1] for a, b in folds]
    once = [1 / (rows == row).sum() for row in rows]
    expected = best_f1(Y[rows], np.concatenate(scores), once)
    assert tuned(cv=cv).fit(X, Y).best_score_ == pytest.approx(expected)


def test_certificate_covers_only_the_model_that_gave_the_scores():
    goal = {"maximize": "recall", "require": "fpr <= 0.2", "confidence": 0.95}
    fit, held = np.arange(100), np.arange(100, len(Y))
    kept = tuned(**goal, cv=[(fit, held)], refit=False).fit(X, Y)
    alerts = kept.predict(X[held])[Y[held] == 0]
    assert alerts.any() and binom.cdf(alerts.sum(), len(alerts), 0.2) <= 0.05
    assert kept.certified_
    assert not tuned(**goal).fit(X, Y).certified_


def test_impossible_requirements_are_an_error():
    with pytest.raises(NoFeasibleRuleError):
        tuned(require=["precision >= 0.99", "recall >= 0.99"]).fit(X, Y)


CERTIFY = {"require": "fpr <= 0.2", "confidence": 0.9}


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"cv": KFold(3)}, {"groups": GROUPS}, "one group on both sides"),
        (CERTIFY, {"groups": GROUPS}, "independent rows"),
        (CERTIFY | {"cv": ShuffleSplit(9, random_state=0)}, {}, "scored once"),
        ({"cv": [(np.arange(99), np.arange(99))]}, {}, "also fits on"),
        ({"cv": "prefit"}, {}, "needs a fitted"),
        ({"cv": "five"}, {}, "number of folds"),
        ({"refit": False}, {}, "5 folds"),
        ({"positive": "fraud"}, {}, "y has 0, 1"),
        ({"minimize": "fpr"}, {}, "exactly one"),
        ({"costs": {"fn": "amount"}}, {}, "not a column"),
        ({"costs": {"fn": [1, 2]}}, {}, "2 values for 240 rows"),
    ],
)
def test_misuse_is_explained(options, arguments, message):
    with pytest.raises(InputError, match=message):
        tuned(**options).fit(X, Y, **arguments)


@pytest.mark.filterwarnings("ignore")
def test_estimator_checks():
    outcomes = check_estimator(ThresholdClassifier(LogisticRegression(), cv=3), on_fail=None)
    failed = {each["check_name"] for each in outcomes if each["status"] == "failed"}
    # scikit-learn's own tuner is excused from these too: the threshold is not 0.5, and repeating a
    # row moves it between folds, which weighting it does not.
    assert failed <= {
        "check_classifiers_train",
        "check_sample_weight_equivalence_on_dense_data",
        "check_sample_weight_equivalence_on_sparse_data",
    }, [(e["check_name"], e["exception"]) for e in outcomes if e["status"] == "failed"]
    assert len(outcomes) > 50
