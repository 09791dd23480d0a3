"""The rules to beat: the constant, the user's, and the user's with their thresholds retuned."""

import math
from collections.abc import Mapping
from dataclasses import replace

import msgspec

from cutline.counts.index import Index
from cutline.data.batch import EVERYTHING
from cutline.data.source import Source, baseline_key
from cutline.decision import condition_text
from cutline.plan.checks import CONSTANT, RETUNED
from cutline.plan.goal import Requirement
from cutline.results.selection import BaselineRule
from cutline.search.fit import Fit
from cutline.search.problem import Problem
from cutline.study.contest import Contest


def tunable(source: Source) -> list[str]:
    """The scores of the baselines that compare something with a number."""
    return [key for key, score in source.scores.items() if score.tunable]


def baseline_rules(
    source: Source, index: Index, problem: Problem, fits: Mapping[str, Fit]
) -> dict[str, BaselineRule]:
    """A retuned baseline is left out where no threshold of it meets the requirements."""
    rules = {CONSTANT: _constant(index, problem)}
    for name, text in source.plan.baselines.items():
        key = baseline_key(name)
        score = source.scores[key]
        rules[name] = BaselineRule(condition=text, source=name, threshold=score.fixed)
        if score.tunable and fits[key].cell is not None:
            threshold = score.unoriented(fits[key].threshold)
            condition = condition_text(score.formula.expression.text, score.direction, threshold)
            rules[name + RETUNED] = BaselineRule(
                condition=condition, source=name, threshold=threshold, retuned=True
            )
    return rules


def with_unmet(
    rules: Mapping[str, BaselineRule], contest: Contest, requirements: list[Requirement]
) -> dict[str, BaselineRule]:
    found = {}
    for name, rule in rules.items():
        counts = contest.counts(contest.baselines[name])
        unmet = [r.text for r in requirements if not r.holds(r.metric(counts), noise=1e-12)]
        found[name] = msgspec.structs.replace(rule, unmet=unmet)
    return found


def _constant(index: Index, problem: Problem) -> BaselineRule:
    curve = index.curve(EVERYTHING)
    own = replace(problem, constraints=problem.own_constraints)
    nothing, everything = problem.sign * problem.metric(curve.fitting.counts)
    feasible = own.feasible(curve)
    beaten = everything <= nothing + curve.fitting.noise(problem.metric, nothing)
    if feasible[1] and not math.isnan(everything) and not (feasible[0] and beaten):
        return BaselineRule(condition="alert on all", source=None, threshold=1.0)
    return BaselineRule(condition="alert on nothing", source=None, threshold=None)
