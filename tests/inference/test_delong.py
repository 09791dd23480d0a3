import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from cutline.inference.delong import DeLong, Sample


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    positive = random.random(300) < 0.4
    first = np.round(random.normal(size=300) + positive, 1)
    first[:2] = np.inf, -np.inf
    return positive, {"a": first, "b": np.round(first + random.normal(size=300))}


def delong(positive, scores, weight=None, clusters=None, rows=None):
    rows = rows or (int((~positive).sum()), int(positive.sum()))
    return DeLong(Sample(scores, positive, weight, clusters or {}, rows))


def pairs(positive, scores):
    high, low = scores[positive][:, None], scores[~positive]
    return (high > low) + 0.5 * (high == low)


def variance(wins):
    return sum(wins.mean(axis=axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))


def width(interval):
    return interval[1] - interval[0]


def test_interval_and_test_follow_from_all_pairs(rows):
    a, b = (pairs(rows[0], rows[1][name]) for name in "ab")
    margin = norm.ppf(0.975) * np.sqrt(variance(a))
    assert delong(*rows).interval("a", a.mean()) == pytest.approx(a.mean() + margin * np.r_[-1, 1])
    test = delong(*rows).compare("a", a.mean(), "b", b.mean())
    assert test.z == pytest.approx((a - b).mean() / np.sqrt(variance(a - b)))
    assert test.p == pytest.approx(2 * norm.sf(abs(test.z)))


def test_a_score_cannot_be_tested_against_itself(rows):
    assert delong(*rows).compare("a", 0.7, "a", 0.7) is None


def test_copies_of_a_row_add_no_certainty(rows):
    positive, scores = rows
    entity = np.repeat(np.arange(300), 10)
    copied = delong(positive[entity], {"a": scores["a"][entity]}, clusters={"entities": entity})
    expected = width(delong(*rows).interval("a", 0.75))
    assert width(copied.interval("a", 0.75)) == pytest.approx(expected, rel=0.06)
    assert copied.method == "DeLong, 300 entities"


def test_a_sample_gives_the_variance_of_all_the_rows(rows):
    positive, scores = rows
    full = (100 * int((~positive).sum()), 100 * int(positive.sum()))
    sampled = delong(positive, scores, rows=full).interval("a", 0.75)
    assert width(sampled) == pytest.approx(width(delong(*rows).interval("a", 0.75)) / 10)


def test_weighted_variance_agrees_with_the_jackknife():
    random = np.random.default_rng(1)
    positive, weight = np.arange(200) < 100, random.uniform(0.2, 2, 200)
    score = random.normal(size=200) + positive
    without = [
        roc_auc_score(positive[keep], score[keep], sample_weight=weight[keep])
        for keep in ~np.eye(200, dtype=bool)
    ]
    interval = delong(positive, {"a": score}, weight).interval("a", 0.75)
    assert width(interval) == pytest.approx(2 * 1.96 * np.sqrt(199 * np.var(without)), rel=0.02)


def test_perfect_ranking_of_five_positives_is_not_certainty():
    low, high = delong(np.arange(100) >= 95, {"a": np.arange(100.0)}).interval("a", 1.0)
    assert low < 0.8
    assert high == 1


def test_one_class_has_no_interval():
    assert delong(np.ones(5, bool), {"a": np.arange(5.0)}).interval("a", None) is None
