import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from spark_session import spark_frame

import cutline
from cutline import InputError, NotFreshError

FEATURES = ["a", "b"]


def rows(size=600):
    rng = np.random.default_rng(0)
    y = (rng.random(size) < 0.3).astype(int)
    return pd.DataFrame(
        {
            "id": np.arange(size),
            "a": rng.normal(1.5 * y),
            "b": rng.normal(y),
            "refund": y * 1.0,
            "part": np.repeat(["train", "validation", "test"], size // 3),
            "y": y,
        }
    )


def plan(rule, **data):
    return cutline.Plan(
        data={"label": "y", "id": "id", "unavailable": ["refund"]} | data,
        split={"column": "part"},
        rules={"model": rule},
        goal={"maximize": "f1"},
    )


def forest(**options):
    return RandomForestClassifier(6, **{"min_samples_leaf": 5} | options)


@pytest.fixture
def select(tmp_path):
    def run(rule, frame=None, ledger="ledger", **data):
        frame = rows() if frame is None else frame
        return cutline.select(plan(rule, **data), data=frame, ledger=tmp_path / ledger)

    return run


def counts(evaluation):
    return [evaluation.tn, evaluation.fp, evaluation.fn, evaluation.tp]


def test_estimator_is_fitted_on_labelled_training_rows_with_their_weights(select):
    frame = rows().assign(w=lambda f: 1 + f.id % 4, y=lambda f: f.y.where(f.id >= 20))
    given = make_pipeline(StandardScaler(), LogisticRegression())
    selection = select(given, frame, weight="w")
    assert not hasattr(given[-1], "coef_")
    train, test = frame[20:200], frame[400:]
    given.fit(train[FEATURES], train.y, logisticregression__sample_weight=train.w)
    scores = given.predict_proba(test[FEATURES])[:, 1]
    expected = confusion_matrix(test.y, scores >= selection.threshold, sample_weight=test.w)
    assert counts(selection.open_test().test) == expected.ravel().tolist()
    assert selection.decision.apply(test).cutline_score.to_numpy() == pytest.approx(scores)
    assert not any("cannot know" in each for each in selection.limitations)


def test_training_scores_are_out_of_fold_and_folds_keep_entities_whole(select):
    # Each entity is three copies of a row of noise, so only a leak lets a neighbour predict it.
    noise = rows().assign(y=lambda f: f.y.to_numpy()[::-1], card=lambda f: f.id)
    frame = pd.concat([noise] * 3).assign(id=np.arange(1800))
    assert select(KNeighborsClassifier(1), frame, entity="card").train.metrics["f1"] < 0.6
    assert select(KNeighborsClassifier(1), frame, ledger="other").train.metrics["f1"] > 0.9


def test_test_rows_change_nothing_about_fitting(select):
    changed = rows()
    changed.loc[400:, ["a", "y"]] = [99.0, 1]
    one, other = select(forest()), select(forest(), changed, ledger="other")
    assert one.decision == other.decision
    assert one.candidates == other.candidates


def test_function_sees_no_label_and_no_test_row_until_the_test_is_opened(select):
    seen = []

    def risk(frame):
        seen.append(frame.copy())
        return frame.pop("a") + frame.b

    selection = select(risk)
    assert list(pd.concat(seen).columns) == ["id", "a", "b", "part"]
    assert set(pd.concat(seen).part) == {"train", "validation"}
    result, sql = selection.open_test(), select("a + b", ledger="other").open_test()
    assert (result.threshold, result.test) == (sql.threshold, sql.test)
    assert any("cannot know which rows" in each for each in result.limitations)


def test_direction_missing_scores_and_reordered_results(select):
    def low(frame):
        return (-frame.a).where(frame.b < 2).sort_values()

    found = select({"score": low, "direction": "lower"})
    sql = select({"score": "CASE WHEN b < 2 THEN -a END", "direction": "lower"})
    assert found.validation.missing_scores > 0
    assert (found.threshold, found.validation) == (sql.threshold, sql.validation)


def test_fitted_model_keeps_its_columns_and_positive_class(select):
    frame = rows().assign(y=lambda f: np.where(f.y, "fraud", "ok"))
    model = LogisticRegression().fit(frame[["b", "a"]][:200], frame.y[:200])
    expected = model.predict_proba(frame[["b", "a"]])[:, 0]
    selection = select(model, frame, positive="fraud")
    model.fit(frame[["b", "a"]], frame.y[::-1])
    for new in (frame, pl.from_pandas(frame), pa.table(frame)):
        applied = selection.decision.apply(new)
        assert type(applied) is type(new)
        assert np.asarray(applied["cutline_score"]) == pytest.approx(expected)
    assert len(selection.decision.apply(frame[:0])) == 0


@pytest.mark.parametrize(
    "rule", [LinearRegression(), {"score": IsolationForest(n_estimators=9), "direction": "lower"}]
)
def test_regressors_and_outlier_detectors_give_scores(select, rule):
    frame = rows().assign(a=lambda f: f.a + 30 * f.y * abs(f.b))
    assert select(rule, frame).validation.metrics["f1"] > 0.7


def test_separate_frames_give_the_same_decision(select, tmp_path):
    frames = {name: part.drop(columns="part") for name, part in rows().groupby("part")}
    frames["train"] = frames["train"].iloc[::-1, ::-1]
    apart = cutline.Plan(**plan("a").to_dict() | {"split": {}, "rules": {"model": forest()}})
    selection = cutline.select(apart, data=frames, ledger=tmp_path / "other")
    assert selection.decision == select(forest()).decision
    assert selection.open_test().test.rows == 200


def test_same_model_replays_and_another_is_refused(select):
    first = select(forest()).open_test()
    again = select(forest(n_jobs=2)).open_test()
    assert (again.status, again.test) == ("final", first.test)
    with pytest.raises(NotFreshError):
        select(forest(min_samples_leaf=6)).open_test()


def test_function_with_the_same_name_and_threshold_is_another_decision(select):
    first = select(lambda frame: frame.a > 0.7).open_test()
    other = select(lambda frame: frame.a > 0.9)
    assert other.threshold == first.threshold
    assert other.validation != first.selection.validation
    with pytest.raises(NotFreshError):
        other.open_test()


def test_fingerprint_follows_parameters_features_and_training_rows(select):
    variants = [
        select(forest()),
        select(forest(max_depth=99)),
        select({"score": forest(), "features": ["a"]}),
        select(forest(), rows()[1:]),
    ]
    assert len({each.decision.model for each in variants}) == len(variants)
    assert len({each.plan_sha256 for each in variants}) == len(variants)


def test_fingerprint_is_the_same_in_another_process(select, tmp_path):
    script = (
        "from test_models import *; "
        "print(json.dumps(cutline.select(plan(forest()), data=rows(), ledger='l').decision.model))"
    )
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path])}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=env)
    assert json.loads(printed) == select(forest()).decision.model is not None


def test_function_that_changes_after_selection_does_not_spend_the_test(select):
    factor = [1]
    selection = select(lambda frame: frame.a * factor[0])
    factor[0] = 2
    with pytest.raises(InputError, match="no longer gives"):
        selection.open_test()
    factor[0] = 1
    assert selection.open_test().status == "final"


def test_decision_pickles_with_its_model(select):
    decision, new = select(LogisticRegression()).decision, rows()[FEATURES]
    applied = pickle.loads(pickle.dumps(decision)).apply(new)
    scores = decision.estimator.predict_proba(new)[:, 1]
    assert (applied.cutline_alert == (scores >= decision.threshold)).all()


def test_queue_applies_to_a_model_fitted_from_a_file(tmp_path):
    frame = rows().assign(
        day=pd.date_range("2025-01-01", periods=600, freq="h"), kind=["web", "shop"] * 300
    )
    frame.drop(columns="part").to_csv(tmp_path / "rows.csv", index=False)
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    queued = cutline.Plan(
        data=plan("a").to_dict()["data"] | {"path": tmp_path / "rows.csv", "time": "day"},
        rules={"model": make_pipeline(encoder, LogisticRegression())},
        goal={"maximize": "recall"},
        capacity={"alerts": 3, "per": "day", "mode": "top"},
    )
    result = cutline.select(queued, ledger=tmp_path / "ledger").open_test()
    applied = result.decision.apply(frame[-result.test.rows :])
    assert confusion_matrix(applied.y, applied.cutline_alert).ravel().tolist() == counts(
        result.test
    )
    assert applied.groupby(applied.day.dt.date).cutline_alert.sum().max() == 3


@pytest.mark.spark
def test_spark_rows_are_refused(select):
    distributed = spark_frame(rows().to_dict("list"))
    with pytest.raises(InputError, match="cannot run on Spark"):
        select(LogisticRegression(), distributed)
    with pytest.raises(InputError, match="cannot score a Spark frame"):
        select(LogisticRegression()).decision.apply(distributed)


def test_export_is_refused(select):
    with pytest.raises(InputError, match="Python model"):
        select(LogisticRegression()).export("sql")


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda frame: frame["y"], "KeyError: 'y'.*labels are never given"),
        (lambda frame: frame[FEATURES], r"shape is \(200, 2\)"),
        (lambda frame: [1, 2], "each of 200 rows"),
        (lambda frame: None, "returned a NoneType"),
        (lambda frame: 0.5, "returned a float"),
        (lambda frame: frame.part, "not one number"),
        (lambda frame: frame.a.rank(), "reads other rows"),
        (lambda frame: np.random.default_rng(0).random(len(frame)), "random"),
        (LogisticRegression, "is the class"),
        (StandardScaler(), "gives no scores"),
        (LogisticRegression(C=-1), "cannot be fitted"),
        (LogisticRegression().fit([[0, 0], [1, 1]], ["p", "q"]), "classes 'p', 'q'"),
        (LogisticRegression().fit(rows()[["refund"]], rows().y), "data.unavailable"),
        ({"score": LogisticRegression(), "features": ["a", "Y"]}, "a label column"),
        ({"score": LogisticRegression(), "features": ["c"]}, "not a column"),
        ({"score": LogisticRegression(), "features": []}, "list of column names"),
    ],
)
def test_faulty_candidates_are_explained(select, rule, message):
    with pytest.raises(InputError, match=message):
        select(rule)


def test_fitting_needs_training_rows_and_support_for_weights(select):
    with pytest.raises(InputError, match="no training rows"):
        select(LogisticRegression(), rows()[200:])
    with pytest.raises(InputError, match="takes no sample_weight"):
        select(KNeighborsClassifier(), weight="id + 1")
