"""What the terminal and the report both say about a result."""

from cutline.plan.goal import required_metrics
from cutline.plan.sections import Capacity
from cutline.results.capacity import Forecast, Load
from cutline.results.final import TestResult
from cutline.results.selection import Selection, Study
from cutline.views.format import count_text, counted, difference_text, percent_text, points

_VERDICTS = {
    "met": "the whole interval meets it",
    "inconclusive": "the interval lies on both sides",
    "failed": "the whole interval misses it",
}
_NOTICEABLE = 0.001  # as a share of the figure


def terms(study: Study) -> list[str]:
    """What the rule's condition leaves unsaid."""
    decision = study.decision
    missing = "alert too" if decision.missing_score == "alert" else "do not"
    return [
        f"{study.direction.capitalize()} scores alert; missing scores {missing}.",
        _capacity(decision.capacity) if decision.capacity else "",
        f"A row is positive where {study.label[:500]} is {study.positive[:500]}.",
    ]


def _capacity(capacity: Capacity) -> str:
    per, alerts = capacity.per, counted(capacity.alerts, "alert")
    share = f"every {per}" if capacity.share == 1 else f"{capacity.share * 100:.10g}% of {per}s"
    return {
        "first_come": f"Each {per} keeps its first {alerts} and drops the rest.",
        "top": f"Each {per} keeps the {alerts} with the strongest scores.",
        "average": f"Capacity is {alerts} per {per} on average.",
        "every": f"Capacity is {alerts} in {share}.",
    }[capacity.mode]


def goal(selection: Selection) -> str:
    under = f", with {' and '.join(selection.require)}" * bool(selection.require)
    text = f"Goal: {selection.goal}{under}."
    if certificate := selection.certificate:
        confidence = f"{certificate.confidence * 100:.8g}%"
        text += f" Certified at {confidence} confidence: {' and '.join(certificate.requirements)}."
    return text


def warnings(result: Selection | TestResult) -> list[str]:
    """The serious findings. Once the test is open, its own size is among the limitations."""
    if isinstance(result, Selection):
        return [each.message for each in result.findings if each.serious]
    found = result.selection.findings
    return [each.message for each in found if each.serious and each.kind != "few_positives"]


def limit(result: TestResult, requirement: str) -> str:
    """What a requirement on a total comes to on the test."""
    scaled = result.scaled_limits.get(requirement)
    return "" if scaled is None else f"{count_text(scaled)} at the test's size"


def reason(result: TestResult, requirement: str) -> str:
    """Why a requirement has its verdict."""
    names, load = required_metrics([requirement]), result.capacity
    if names and names[0] in result.test.undefined:
        return f"undefined, since {result.test.undefined[names[0]]}"
    if not names and load and load.capacity.mode == "every" and load.capacity.share == 1:
        return "judged on these periods alone"
    return _VERDICTS[result.requirements[requirement]]


def observed_load(load: Load) -> str:
    if load.capacity.mode == "average":
        return f"{count_text(load.mean)} per {load.capacity.per}"
    return f"over in {load.periods_over:,} of {counted(len(load.flagged), load.capacity.per)}"


def trials(study: Study) -> str:
    made, bound = study.trials, "at most " * study.trials.at_most
    if not made.train:
        return f"It took {bound}{counted(made.validation, 'trial')}, all on validation."
    return (
        f"It took {bound}{counted(made.train, 'training trial')} and "
        f"{counted(made.validation, 'validation comparison')}."
    )


def forecast_lines(forecast: Forecast, selection: Selection) -> list[str]:
    lines = [f"The same threshold is expected to give {counted(forecast.alerts, 'alert')}."]
    capacity = selection.decision.capacity
    if capacity and forecast.alerts_per_period is not None and forecast.overflow is not None:
        lines.append(
            f"That is {count_text(round(forecast.alerts_per_period, 1))} per {capacity.per}, and "
            f"over the cap in about {percent_text(forecast.overflow, 0)} of {capacity.per}s."
        )
    if forecast.dropped:
        lines.append(f"The queue would drop {count_text(forecast.dropped)} of those alerts.")
    if forecast.exceeded:
        verb = "does not fit" if forecast.dropped else "no longer fits"
        lines.append(f"It {verb} {' or '.join(forecast.exceeded)}.")
    elif forecast.fits:
        lines.append("It still fits.")
    return lines


def optimism(selection: Selection) -> str:
    name, flattery = selection.metric, selection.optimism or 0.0
    if flattery <= _NOTICEABLE * abs(selection.validation.metrics[name] or 1):
        return ""
    amount = difference_text(name, flattery).lstrip("+") + points(name)
    return f"Being the best of several likely flatters the winner on validation by {amount}."


def ranking(selection: Selection) -> list[str]:
    """The rules: the winner, the others from best to worst, then those without a figure."""
    sign = -1 if selection.goal.startswith("maximize") else 1

    def standing(rule: str) -> tuple[bool, bool, float]:
        found = selection.candidates[rule].validation
        figure = found.metrics[selection.metric] if found else None
        return rule != selection.rule, figure is None, sign * (figure or 0)

    return sorted(selection.candidates, key=standing)
