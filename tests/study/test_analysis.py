"""Each analysis against a direct calculation on the rows."""

import json
import pickle
from itertools import chain, pairwise

import msgspec
import numpy as np
import pandas as pd
import pytest
from report.studies import frame, run
from scipy.stats import beta
from sklearn.metrics import brier_score_loss

from cutline.data.batch import MemoryRows
from cutline.data.scan import ScannedRows
from cutline.errors import InputError
from cutline.parallel import merged
from cutline.results.analysis import Analysis


def part(rows, name):
    return rows[rows.part == name]


def confusion(rows, alerts, weight=1):
    cells = ((True, 1), (True, 0), (False, 1), (False, 0))
    return [(((alerts == on) & (rows.y == label)) * weight).sum() for on, label in cells]


def at(explorer, place):
    return [each[place] for each in (explorer.tp, explorer.fp, explorer.fn, explorer.tn)]


@pytest.mark.parametrize("size", [600, 12_000])
@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("missing", ["alert", "no_alert"])
def test_explorer_counts_every_threshold_exactly(size, direction, missing):
    rows, sign = frame(size), 1 if direction == "higher" else -1
    rows["s"] = sign * rows.p
    rows.loc[::17, "s"], rows.loc[5::101, "s"], rows.loc[7::103, "s"] = np.nan, np.inf, -np.inf
    rows.loc[::13, "y"] = np.nan
    selection, _ = run(
        rows,
        data={"weight": "w", "missing_score": missing},
        rules={"s": {"score": "s", "direction": direction}},
        goal={"minimize": "cost", "require": ["precision >= 0.3"]},
        costs={"fp": 10, "fn": "amount"},
    )
    explorer, rows = selection.analysis.explorer, part(rows, "validation")
    assert explorer.thresholds[explorer.chosen] == selection.threshold
    assert at(explorer, explorer.chosen) == pytest.approx(
        [getattr(selection.validation, cell) for cell in ("tp", "fp", "fn", "tn")]
    )
    assert explorer.thresholds[0] is None
    assert all(sign * a > sign * b for a, b in pairwise(explorer.thresholds[1:]))
    for place, threshold in list(enumerate(explorer.thresholds))[::7]:
        alerts = rows.s.isna() & (missing == "alert")
        if threshold is not None:
            alerts |= sign * rows.s >= sign * threshold
        tp, fp, *_ = counts = confusion(rows, alerts, rows.w)
        cost = 10 * fp + (rows.amount * rows.w)[~alerts & (rows.y == 1)].sum()
        assert at(explorer, place) == pytest.approx(counts)
        assert explorer.metrics["cost"][place] == pytest.approx(cost)
        assert explorer.metrics["alerts"][place] == pytest.approx(rows.w[alerts].sum())
        assert explorer.feasible[place] == (tp > 0 and tp / (tp + fp) >= 0.3)
    json.dumps(msgspec.to_builtins(selection.analysis), allow_nan=False)


def test_small_data_has_every_score_and_large_data_is_dense_near_the_choice():
    rows = frame(900)
    selection, _ = run(rows)
    scores = {*part(rows, "validation").p, selection.threshold}
    assert selection.analysis.explorer.thresholds[1:] == sorted(scores, reverse=True)
    rows = frame(12_000)
    selection, _ = run(rows)
    thresholds, scores = selection.analysis.explorer.thresholds, part(rows, "validation").p
    assert 200 < len(thresholds) < 400
    assert set(scores[scores >= selection.threshold].nsmallest(5)) <= set(thresholds)
    assert set(scores[scores < selection.threshold].nlargest(5)) <= set(thresholds)


@pytest.mark.parametrize("mode", ["first_come", "top", "every"])
def test_explorer_follows_the_capacity(mode):
    rows = frame(3000)
    selection, _ = run(rows, data={"time": "t"}, capacity={"alerts": 4, "per": "day", "mode": mode})
    explorer, rows = selection.analysis.explorer, part(rows, "validation")
    lined = rows.sort_values("p", ascending=False) if mode == "top" else rows
    for place in range(1, len(explorer.thresholds), 11):
        flagged = lined.p >= explorer.thresholds[place]
        load = flagged.groupby(lined.t.dt.date).cumsum()
        alerts = flagged if mode == "every" else flagged & (load <= 4)
        assert at(explorer, place) == confusion(lined, alerts)
        assert explorer.feasible[place] == (mode != "every" or load.max() <= 4)


def test_near_best_is_the_feasible_run_within_one_standard_error():
    selection, _ = run(frame(1200), goal={"maximize": "f1", "require": ["precision >= 0.4"]})
    explorer, (low, high) = selection.analysis.explorer, selection.analysis.near_best
    error = np.diff(selection.validation.intervals["f1"])[0] / (2 * 1.959964)
    good = [
        feasible and value >= selection.validation.metrics["f1"] - error
        for feasible, value in zip(explorer.feasible, explorer.metrics["f1"], strict=True)
    ]
    first, last = explorer.thresholds.index(high), explorer.thresholds.index(low)
    assert low < selection.threshold < high
    assert good[first - 1 : last + 2] == [False, *[True] * (last - first + 1), False]


def test_alerting_on_nothing_has_no_range_or_bands():
    selection, _ = run(frame(600), goal={"minimize": "alerts"})
    found = selection.analysis
    assert (found.explorer.chosen, found.near_best, found.bands) == (0, None, [])


@pytest.mark.parametrize("sign", [1, -1])
def test_bands_hold_the_rows_next_to_the_threshold(sign):
    rows = frame(9000).assign(s=lambda rows: sign * rows.p.round(3))
    direction = "higher" if sign > 0 else "lower"
    selection, _ = run(rows, rules={"s": {"score": "s", "direction": direction}})
    bands, rows = selection.analysis.bands, part(rows, "validation")
    assert [band.flagged for band in bands] == [True] * 3 + [False] * 3
    for band in bands:
        inside = rows[rows.s.between(band.low, band.high)]
        assert (band.rows, band.positives) == (len(inside), inside.y.sum())
        assert band.hit_rate == pytest.approx(inside.y.mean())
        assert set(sign * inside.s >= sign * selection.threshold) == {band.flagged}
    whole = rows.s.between(min(b.low for b in bands), max(b.high for b in bands))
    assert sum(band.rows for band in bands) == whole.sum()


def test_slices_count_each_value_and_judge_the_requirements():
    rows = frame(6000)
    rows.loc[(rows.region == "south") & (rows.index % 4 > 0), "y"] = 0
    rows.loc[::50, "region"], rows.loc[3::400, "region"] = None, "tiny"
    goal = {"maximize": "recall", "require": ["precision >= 0.3", "alerts <= 2000"]}
    results = run(rows, goal=goal, report={"slices": ["region", "amount >= 60"]})
    for result, name in zip(results, ("validation", "test"), strict=True):
        own, slices = part(rows, name), result.analysis.slices
        assert {each.value for each in slices["amount >= 60"]} == {"true", "false"}
        found = {each.value: each for each in slices["region"]}
        assert set(found) == {"north", "south", "east", "tiny", None}
        for value, each in found.items():
            inside = own[own.region.isna() if value is None else own.region == value]
            tp, fp, fn, tn = confusion(inside, inside.p >= result.threshold)
            assert [getattr(each.evaluation, c) for c in ("tp", "fp", "fn", "tn")] == [
                tp,
                fp,
                fn,
                tn,
            ]
            assert each.too_few == (min(tp + fn, fp + tn) < 10)
            if tp and fp:
                assert each.evaluation.intervals["precision"] == pytest.approx(
                    (beta.ppf(0.025, tp, fp + 1), beta.ppf(0.975, tp + 1, fp))
                )
        assert found["south"].requirements == {"precision >= 0.3": "failed"}
        assert found["north"].requirements == {"precision >= 0.3": "met"}


@pytest.mark.parametrize(
    ("size", "data"),
    [
        (3000, {"entity": "user"}),
        (3000, {"time": "t"}),
        (3000, {"time": "amount", "entity": "user", "weight": "w"}),
        (3000, {"weight": "w"}),
        (24_000, {"entity": "amount"}),
    ],
)
def test_a_slice_of_every_row_has_the_intervals_of_the_whole_split(size, data):
    goal, costs = {"minimize": "cost"}, {"fp": 10, "fn": "amount"}
    selection, _ = run(frame(size), data=data, goal=goal, costs=costs, report={"slices": ["w > 0"]})
    (only,) = selection.analysis.slices["w > 0"]
    for name, interval in only.evaluation.intervals.items():
        assert interval == pytest.approx(selection.validation.intervals[name])
        assert only.evaluation.methods[name] == selection.validation.methods[name]


def test_each_slice_has_its_own_clusters():
    rows = frame(3000).assign(team=lambda rows: rows.user < 30)
    selection, _ = run(rows, data={"entity": "user"}, report={"slices": ["team"]})
    rows = part(rows, "validation")
    for each in selection.analysis.slices["team"]:
        users = rows[rows.team == (each.value == "true")].user.nunique()
        assert each.evaluation.methods["recall"].endswith(f", {users} entities")


def test_many_values_are_pooled_and_a_continuous_slice_is_refused():
    rows = frame(6000).assign(shop=np.random.default_rng(2).geometric(0.01, 6000))
    values = run(rows, report={"slices": ["shop"]})[0].analysis.slices["shop"]
    sizes = part(rows, "validation").shop.value_counts()
    assert [each.evaluation.rows for each in values] == [*sizes.iloc[:200], sizes.iloc[200:].sum()]
    assert [each.pooled for each in values] == [False] * 200 + [True]
    with pytest.raises(InputError, match=r"report.slices.*over 200 values.*'amount >= 100'"):
        run(rows, report={"slices": ["amount"]})


def test_stability_counts_each_stretch_of_days():
    rows = frame(6000)
    for result, name in zip(run(rows, data={"time": "t"}), ("validation", "test"), strict=True):
        found, own = result.analysis.stability, part(rows, name)
        assert 4 <= len(found.starts) <= 30 and sum(found.rows) == len(own)
        for place, start in enumerate(map(pd.Timestamp, found.starts)):
            inside = own[own.t.between(start, start + pd.Timedelta(days=found.days), "left")]
            alerts = inside.p >= result.threshold
            assert found.positive_rate[place] == pytest.approx(inside.y.mean())
            assert found.metrics["alert_rate"][place] == pytest.approx(alerts.mean())


@pytest.mark.parametrize("weighted", [False, True])
def test_shift_compares_training_with_validation(weighted):
    rows = frame(6000).assign(w=lambda rows: rows.w if weighted else 1.0)
    still = run(rows)[0].analysis.shift
    rows.loc[rows.part == "validation", "p"] **= 0.5
    rows.loc[::40, "p"] = np.nan
    found = run(rows, data={"weight": "w"} if weighted else {})[0].analysis.shift
    for name in ("train", "validation"):
        own = part(rows, name)
        edges = [-np.inf, *found.edges, np.inf]
        held = [own.w[own.p.between(low, high, "left")].sum() for low, high in pairwise(edges)]
        shares = np.array([*held, own.w[own.p.isna()].sum()]) / own.w.sum()
        assert getattr(found, name) == pytest.approx(shares)
        rate = np.average(own.y, weights=own.w)
        assert getattr(found, f"{name}_positive_rate") == pytest.approx(rate)
    before, after = np.array(found.train), np.array(found.validation)
    assert found.psi == pytest.approx(((after - before) * np.log(after / before)).sum(), rel=0.05)
    assert still.psi < 0.03 < 0.25 < found.psi


def test_calibration_agrees_with_scikit_learn_and_the_definitions():
    rows = frame(9000)
    rows.loc[::40, "p"], rows.loc[::31, "y"] = np.nan, np.nan
    found = run(rows, data={"weight": "w"})[0].analysis.calibration
    rows = part(rows, "validation").dropna()
    assert found.brier == pytest.approx(brier_score_loss(rows.y, rows.p, sample_weight=rows.w))
    assert sum(each.rows for each in found.bins) == len(rows)
    for each in found.bins:
        inside = rows[rows.p.between(each.low, each.high, "left")]
        assert each.predicted == pytest.approx(np.average(inside.p, weights=inside.w))
        assert each.observed == pytest.approx(np.average(inside.y, weights=inside.w))
    for risk, own, all_ in zip(found.risks, found.net_benefit, found.net_benefit_all, strict=True):
        worth = rows.w * (rows.y - (1 - rows.y) * risk / (1 - risk)) / rows.w.sum()
        assert (own, all_) == pytest.approx((worth[rows.p >= risk].sum(), worth.sum()))


@pytest.mark.parametrize("score", ["p * 2", "p > 0.3", {"score": "1 - p", "direction": "lower"}])
def test_other_scores_are_not_read_as_probabilities(score):
    assert run(frame(600), rules={"s": score})[0].analysis.calibration is None


def test_precision_at_other_rates_follows_bayes_rule():
    _, result = run(frame(3000))
    recall, fpr = result.test.metrics["recall"], result.test.metrics["fpr"]
    rates = {each.positive_rate: each for each in result.analysis.other_rates}
    assert rates[0.01].precision == pytest.approx(recall / (recall + 99 * fpr))
    assert rates[0.01].range[0] < rates[0.01].precision < rates[0.01].range[1]
    (own,) = [each for each in rates.values() if each.observed]
    assert own.precision == pytest.approx(result.test.metrics["precision"])


def test_the_test_reveals_nothing_but_which_side_of_the_threshold_a_score_lies():
    rows, options = frame(3000), {"data": {"time": "t"}, "report": {"slices": ["region"]}}
    selection, result = run(rows, **options)
    test = rows.part == "test"
    rows.loc[test, "p"] = (rows.p[test] >= selection.threshold).astype(float)
    again, flattened = run(rows, **options)
    assert again.analysis == selection.analysis
    assert flattened.analysis == result.analysis != Analysis()


def test_work_can_be_pickled_and_batches_do_not_matter(monkeypatch):
    options = {
        "data": {"time": "t", "entity": "user"},
        "capacity": {"alerts": 5, "per": "day", "mode": "first_come"},
        "report": {"slices": ["region"]},
    }
    rows = frame(3000)
    expected = [each.analysis for each in run(rows, **options)]

    def pieces(batch):
        return [batch.take(slice(start, start + 97)) for start in range(0, len(batch) or 1, 97)]

    def in_pieces(whole):
        def reduce(self, work, merge):
            batches = whole(self, pieces, lambda parts: [*chain(*parts)])
            work = pickle.loads(pickle.dumps(work))
            return merged(map(work, batches[::-1]), merge)

        return reduce

    for kind in (MemoryRows, ScannedRows):
        monkeypatch.setattr(kind, "reduce", in_pieces(kind.reduce))
    assert [each.analysis for each in run(rows, **options)] == expected
