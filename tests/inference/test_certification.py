"""`confidence`, through `best_threshold` and `select`."""

import re

import numpy as np
import polars as pl
import pytest
from scipy.stats import binom, binomtest

import cutline
from cutline.views.assurance import assurance_lines

PRECISION = {"maximize": "recall", "require": ["precision >= 0.8"]}
CERTIFIED = PRECISION | {"confidence": 0.95}


def draw(size, seed=0, separation=2.0):
    random = np.random.default_rng(seed)
    labels = random.random(size) < 0.25
    return labels, random.normal(size=size) + separation * labels


def frames(size=2000, **sizes):
    """Splits whose rule `s` is good, and whose rule `noise` is useless."""
    sizes = {"train": 2 * size, "validation": size} | sizes
    made = {}
    for seed, (split, rows) in enumerate(sizes.items()):
        labels, scores = draw(rows, seed)
        made[split] = pl.DataFrame({"y": labels, "s": scores, "noise": draw(rows, seed + 9)[1]})
    return made


@pytest.fixture
def select(tmp_path_factory):
    def run(rows, goal=CERTIFIED, rules=("s",), data=None, **plan):
        rules = rules if isinstance(rules, dict) else {name: name for name in rules}
        plan = cutline.Plan(data={"label": "y"} | (data or {}), rules=rules, goal=goal, **plan)
        return cutline.select(plan, data=rows, ledger=tmp_path_factory.mktemp("ledger"))

    return run


def p_value(hits, trials, floor):
    return binomtest(hits, trials, floor, alternative="greater").pvalue


def most_allowed(trials, share, level=0.05):
    return int((binom.cdf(np.arange(trials), trials, share) <= level).sum()) - 1


@pytest.mark.parametrize("size", [1000, 30_000])
def test_monotone_requirements_stop_at_the_order_statistic(size):
    labels, scores = draw(size)

    def certified(**goal):
        return cutline.best_threshold(labels, scores, confidence=0.95, **goal)

    allowed = most_allowed(int((~labels).sum()), 0.05)
    first_too_many = np.sort(scores[~labels])[-allowed - 1]
    best = certified(maximize="recall", require="fpr <= 0.05")
    assert best.threshold == scores[labels & (scores > first_too_many)].min()
    best = certified(minimize="alerts", require="recall >= 0.9")
    assert best.fn == most_allowed(int(labels.sum()), 0.1)
    for text in ("alert_rate <= 0.1", f"alerts <= {size // 10}"):
        best = certified(maximize="alerts", require=text)
        assert best.tp + best.fp == most_allowed(size, 0.1)


def test_opposite_requirements_share_the_risk():
    labels, scores = draw(2000)
    require = ["recall >= 0.6", "fpr <= 0.3"]
    best = cutline.best_threshold(
        labels, scores, minimize="alerts", require=require, confidence=0.95
    )
    assert best.fn == most_allowed(int(labels.sum()), 0.4, 0.025)


def test_fourteen_right_alerts_certify_a_precision_of_80_percent_and_thirteen_do_not():
    assert 0.8**14 < 0.05 < 0.8**13
    scores = -np.arange(100.0)
    assert cutline.best_threshold(scores > -14, scores, **CERTIFIED).tp == 14
    with pytest.raises(cutline.NoFeasibleRuleError, match="cannot certify"):
        cutline.best_threshold(scores > -13, scores, **CERTIFIED)


def test_a_lucky_stretch_after_a_failure_is_not_certified(select):
    scores = -np.arange(400.0)
    training = pl.DataFrame({"s": scores, "y": scores > -30})
    validation = pl.DataFrame({"s": scores, "y": (scores <= -10) & (scores > -200)})
    assert p_value(190, 200, 0.8) < 1e-6
    with pytest.raises(cutline.NoFeasibleRuleError, match="certif"):
        select({"train": training, "validation": validation})


@pytest.mark.parametrize("size", [2000, 40_000])
def test_certified_precision_passes_an_exact_test_with_little_to_spare(select, size):
    selection = select(frames(size))
    tp, fp = selection.validation.tp, selection.validation.fp
    assert 0.001 < p_value(tp, tp + fp, 0.8) <= 0.05
    assert selection.adjusted_on_validation
    assert not selection.certificate.approximate
    assert assurance_lines(selection)[0].startswith("Certified at 95% confidence: precision >= 0.8")


def test_npv_is_precision_seen_from_the_other_side():
    labels, scores = draw(3000)
    ours = cutline.best_threshold(
        labels, scores, maximize="alerts", require="precision >= 0.8", confidence=0.9
    )
    mirror = cutline.best_threshold(
        ~labels, scores, minimize="alerts", require="npv >= 0.8", confidence=0.9, direction="lower"
    )
    assert (mirror.tn, mirror.fn) == (ours.tp, ours.fp)


def test_listed_thresholds_and_lower_scores(select):
    rules = {"s": {"score": "-s", "direction": "lower"}}
    selection = select(frames(), rules=rules, search={"thresholds": [-1, -1.5, -2, -2.5]})
    assert selection.threshold == -2


def test_useless_rules_cost_a_good_one_little(select):
    rows = frames()
    rules = {"s": "s"} | {f"noise{n}": f"noise + {n}" for n in range(9)}
    crowded, alone = select(rows, rules=rules), select(rows)
    assert "cannot certify precision >= 0.8" in crowded.candidates["noise3"].rejected
    assert alone.validation.tp - 10 <= crowded.validation.tp <= alone.validation.tp


def test_rules_share_the_risk_without_training(select):
    rows = {"validation": frames()["validation"]}
    goal = {"minimize": "alerts", "require": "recall >= 0.9", "confidence": 0.95}
    selection = select(rows, goal, rules=("s", "noise"))
    assert selection.validation.fn == most_allowed(rows["validation"]["y"].sum(), 0.1, 0.025)


def test_copies_of_a_row_certify_no_more_than_the_row(select):
    rows = {
        split: each.with_row_index("e", 10**5 * n)
        for n, (split, each) in enumerate(frames(1000).items())
    }
    copied = {split: pl.concat([each] * 8) for split, each in rows.items()}
    single, naive = select(rows), select(copied)
    clustered = select(copied, data={"entity": "e"})
    assert naive.threshold < clustered.threshold
    assert clustered.validation.tp / 8 == pytest.approx(single.validation.tp, rel=0.2)
    assert clustered.certificate.approximate


def test_sampled_negatives_certify_less_than_their_weights_suggest():
    labels, scores = draw(1000, separation=3)
    goal = {"maximize": "recall", "require": "fpr <= 0.02", "confidence": 0.95}
    weighted = cutline.best_threshold(labels, scores, weights=np.where(labels, 1, 50), **goal)
    assert weighted.threshold == cutline.best_threshold(labels, scores, **goal).threshold


@pytest.mark.parametrize("mode", ["average", "every", "first_come", "top"])
def test_capacity_still_holds(select, mode):
    labels, scores = draw(12_000)
    rows = pl.DataFrame(
        {"y": labels, "s": scores, "at": np.datetime64("2024-01-01") + np.arange(12_000) // 40}
    )
    selection = select(
        rows, data={"time": "at"}, capacity={"alerts": 4, "per": "day", "mode": mode}
    )
    tp, fp = selection.validation.tp, selection.validation.fp
    assert tp + fp <= 4 * selection.validation.rows / 40
    assert p_value(tp, tp + fp, 0.8) <= 0.05


def test_the_advice_can_be_followed():
    goal = {"maximize": "recall", "confidence": 0.95}
    with pytest.raises(cutline.NoFeasibleRuleError) as refusal:
        cutline.best_threshold(*draw(150), require="precision >= 0.9", **goal)
    weaker = re.search(r"can certify (precision >= [\d.]*\d)", str(refusal.value))[1]
    rows = int(re.search(r"About ([\d,]+) ", str(refusal.value))[1].replace(",", ""))
    assert cutline.best_threshold(*draw(150), require=weaker, **goal).tp > 0
    assert cutline.best_threshold(*draw(2 * rows), require="precision >= 0.9", **goal).tp > 0


def test_more_rows_are_not_advised_where_they_would_not_help():
    with pytest.raises(cutline.NoFeasibleRuleError, match="More rows would not help"):
        cutline.best_threshold([1, 0, 0] * 50, [1, 1, 0] * 50, **CERTIFIED)


def test_a_metric_without_an_exact_test_is_refused():
    with pytest.raises(cutline.InputError, match=r"cannot certify 'mcc >= 0\.3'"):
        cutline.best_threshold(*draw(99), maximize="f1", require="mcc >= 0.3", confidence=0.9)


def test_the_outlook_names_the_threshold_that_certifying_gives(select):
    for rows in (frames(), frames(20_000)):
        option, certified = (
            select(rows, PRECISION, ("s", "noise")).if_certified,
            select(rows, rules=("s", "noise")),
        )
        assert option.threshold == certified.threshold
        assert option.value == pytest.approx(certified.validation.metrics["recall"])


def test_the_outlook_reads_the_size_of_the_test_and_nothing_else(select):
    goal = {"maximize": "recall", "require": ["precision >= 0.7", "recall >= 0.68", "mcc >= 0.1"]}
    small, large = frames(test=200), frames(test=3200)
    few, many = select(small, goal), select(large, goal)
    assert few.outlook["recall >= 0.68"].chance < many.outlook["recall >= 0.68"].chance
    assert many.outlook["mcc >= 0.1"].chance > 0.99
    assert few.goal_width == pytest.approx(4 * many.goal_width)
    flipped = large | {"test": large["test"].with_columns(y=~pl.col("y"), s=pl.col("noise"))}
    assert select(flipped, goal).outlook == many.outlook
    assert "confirms mcc >= 0.1 is over 99%" in " ".join(assurance_lines(many))


def test_awkward_small_inputs_get_an_answer_that_meets_the_requirements_or_a_refusal():
    random, answers = np.random.default_rng(3), 0
    texts = ["precision >= 0.3", "precision >= 1", "precision <= 0.9", "recall > 0.2", "fpr <= 1"]
    texts += ["fpr <= 0", "npv >= 0.4", "alerts <= 20", "alerts >= 2", "specificity >= 0.3"]
    for case in range(150):
        size = random.integers(2, 60)
        labels = np.r_[0, 1, random.choice([0, 1, np.nan], size, p=[0.45, 0.45, 0.1])]
        scores = random.choice([0, 1, 2, 3, np.inf, -np.inf, np.nan], size + 2) + (labels == 1)
        require = list(random.choice(texts, random.integers(1, 3), replace=False))
        options = {
            "weights": np.r_[1, 1, random.choice([0, 0.5, 2], size)] if case % 2 else None,
            "thresholds": None if case % 3 else [0.5, 2],
            "missing_score": "no_alert" if case % 5 else "alert",
        }
        try:
            best = cutline.best_threshold(
                labels, scores, maximize="f1", require=require, confidence=0.6, **options
            )
        except cutline.NoFeasibleRuleError:
            continue
        answers += 1
        assert best.threshold is None or np.isfinite(best.threshold)
        for name, sign, bound in map(str.split, require):
            assert (best.metrics[name] - float(bound)) * (1 if ">" in sign else -1) >= -1e-12
    assert answers > 30
