"""Choosing a rule on validation. Nothing here can reach the test rows' labels or scores."""

import math
from collections.abc import Mapping

from msgspec.structs import replace

from cutline.data.batch import TRAIN
from cutline.data.dataset import Dataset
from cutline.data.development import development_rows
from cutline.data.source import Source, rule_key
from cutline.decision import Decision, condition_text
from cutline.errors import NoFeasibleRuleError
from cutline.inference.comparison import compare
from cutline.plan.plan import Plan
from cutline.results.selection import Candidate, Selection
from cutline.search.fit import Fit
from cutline.study import capacity
from cutline.study.analysis import analyse_selection
from cutline.study.baselines import baseline_rules, with_unmet
from cutline.study.contest import Contest
from cutline.study.evaluate import amount, describe
from cutline.study.findings import selection_findings
from cutline.study.fitting import Fitted, fit_plan
from cutline.study.limitations import selection_limitations
from cutline.study.outlook import certificate, certified_option, goal_width, outlook
from cutline.study.shortfall import advice
from cutline.study.trials import count_trials
from cutline.version import VERSION


def choose(dataset: Dataset, *, volume: float | None = None) -> Selection:
    """Fit each rule's threshold and pick the best rule. The ledger is not involved."""
    capacity.check_volume(volume)
    plan, source = dataset.plan, dataset.source
    rows = development_rows(dataset)
    fitted = fit_plan(dataset, rows)
    fits = {name: fitted.fits[rule_key(name)] for name in plan.rules}
    values = {name: _validation_value(plan, f) for name, f in fits.items() if f.cell is not None}
    leaders = _leaders(plan, fits, values)
    if not leaders:
        raise _no_rule(plan, fitted, fits)
    winner = leaders[0]
    baselines = baseline_rules(source, fitted.index, fitted.problem, fitted.fits)
    thresholds = {rule_key(name): fits[name].threshold for name in values}
    contest = Contest(fitted.measurer, thresholds, rule_key(winner), baselines)
    comparison = compare(contest.evidence, contest.rules, contest.champion, plan.goal)
    candidates = {
        name: replace(
            _candidate(name, fitted, contest),
            lost=_why_lost(plan, name, values, leaders),
            distinguishable=comparison.distinguishable.get(rule_key(name)),
        )
        for name in plan.rules
    }
    best = candidates[winner]
    assert best.validation is not None and best.condition is not None
    selection = Selection(
        rule=winner,
        threshold=best.threshold,
        direction=best.direction,
        condition=best.condition,
        label=plan.data.label,
        positive=dataset.labels.shown,
        goal=str(plan.goal),
        metric=plan.goal.metric.name,
        require=[each.text for each in plan.requirements],
        decision=_decision(source, winner, best.threshold),
        why=_why_won(plan, values, leaders),
        train=best.train,
        validation=best.validation,
        validation_size=amount(fits[winner].curve.validation.size),
        adjusted_on_validation=best.adjusted_on_validation,
        in_sample=best.adjusted_on_validation or best.train is None,
        candidates=candidates,
        optimism=comparison.optimism,
        outlook=outlook(dataset, contest),
        goal_width=goal_width(dataset, contest),
        certificate=certificate(plan.goal, contest.evidence),
        if_certified=certified_option(dataset, fitted, contest.champion),
        baselines=contest.baseline_evaluations(),
        baseline_rules=with_unmet(baselines, contest, plan.requirements),
        gain=contest.gains(),
        capacity=capacity.load(contest),
        forecast=None if volume is None else capacity.forecast(contest, volume),
        rows=dataset.accounts(),
        trials=count_trials(
            rows.both,
            list(map(rule_key, plan.rules)),
            fit=fitted.index.accounting.fit,
            fit_rows=dataset.parts.get("train", dataset.parts["validation"]).rows,
            listed=None if plan.thresholds is None else len(plan.thresholds),
            compared=len(values),
        ),
        limitations=[],
        test_status="sealed" if "test" in dataset.parts else "absent",
        seed=plan.split.seed,
        version=VERSION,
        plan_sha256=plan.sha256,
    )
    return replace(
        selection,
        analysis=analyse_selection(dataset, fitted, contest, selection),
        findings=selection_findings(dataset, selection),
        limitations=selection_limitations(dataset, selection),
    )


def _validation_value(plan: Plan, fit: Fit) -> float:
    assert fit.cell is not None
    return float(plan.goal.metric(fit.curve.validation.at(fit.cell)))


def _leaders(plan: Plan, fits: Mapping[str, Fit], values: Mapping[str, float]) -> list[str]:
    """The rules that tie for the best on validation, in the order of their names."""
    goal = plan.goal
    signed = {name: goal.sign * value for name, value in values.items() if not math.isnan(value)}
    if not signed:
        return []
    best = max(signed, key=signed.__getitem__)
    floor = signed[best] - fits[best].curve.validation.noise(goal.metric, signed[best])
    return [name for name, value in signed.items() if value >= floor]


def _no_rule(plan: Plan, fitted: Fitted, fits: Mapping[str, Fit]) -> NoFeasibleRuleError:
    reasons = {name: fit.rejected or _undefined(plan) for name, fit in fits.items()}
    lines = [f"  {name}: {reason}" for name, reason in list(reasons.items())[:20]]
    lines += [f"  and {len(reasons) - 20:,} more"] * (len(reasons) > 20)
    fault, remedy = "meets the requirements", "Relax a requirement, or add a better rule."
    if plan.goal.confidence is not None:
        fault, remedy = "can be certified", advice(fitted.certifier) or remedy
    headline = f"No rule {fault}, so there is no decision and the test stays sealed."
    return NoFeasibleRuleError("\n".join([headline, *lines, remedy]), reasons)


def _undefined(plan: Plan) -> str:
    metric = plan.goal.metric
    return f"{metric.name} is undefined on validation: {metric.undefined_when}"


def _why_won(plan: Plan, values: Mapping[str, float], leaders: list[str]) -> str:
    meeting = " that meet the requirements" if plan.requirements else ""
    if len(plan.rules) == 1:
        return "It is the only rule."
    if len(values) == 1:
        return "It is the only rule that meets the requirements."
    best = f"the {'highest' if plan.goal.maximize else 'lowest'} {plan.goal.metric.name}"
    among = f"on validation of the {len(values):,} rules{meeting}"
    if len(leaders) == 1:
        return f"It has {best} {among}."
    return f"It ties with {', '.join(leaders[1:4])} for {best} {among}, and comes first by name."


def _why_lost(plan: Plan, name: str, values: Mapping[str, float], leaders: list[str]) -> str | None:
    if name not in values or name == leaders[0]:
        return None
    if name in leaders:
        return f"tied with {leaders[0]}, which comes first by name"
    if math.isnan(values[name]):
        return _undefined(plan)
    return f"{'lower' if plan.goal.maximize else 'higher'} {plan.goal.metric.name} on validation"


def _candidate(name: str, fitted: Fitted, contest: Contest) -> Candidate:
    plan, key = fitted.measurer.plan, rule_key(name)
    rule, fit = plan.rules[name], fitted.fits[key]
    if fit.cell is None:
        return Candidate(score=rule.score, direction=rule.direction, rejected=fit.rejected)
    threshold = fitted.measurer.part.source.scores[key].unoriented(fit.threshold)
    train = None
    if side := fit.curve.splits.get(TRAIN):
        metrics = plan.goal.reported(costs=plan.costs is not None)
        missing = fitted.index.missing_rows(key, TRAIN)
        train = describe(side.at(fit.cell), side.totals, metrics, missing_scores=missing)
    listed, auc, champion = plan.thresholds or (), contest.ranked.auc, contest.champion
    condition = condition_text(rule.score, rule.direction, threshold)
    if threshold is None and plan.data.missing_score == "alert":
        condition = f"alert only where {rule.score} is missing"
    return Candidate(
        score=rule.score,
        direction=rule.direction,
        threshold=threshold,
        condition=condition,
        train=train,
        validation=contest.evaluation(contest.rules[key]),
        adjusted_on_validation=fit.adjusted,
        on_grid_edge=len(listed) > 1 and threshold in (listed[0], listed[-1]),
        auc_test=None
        if key == champion
        else contest.ranked.delong.compare(champion, auc[champion], key, auc[key]),
    )


def _decision(source: Source, name: str, threshold: float | None) -> Decision:
    plan, score = source.plan, source.scores[rule_key(name)]
    queued = plan.capacity is not None and plan.capacity.queued
    time, order = source.time if plan.capacity else None, source.id if queued else None
    columns = score.formula.columns | (time.columns if time else {})
    return Decision(
        score=plan.rules[name].score,
        direction=score.direction,
        threshold=threshold,
        missing_score=plan.data.missing_score,
        columns=(order.columns if order else {}) | columns,
        capacity=plan.capacity,
        time=time.expression.text if time else None,
        id=order.expression.text if order else None,
        timezone=plan.data.timezone,
        model=score.model,
    )
