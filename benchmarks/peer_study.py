"""A study as an analyst would script it with Polars and rapidstats: FILE GOAL [weighted]."""

import json
import sys

import polars as pl

from benchmarks import peers
from benchmarks.files import RULES


def main(path, goal, weighted=False):
    rows = pl.read_csv(path) if path.endswith(".csv") else pl.read_parquet(path)
    size = len(rows)
    train, validation = rows[: size * 6 // 10], rows[size * 6 // 10 : size * 8 // 10]
    y, w = pl.col("y"), pl.col("w") if weighted else pl.lit(1)
    results = {}
    for name, text in RULES.items():
        score = pl.sql_expr(text)
        scores = train.select(score).to_series()
        curve = peers.rapid_curve(goal, train["y"], scores, train["w"] if weighted else None)
        best = curve["value"].arg_min() if goal == "cost" else curve["value"].arg_max()
        threshold = curve["threshold"][best]
        alert = score >= threshold
        tp, fp, fn = validation.select(
            tp=(w * y * alert).sum(), fp=(w * (1 - y) * alert).sum(), fn=(w * y * ~alert).sum()
        ).row(0)
        cost = peers.FP_COST * fp + peers.FN_COST * fn
        results[name] = -cost if goal == "cost" else 2 * tp / (2 * tp + fp + fn), threshold
    winner = max(results, key=lambda name: results[name][0])
    print(json.dumps({"rule": winner, "threshold": results[winner][1]}))


if __name__ == "__main__":
    main(*sys.argv[1:])
