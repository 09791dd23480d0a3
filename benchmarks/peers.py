"""The same jobs, done with other tools. Each returns the best value of the goal's metric."""

import polars as pl
import rapidstats

FLOOR = 0.6
FP_COST, FN_COST = 1, 5
GOALS = {
    "f1": {"maximize": "f1"},
    "requirement": {"maximize": "recall", "require": [f"precision >= {FLOOR}"]},
    "cost": {"minimize": "cost"},
}
RAPID_METRICS = {"f1": ["fbeta"], "requirement": ["precision", "tpr"], "cost": ["fp", "fn"]}


def rapid_curve(goal, labels, scores, weights):
    """Each threshold with its `value`, and `precision` where the goal requires it."""
    names = RAPID_METRICS[goal]
    long = rapidstats.metrics.confusion_matrix_at_thresholds(
        labels, scores, metrics=names, sample_weight=weights
    )
    if goal == "f1":
        return long
    first, second = (long.filter(pl.col("metric") == name) for name in names)
    if goal == "requirement":
        return second.with_columns(precision=first["value"])
    return first.with_columns(value=FP_COST * first["value"] + FN_COST * second["value"])


def with_rapidstats(goal, labels, scores, weights):
    curve = rapid_curve(goal, labels, scores, weights)
    if goal == "requirement":
        curve = curve.filter(pl.col("precision") >= FLOOR)
    return curve["value"].min() if goal == "cost" else curve["value"].max()


def with_scikit_learn(goal, labels, scores, weights):
    from sklearn.metrics import confusion_matrix_at_thresholds

    _, fp, fn, tp, _ = confusion_matrix_at_thresholds(labels, scores, sample_weight=weights)
    return _best(goal, tp, fp, fn)


def with_polars(goal, labels, scores, weights):
    frame = pl.DataFrame({"y": labels, "s": scores, "w": 1.0 if weights is None else weights})
    y, s, w = pl.col("y"), pl.col("s"), pl.col("w")
    curve = (
        frame.lazy()
        .sort(s, descending=True)
        .with_columns(tp=(y * w).cum_sum(), fp=((1 - y) * w).cum_sum())
        .filter(s.ne_missing(s.shift(-1)))
        .collect()
    )
    tp, fp = curve["tp"].to_numpy(), curve["fp"].to_numpy()
    return _best(goal, tp, fp, tp[-1] - tp)


def _best(goal, tp, fp, fn):
    if goal == "f1":
        return (2 * tp / (2 * tp + fp + fn)).max()
    if goal == "cost":
        return (FP_COST * fp + FN_COST * fn).min()
    return (tp / (tp + fn))[tp / (tp + fp) >= FLOOR].max()
