import random

import brute_force
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import cutline

SHAPES = {
    "normal": lambda z: z,
    "heavy tails": lambda z: np.sinh(5 * z),
    "crowded near 0 and 1": lambda z: 1 / (1 + np.exp(-12 * z)),
    "tied": lambda z: z.round(1),
    "large offset": lambda z: 1e9 + z,
    "float32": lambda z: z.astype(np.float32),
}


def draw_rows(shape, rate, size=300_000):
    draw = np.random.default_rng(3)
    labels = draw.random(size) < rate
    return labels, SHAPES[shape](draw.normal(1.5 * labels)), draw.integers(1, 9, size)


@pytest.mark.parametrize("rate", [0.02, 0.5])
@pytest.mark.parametrize("shape", SHAPES)
def test_large_arrays_agree_with_scikit_learn(shape, rate):
    labels, scores, weights = draw_rows(shape, rate)
    for weight in (None, weights):
        precision, recall, at = metrics.precision_recall_curve(
            labels, scores.astype(float), sample_weight=weight
        )
        f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-300)
        best = cutline.best_threshold(labels, scores, maximize="f1", weights=weight)
        assert best.threshold == at[f1.argmax()]
        assert best.metrics["f1"] == pytest.approx(f1.max(), rel=1e-12)
        floor = cutline.best_threshold(
            labels, scores, maximize="recall", require="precision >= 0.1", weights=weight
        )
        assert floor.metrics["recall"] == pytest.approx(recall[precision >= 0.1].max(), rel=1e-12)


@pytest.mark.parametrize("weighted", [False, True])
def test_sweep_agrees_with_scikit_learn(weighted):
    labels, scores, weights = draw_rows("tied", 0.3, 5000)
    weights = weights if weighted else None
    fpr, recall, at = metrics.roc_curve(
        labels, scores, sample_weight=weights, drop_intermediate=False
    )
    curve = cutline.sweep(labels, scores, weights=weights)
    assert curve.thresholds.tolist() == at[1:].tolist()
    assert curve.metrics["fpr"] == pytest.approx(fpr[1:])
    assert curve.to_pandas()["recall"].to_numpy() == pytest.approx(recall[1:])
    assert curve.to_polars()["npv"].null_count() == 1


@pytest.mark.parametrize("seed", range(30))
def test_options_against_brute_force(seed):
    draw = random.Random(seed)
    terms = brute_force.random_terms(draw, draw.choice(["cost", "f1", "mcc"]))
    rows = brute_force.random_rows(draw, terms, "rounded", weighted=seed % 2)
    amounts = [row.amount for row in rows]
    arrays = ([row.label for row in rows], [row.score for row in rows])
    options = {
        "weights": [row.weight for row in rows] if seed % 2 else None,
        "costs": terms.costs
        and {k: amounts if c == "amount" else c for k, c in terms.costs.items()},
        "direction": terms.direction,
        "missing_score": terms.missing_score,
    }
    curve = cutline.sweep(*arrays, **options)
    for place, threshold in enumerate(curve.thresholds):
        truth = brute_force.outcome(rows, threshold, terms)
        got = [curve.tp[place], curve.tn[place], curve.metrics["alerts"][place]]
        assert got == pytest.approx([truth.tp, truth.tn, truth.alerts])
        assert not terms.costs or curve.metrics["cost"][place] == pytest.approx(truth.cost)
    options |= terms.goal | {"ties": terms.ties, "thresholds": terms.thresholds}
    if expected := brute_force.best([], rows, terms):
        assert cutline.best_threshold(*arrays, **options).threshold == expected[0]
    else:
        with pytest.raises(cutline.NoFeasibleRuleError):
            cutline.best_threshold(*arrays, **options)


@given(st.lists(st.floats(), min_size=2, max_size=12), st.randoms(use_true_random=False))
def test_any_doubles(scores, draw):
    labels = [0, 1, *(draw.randint(0, 1) for _ in scores[2:])]
    rows = [brute_force.Row(*each) for each in zip(scores, labels, strict=True)]
    expected = brute_force.best([], rows, brute_force.Terms("youden"))
    assert cutline.best_threshold(labels, scores, maximize="youden").threshold == expected[0]


@pytest.mark.parametrize("kind", [list, np.array, pd.Series, pd.array, pl.Series, pa.array])
@pytest.mark.parametrize(
    "labels", [[1, 0, None, 1], ["Yes", "no", None, "yes"], [True, False, None, True]]
)
def test_kinds_of_array(kind, labels):
    best = cutline.best_threshold(kind(labels), kind([0.9, 0.1, 0.5, None]), maximize="f1")
    assert (best.threshold, best.tp, best.fn, best.unlabelled, best.missing_scores) == (
        0.9,
        1,
        1,
        1,
        1,
    )


def test_a_mask_hides_a_score():
    scores = np.ma.array([0.9, 0.8, 0.1], mask=[0, 1, 0])
    assert cutline.best_threshold([1, 1, 0], scores, maximize="f1").missing_scores == 1


@pytest.mark.parametrize(
    ("labels", "scores", "options", "says"),
    [
        ([], [], {}, "empty"),
        ([0, 1], [1], {}, "2 labels but 1 scores"),
        ([0, 1], [[0.9, 0.1], [0.2, 0.8]], {}, "predict_proba"),
        ([0, 1], ["low", "high"], {}, "low"),
        ([1, 2], [1, 2], {}, "never guessed"),
        ([-1, 1], [1, 2], {}, "never guessed"),
        ([0, 0], [1, 2], {}, "no positive"),
        ([0, 1], [1, 2], {"positive": "x"}, "'x'"),
        ([0, 1], [1, 2], {"weights": [1, -1]}, "-1"),
        ([0, 1], [1, 2], {"weights": [1, 0]}, "weight"),
        ([0, 1], [1, 2], {"direction": "up"}, "'up'"),
        ([0, 1], [1, 2], {"thresholds": 0.5}, "flat list"),
        ([0, 1], [1, 2], {"costs": [1, 2]}, "dictionary"),
        ([0, 1], [1, 2], {"costs": {"fp": 1e308}}, "up to"),
        ([0, 1], [1, 2], {"weights": [1e-300, 1]}, "1e-300"),
        ([0, 1], [1, 2], {"require": 5}, "not a requirement"),
        ([0, 1], [1, 2], {"costs": {"miss": 1}}, "'miss'"),
        ([0, 1], [1, 2], {"require": ["precision >= 80"]}, "80%"),
    ],
)
def test_bad_input(labels, scores, options, says):
    with pytest.raises(cutline.InputError, match=says):
        cutline.best_threshold(labels, scores, maximize="f1", **options)


def test_plot_draws_the_curve():
    from matplotlib.figure import Figure

    curve = cutline.sweep([1, 0, 1], [3, 2, 1])
    [line] = curve.plot("recall", ax=Figure().subplots()).lines
    assert line.get_xydata().tolist() == [[3, 0.5], [2, 0.5], [1, 1]]
