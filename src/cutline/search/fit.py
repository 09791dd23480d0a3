"""Each rule's threshold, or the reason why it has none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.counts.curve import Curve
from cutline.counts.index import Index
from cutline.data.batch import TRAIN, VALIDATION
from cutline.metrics import Floats
from cutline.plan.goal import Goal, Requirement
from cutline.plan.sections import Ties
from cutline.search.problem import Constraint, Problem

_SPLIT_NAMES = {TRAIN: "training", VALIDATION: "validation"}


@dataclass(frozen=True)
class Fit:
    """A cell of a curve, or a rejection.

    Attributes
    ----------
    adjusted
        Whether the requirements on validation moved the threshold from training's choice.
    """

    curve: Curve
    cell: int | None
    rejected: str | None = None
    adjusted: bool = False

    @property
    def threshold(self) -> float | None:
        """On the scale where higher alerts."""
        return None if self.cell is None else self.curve.threshold(self.cell)


def goal_problem(
    index: Index, goal: Goal, requirements: Sequence[Requirement], ties: Ties
) -> Problem:
    """The goal on the fitting split, with every requirement on every split."""
    splits = index.accounting.totals
    constraints = tuple(Constraint(each, split) for split in splits for each in requirements)
    return Problem(goal.metric, goal.sign, index.accounting.fit, constraints, ties)


def fit_thresholds(
    index: Index, thresholds: Mapping[str, Floats | None], problem: Problem
) -> dict[str, Fit]:
    """Solve the problem for each score, among the given thresholds or, for None, exactly."""
    given = index.at({name: each for name, each in thresholds.items() if each is not None})

    def solve(names: Sequence[str], problems: Sequence[Problem]) -> dict[str, Curve]:
        index.settle({name: problems for name in names if name not in given})
        return {name: given.get(name) or index.curve(name) for name in names}

    unchecked = replace(problem, constraints=problem.own_constraints)
    moved = unchecked != problem
    fits = {}
    for name, curve in solve(list(thresholds), [problem, *[unchecked] * moved]).items():
        cell = problem.best(curve)
        adjusted = moved and cell is not None and cell != unchecked.best(curve)
        fits[name] = Fit(curve, cell, adjusted=adjusted)
    if rejected := [name for name, fit in fits.items() if fit.cell is None]:
        attempts = _attempts(problem)
        for name, curve in solve(rejected, [each for _, each in attempts]).items():
            fits[name] = Fit(curve, None, _reason(curve, problem, attempts))
    return fits


def _attempts(problem: Problem) -> list[tuple[Constraint, Problem]]:
    """Each constraint as a goal: alone, then subject to the constraints before it."""
    attempts = []
    for alone in (True, False):
        for place, each in enumerate(problem.constraints):
            if alone or place:
                sign = 1 if each.requirement.is_floor else -1
                before = () if alone else problem.constraints[:place]
                attempts.append((each, Problem(each.requirement.metric, sign, each.split, before)))
    return attempts


def _reason(curve: Curve, problem: Problem, attempts: list[tuple[Constraint, Problem]]) -> str:
    for constraint, attempt in attempts:
        cell = attempt.best(curve)
        value = np.nan if cell is None else attempt.metric(curve.splits[attempt.split].at(cell))
        if constraint.holds(curve, value):
            continue
        others = " and ".join(_describe(curve, each) for each in attempt.constraints)
        reason = f"no threshold meets {_describe(curve, constraint)}"
        reason += f" together with {others}" if others else ""
        if cell is None:
            return f"{reason}: {attempt.metric.name} is undefined at all of them"
        nearest = _digits(float(value), constraint.requirement.bound)
        return f"{reason}; the nearest is {attempt.metric.name} {nearest}"
    where = "every threshold" + (" that meets the requirements" if problem.constraints else "")
    return f"{problem.metric.name} is undefined at {where}: {problem.metric.undefined_when}"


def _describe(curve: Curve, constraint: Constraint) -> str:
    requirement = constraint.requirement
    if len(curve.splits) == 1:
        return requirement.text
    scaled = requirement.metric.total and constraint.split == TRAIN
    bound = requirement.bound * curve.fitting.size / curve.validation.size
    note = f" (scaled to {bound:,.6g})" if scaled else ""
    return f"{requirement.text} on {_SPLIT_NAMES[constraint.split]}{note}"


def _digits(value: float, bound: float) -> str:
    """A value with enough digits to differ from the bound that it missed."""
    texts = (f"{value:,.{digits}g}" for digits in range(4, 18))
    return next(
        (text for text in texts if float(text.replace(",", "")) != bound and "e+" not in text),
        f"{value:,g}",
    )
