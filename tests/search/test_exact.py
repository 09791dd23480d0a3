"""The search against brute force, with its shortcuts forced onto small data."""

import random

import brute_force
import numpy as np
import pytest

from cutline.counts import index as index_module
from cutline.counts.accounting import Setting
from cutline.counts.index import Index
from cutline.counts.queue import Queue
from cutline.data.batch import CLASSES, TRAIN, UNLABELLED, VALIDATION, Batch, MemoryRows
from cutline.data.periods import DAY, Calendar
from cutline.data.scan import ChainedRows, row_costs
from cutline.plan.goal import capacity_requirement, parse_goal
from cutline.plan.sections import Capacity, Costs
from cutline.search.fit import fit_thresholds, goal_problem

MEMORY = {"sorted whole": 10**6, "binned": 10**6, "streamed": 0}


@pytest.fixture(params=MEMORY)
def memory(request, monkeypatch):
    if request.param != "sorted whole":
        monkeypatch.setattr(index_module, "FEW_ROWS", 0)
        monkeypatch.setattr(index_module, "NEW_CELLS", 512)
    return MEMORY[request.param]


def as_batches(train, validation, terms, draw):
    rows = train + validation
    label = np.array([UNLABELLED if r.label is None else r.label for r in rows], np.int8)
    weighted = any(row.weight != 1 for row in rows)
    weight = np.array([row.weight for row in rows], float) if weighted else None
    costs = ()
    if terms.costs:
        amounts = np.array([row.amount for row in rows], float)
        cells = {cell: amounts if c == "amount" else c for cell, c in terms.costs.items()}
        costs = row_costs(label, cells, weight, {})
    whole = Batch(
        label + np.int8(CLASSES) * (np.arange(len(rows)) >= len(train)),
        {"s": terms.sign * np.array([row.score for row in rows])},
        weight,
        *costs,
        time=np.array([row.day * DAY for row in rows]),
        position=np.arange(len(rows)),
    )
    shuffled = np.array(draw.sample(range(len(rows)), len(rows)))
    return [whole.take(part) for part in np.array_split(shuffled, draw.randint(1, 3))]


def search(train, validation, terms, draw, memory):
    batches = as_batches(train, validation, terms, draw)
    capacity = terms.capacity and Capacity(**terms.capacity)
    missing = frozenset(["s"] * (terms.missing_score == "alert"))
    splits = {TRAIN: train, VALIDATION: validation}
    setting = Setting(
        len(train) + len(validation),
        batches[0].weight is not None,
        terms.costs and Costs(**terms.costs),
        missing,
        capacity and Queue(capacity, Calendar(), missing),
        {split: rows[-1].day - rows[0].day + 1 for split, rows in splits.items() if rows},
        memory,
    )
    rows = MemoryRows(batches) if memory else ChainedRows([MemoryRows([b]) for b in batches])
    index = Index(rows, ["s"], setting)
    goal = parse_goal(**{"maximize": None, "minimize": None} | terms.goal, costs=True)
    requirements = [*goal.requirements, *filter(None, [capacity_requirement(capacity)])]
    listed = terms.thresholds and terms.sign * np.array(terms.thresholds)
    return fit_thresholds(
        index, {"s": listed}, goal_problem(index, goal, requirements, terms.ties)
    )["s"]


def agree(seed, metric, mode, memory):
    """Compares one random study, and says whether its rule had a threshold."""
    draw = random.Random(seed)
    terms = brute_force.random_terms(draw, metric, mode=mode)
    shape = draw.choice(list(brute_force.SHAPES))
    weighted = mode not in ("first_come", "top") and draw.random() < 0.3
    train = brute_force.random_rows(draw, terms, shape, weighted=weighted) * draw.randint(0, 1)
    validation = brute_force.random_rows(draw, terms, shape, weighted=weighted, first_day=10)
    fit = search(train, validation, terms, draw, memory)
    expected = brute_force.best(train, validation, terms)
    if expected is None:
        assert fit.cell is None, seed
        assert "the nearest is" in fit.rejected or "undefined" in fit.rejected, seed
        return False
    threshold, found = expected
    assert fit.cell is not None, seed
    assert fit.threshold == (None if threshold is None else terms.sign * threshold), seed
    counts = fit.curve.fitting.at(fit.cell)
    for name in ("tp", "fp", "fn", "tn", "alerts", "cost"):
        assert getattr(counts, name) == pytest.approx(float(getattr(found, name)), abs=1e-9), seed
    unchecked = brute_force.best(train, validation, terms, check_validation=False)
    assert fit.adjusted == (unchecked[0] != threshold), seed
    return True


@pytest.mark.parametrize("metric", brute_force.METRICS)
def test_every_metric(metric, memory):
    assert sum(agree(f"{metric} {seed}", metric, None, memory) for seed in range(20)) > 5


@pytest.mark.parametrize("metric", ["recall", "precision", "f1", "cost"])
@pytest.mark.parametrize("mode", ["average", "every", "first_come", "top"])
def test_every_capacity_mode(mode, metric, memory):
    assert sum(agree(f"{mode} {metric} {seed}", metric, mode, memory) for seed in range(20)) > 2
