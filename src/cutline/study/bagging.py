"""Fitting thresholds with `search.method = "bagged"`."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.counts.curve import Curve
from cutline.counts.index import Index
from cutline.inference.bagging import alerting_rows, bagged_rows, wander
from cutline.metrics import Bools
from cutline.search.fit import Fit
from cutline.search.problem import Problem


def bag(index: Index, fits: Mapping[str, Fit], problem: Problem) -> dict[str, Fit]:
    """Each exact fit, moved to the average of the best cuts over resamples of the fitting rows.

    The new threshold meets the same constraints.
    """
    best = {
        n: alerting_rows(f.curve.fitting)[f.cell] for n, f in fits.items() if f.cell is not None
    }
    index.settle({name: [partial(_coarse_near, rows)] for name, rows in best.items()})
    curves = {name: index.curve(name) for name in best}
    cuts = {n: bagged_rows(c.fitting, _feasible(c, problem), problem) for n, c in curves.items()}
    index.settle({name: [partial(_around, problem, rows)] for name, rows in cuts.items()})
    moved = {n: _in_gap(fits[n], index.curve(n), problem, rows) for n, rows in cuts.items()}
    return dict(fits) | moved


def _feasible(curve: Curve, problem: Problem) -> Bools:
    """The candidate cells at whose bottom the goal is defined and the constraints hold."""
    feasible: Bools = curve.candidate & ~np.isnan(problem.metric(curve.fitting.counts))
    for constraint in problem.constraints:
        feasible &= constraint.met(curve)
    return feasible


def _gap(curve: Curve, problem: Problem, rows: float) -> tuple[int, int]:
    """The feasible cell nearest to a cut, and the next candidate, or that cell if there is none."""
    distance = np.abs(alerting_rows(curve.fitting) - rows)
    cell = int(np.argmin(np.where(_feasible(curve, problem), distance, np.inf)))
    later = np.flatnonzero(curve.candidate[cell + 1 :])
    return cell, cell + 1 + int(later[0]) if len(later) else cell


def _coarse_near(rows: float, curve: Curve) -> Bools:
    """The cells near a cut that are too wide to show where a resample's best lies."""
    passed, span = alerting_rows(curve.fitting), wander(curve.fitting)
    held = np.diff(passed, prepend=0.0)
    return np.asarray((held > span / 20) & (np.abs(passed - rows) < 5 * span + held))


def _around(problem: Problem, rows: float, curve: Curve) -> Bools:
    """The cell that holds a cut, and those of its gap."""
    top, bottom = _gap(curve, problem, rows)
    cells = np.arange(len(curve.thresholds))
    holding = cells == np.searchsorted(alerting_rows(curve.fitting), rows)
    return np.asarray(holding | ((cells >= top) & (cells <= bottom)))


def _in_gap(fit: Fit, curve: Curve, problem: Problem, rows: float) -> Fit:
    """The fit at the middle of the gap, or at its top if validation rules the middle out."""
    top, bottom = _gap(curve, problem, rows)
    middle = curve.thresholds[top] / 2 + curve.thresholds[bottom] / 2
    cell = int(np.flatnonzero(curve.thresholds >= middle)[-1])
    if top == 0 or cell >= bottom or not all(c.met(curve)[cell] for c in problem.constraints):
        return replace(fit, curve=curve, cell=top)
    thresholds = curve.thresholds.copy()
    thresholds[cell] = middle  # no score lies between the two, so the counts stay right
    return replace(fit, curve=replace(curve, thresholds=thresholds), cell=cell)
