"""Thresholds whose requirements hold on new data, with the goal's confidence.

Certifying turns each requirement into stricter ones on validation. The ordinary search then finds
the best threshold that meets those too.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cutline.counts.curve import Curve
from cutline.counts.groups import WEIGHTS, Evidence
from cutline.counts.index import Index
from cutline.data.batch import VALIDATION
from cutline.inference.claims import Claim, Noise
from cutline.inference.ladder import Ladder
from cutline.inference.levels import share_level
from cutline.metrics import STANDARD, Floats
from cutline.plan.goal import Requirement
from cutline.search.fit import Fit
from cutline.search.problem import Constraint, Problem

# Evidence on validation, whose decisions are the given scores at the given thresholds.
Gather = Callable[[Sequence[tuple[str, float | None]]], Evidence]
_ALERTS = STANDARD["alerts"]


@dataclass(frozen=True)
class _Narrowed:
    """A problem whose every answer is certified, and the thresholds that were tested to get it."""

    problem: Problem
    rungs: Floats | None


@dataclass(frozen=True)
class Certifier:
    """Certifies `requirements`, which `problem` holds as merely observed.

    Attributes
    ----------
    listed
        For each rule, its curve at the listed thresholds, or None for exact search.
    gather
        None where rows are independent and unweighted, so that counts are enough.
    queued
        Whether a capacity drops alerts.
    """

    index: Index
    listed: Mapping[str, Curve | None]
    problem: Problem
    requirements: tuple[Requirement, ...]
    confidence: float
    gather: Gather | None = None
    queued: bool = False

    @cached_property
    def claims(self) -> list[Claim]:
        """Monotone ones first, without those that cannot fail."""
        size = float(self.index.accounting.totals[VALIDATION][WEIGHTS].sum())
        claims = [Claim.of(each, size) for each in self.requirements]
        return sorted((each for each in claims if each.floor > 0), key=lambda c: not c.monotone)

    @cached_property
    def levels(self) -> dict[str, float]:
        """The level at which each rule is tested, most promising rule first."""
        curves = {name: self.curve(name) for name in self.listed}
        # Too loose and too strict are separate risks, but claims on one side fail in order and so
        # can share a level. A flooded queue loses recall, which can then fail on either side.
        sides = {claim.limits_looseness for claim in self.claims}
        risks = 2 if len(sides) > 1 or (self.queued and False in sides) else 1
        return share_level(curves, self.claims, self.problem, (1 - self.confidence) / risks)

    def curve(self, name: str) -> Curve:
        return self.listed[name] or self.index.curve(name)

    def fits(self, names: Sequence[str]) -> dict[str, Fit]:
        """The best certified threshold of each of these rules, or the reason why it has none."""
        exact = [name for name in names if self.listed[name] is None]
        if self.claims:
            self.index.settle({n: [self._question(n, c) for c in self.claims] for n in exact})
        found = {name: self._narrow(name, noises) for name, noises in self._noises(names).items()}
        problems = {n: each.problem for n, each in found.items() if isinstance(each, _Narrowed)}
        self.index.settle({n: [problems[n], self._unchecked] for n in exact if n in problems})
        return {name: self._fit(self.curve(name), each) for name, each in found.items()}

    @property
    def _unchecked(self) -> Problem:
        return replace(self.problem, constraints=self.problem.own_constraints)

    def _question(self, name: str, claim: Claim) -> Ladder | Problem:
        """What finds the furthest threshold at which validation still shows the claim."""
        if not claim.monotone:
            return Ladder(claim, self.levels[name])
        observed = Constraint(claim.requirement, VALIDATION)
        return Problem(_ALERTS, 1 if claim.limits_looseness else -1, VALIDATION, (observed,))

    def _noises(self, names: Sequence[str]) -> dict[str, list[Noise]]:
        """Noise is measured where a claim only just holds, since that is where errors are made."""
        if self.gather is None or not self.claims:
            return {name: [Noise()] * len(self.claims) for name in names}
        edges = []
        for name in names:
            curve = self.curve(name)
            for question in (self._question(name, claim) for claim in self.claims):
                cell = (
                    question.edge(curve) if isinstance(question, Ladder) else question.best(curve)
                )
                edges.append((name, curve.threshold(cell or 0)))
        evidence, decisions = self.gather(edges), iter(range(len(edges)))
        return {name: [c.noise(evidence, next(decisions)) for c in self.claims] for name in names}

    def _narrow(self, name: str, noises: list[Noise]) -> _Narrowed | Requirement:
        """The certified problem, or the first requirement that no threshold passes."""
        curve, level = self.curve(name), self.levels[name]
        problem = planning = self.problem
        rungs = None
        for claim, noise in zip(self.claims, noises, strict=True):
            if claim.monotone:
                tightened = claim.tightened(curve.validation, noise, level)
                if tightened is None:
                    return claim.requirement
                problem = planning = _also(problem, tightened)
                continue
            cells = Ladder(claim, level).certified(curve, noise, planning)
            if not len(cells):
                return claim.requirement
            alerts, passed = curve.validation.counts.alerts[cells], curve.thresholds[cells]
            problem = _also(problem, Requirement("first rung", _ALERTS, True, alerts.min()))
            problem = _also(problem, Requirement("last rung", _ALERTS, False, alerts.max()))
            rungs = passed if rungs is None else np.intersect1d(rungs, passed)
        return _Narrowed(problem, rungs)

    def _fit(self, curve: Curve, found: _Narrowed | Requirement) -> Fit:
        if isinstance(found, Requirement):
            return self._refusal(curve, [found])
        cell = found.problem.best(curve)
        # The rungs themselves serve if no candidate lies between them, or if a full queue makes
        # the number of alerts the same at other thresholds.
        if found.rungs is not None and (cell is None or self.queued):
            tested = np.isin(curve.thresholds, found.rungs) & np.isfinite(curve.thresholds)
            cell = found.problem.best(replace(curve, candidate=tested, exact=tested))
        if cell is None:
            return self._refusal(curve, [each.requirement for each in self.problem.own_constraints])
        moved = curve.fit != VALIDATION and cell != self._unchecked.best(curve)
        return Fit(curve, cell, adjusted=moved)

    def _refusal(self, curve: Curve, requirements: Sequence[Requirement]) -> Fit:
        texts = " together with ".join(each.text for each in requirements)
        return Fit(
            curve, None, f"cannot certify {texts} at {self.confidence * 100:.10g}% confidence"
        )


def _also(problem: Problem, requirement: Requirement) -> Problem:
    return replace(problem, constraints=(*problem.constraints, Constraint(requirement, VALIDATION)))
