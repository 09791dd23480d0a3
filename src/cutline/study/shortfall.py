"""When nothing can be certified: what could be, and how many rows it would take."""

import math
from dataclasses import replace

import numpy as np

from cutline.counts.groups import ROWS, WEIGHTS
from cutline.data.batch import VALIDATION
from cutline.inference.power import POWER, trials_needed
from cutline.plan.goal import Requirement
from cutline.search.problem import Constraint
from cutline.study.certify import Certifier

_TRIED = 3  # rules, and requirements
_PERCENTS = np.arange(1, 100) / 100
_FINE = np.concatenate([np.arange(1, 10) / 10**digits for digits in (5, 4, 3)])
_SHARES = np.round(np.concatenate([_FINE, _PERCENTS, 1 - _FINE[::-1]]), 5)


def attainable(certifier: Certifier) -> str | None:
    """A weaker form of one requirement with which some rule is certified, found by trying it."""
    for claim in certifier.claims[:_TRIED]:
        weaker, found = _weaker(certifier, claim.requirement), None
        failing, passing = -1, len(weaker)
        while passing - failing > 1:
            middle = (failing + passing) // 2
            if _certifies(certifier, claim.requirement, weaker[middle]):
                passing, found = middle, weaker[middle].text
            else:
                failing = middle
        if found:
            return found
    return None


def rows_needed(certifier: Certifier, name: str) -> int | None:
    """The rows that would certify a rule four times in five, if validation's rates are true.

    None if no threshold is clear of every floor, so that more rows would not help.
    """
    side, claims = certifier.curve(name).validation, certifier.claims
    trials = [claim.tally(side, ROWS)[1] for claim in claims]
    rates = [claim.tally(side)[0] / np.maximum(claim.tally(side)[1], 1e-300) for claim in claims]
    margins = [
        (rate - claim.floor) * np.sqrt(count / max(claim.floor * (1 - claim.floor), 1e-12))
        for claim, rate, count in zip(claims, rates, trials, strict=True)
    ]
    cell = int(np.argmax(np.min(margins, axis=0)))
    factors = []
    for claim, rate, count in zip(claims, rates, trials, strict=True):
        # The best of many thresholds is flattered, so a little of its lead is given up.
        truth = rate[cell] - (rate[cell] - claim.floor) / (count[cell] + 2) ** 0.5
        needed = trials_needed(truth, claim.floor, certifier.levels[name])
        if needed is None or not count[cell]:
            return None
        factors.append(needed / count[cell])
    rows = max(factors) * side.totals[ROWS].sum()
    unit = 10 ** max(int(math.log10(rows)) - 1, 0)
    return int(math.ceil(rows / unit) * unit)


def advice(certifier: Certifier) -> str:
    """What to do about a goal that no rule can be certified for."""
    if not certifier.claims:
        return ""
    needs = [rows_needed(certifier, name) for name in list(certifier.levels)[:_TRIED]]
    rows = min((each for each in needs if each), default=None)
    have = int(certifier.index.accounting.totals[VALIDATION][ROWS].sum())
    weaker = attainable(certifier)
    sentences = [f"These rows can certify {weaker}." if weaker else "No weaker bound is certified."]
    if rows is None:
        sentences.append("More rows would not help unless they look better than these.")
    elif rows > have:
        sentences.append(
            f"About {rows:,} independent rows like these {have:,} would certify the requirements "
            f"as written, {POWER:.0%} of the time."
        )
    else:
        sentences.append(
            f"About {rows:,} independent, unweighted rows would usually do. These {have:,} count "
            "for less if clustered or weighted, or did badly where the tests had to begin."
        )
    return " ".join(sentences)


def _weaker(certifier: Certifier, requirement: Requirement) -> list[Requirement]:
    """Round bounds, from just weaker than the requirement's to the weakest."""
    bounds = _SHARES
    if requirement.metric.total:
        size = certifier.index.accounting.totals[VALIDATION][WEIGHTS].sum()
        bounds = np.unique(np.ceil(_SHARES * size))
    sign, bound = (">=" if requirement.is_floor else "<="), requirement.bound
    kept = bounds[bounds < bound][::-1] if requirement.is_floor else bounds[bounds > bound]
    name = requirement.metric.name
    return [replace(requirement, text=f"{name} {sign} {b:.15g}", bound=float(b)) for b in kept]


def _certifies(certifier: Certifier, old: Requirement, new: Requirement) -> bool:
    constraints = tuple(
        Constraint(new, each.split) if each.requirement is old else each
        for each in certifier.problem.constraints
    )
    changed = replace(
        certifier,
        problem=replace(certifier.problem, constraints=constraints),
        requirements=tuple(new if each is old else each for each in certifier.requirements),
    )
    favourites = list(changed.levels)[:_TRIED]
    return any(fit.cell is not None for fit in changed.fits(favourites).values())
