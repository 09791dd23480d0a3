"""A frozen rule on newer rows: has anything changed since validation, and does it still hold?"""

from collections.abc import Iterator, Mapping
from typing import Any, get_args

from msgspec.structs import replace

from cutline.data.part import Part
from cutline.errors import InputError, listing
from cutline.plan.goal import capacity_requirement
from cutline.plan.plan import Plan
from cutline.plan.sections import Per
from cutline.results.final import TestResult
from cutline.results.monitor import Alarm, Monitoring, Window
from cutline.results.selection import Selection
from cutline.study import capacity
from cutline.study.final import contest_on
from cutline.study.monitor import alarms
from cutline.study.monitor.comparison import Comparison
from cutline.study.monitor.rows import NewRows
from cutline.study.monitor.sums import ALERTS
from cutline.study.monitor.windows import labels_lean
from cutline.study.sealed import Sealed, guard

MAX_PERIODS = 2000
_USUAL_PERIODS = 100
_PERS: tuple[Per, ...] = get_args(Per)


def monitor_rule(
    sealed: Sealed,
    result: Selection | TestResult,
    rows: object,
    *,
    per: str | None = None,
    reuse: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Monitoring:
    """Judge a study's rule on newer rows.

    Parameters
    ----------
    sealed, result
        The study, and its selection or test result.
    rows
        A frame, or the `pathlib.Path` of a file or glob.
    per
        The period. By default a day, or the capacity's, lengthened until there are at most 100.
    reuse
        A reason to use rows of a test that is still sealed.
    settings
        Settings for reading a file, in place of the plan's.
    """
    selection = result.selection if isinstance(result, TestResult) else result
    dataset = NewRows(sealed.dataset, selection.rule, rows, settings)
    part = dataset.parts["validation"]
    period = _period(part, per)
    notes = guard(dataset, ledger=sealed.ledger, reuse=reuse, purpose="monitor")
    studied = sealed.dataset.parts["validation"].span
    if part.span and studied and part.span[0] <= studied[1]:
        notes.append(
            "Some of these rows are no later than validation's. If the rule was fitted on them, "
            "they flatter it."
        )
    contest = contest_on(part, replace(selection, baseline_rules={}))
    found = Comparison(sealed.dataset.parts["validation"], contest, period)
    overall, raised = found.windows[0], list(found.alarms())
    if (load := capacity.load(contest)) and selection.capacity:
        raised += found.load_alarms(selection.capacity, load)
        if cap := capacity_requirement(load.capacity):
            held = {cap.text: capacity.capacity_verdict(cap, contest.evaluation(ALERTS), load)}
            overall = replace(overall, requirements=overall.requirements | held)
    return Monitoring(
        rule=result.rule,
        condition=result.condition,
        status=result.status if isinstance(result, TestResult) else "untested",
        alarms=sorted(raised, key=lambda alarm: alarm.period or ""),
        false_alarm_rate=alarms.FALSE_ALARM_RATE,
        overall=overall,
        validation=found.validation,
        per=period,
        periods=found.windows[1:] if period else [overall],
        capacity=load,
        filtered=dataset.accounts().filtered,
        notes=[
            *notes,
            *dataset.notes,
            *_caveats(overall, raised, sealed.plan, labels_lean(contest.evidence)),
        ],
        version=result.version,
        plan_sha256=result.plan_sha256,
    )


def _period(part: Part, asked: str | None) -> Per | None:
    calendar, plan = part.source.calendar, part.source.plan
    if asked is not None and asked not in _PERS:
        raise InputError(f"per is {asked!r}, but must be one of {listing(_PERS)}.")
    if calendar is None or part.span is None:
        if asked:
            raise InputError(
                f"per is {asked!r}, but these rows have no dates. That needs a data.time in the "
                "plan which gives dates, and its columns in the new rows."
            )
        return None
    first, last = part.span
    counts = {per: calendar.period(last, per) - calendar.period(first, per) + 1 for per in _PERS}
    longer = _PERS[_PERS.index(plan.capacity.per if plan.capacity else "day") :]
    usual = next((per for per in longer if counts[per] <= _USUAL_PERIODS), longer[-1])
    per = next((per for per in _PERS if per == asked), usual)
    if counts[per] > MAX_PERIODS:
        raise InputError(
            f"The rows span {counts[per]:,} {per}s, from {calendar.text(first)} to "
            f"{calendar.text(last)}; the limit is {MAX_PERIODS:,}. Use a longer period."
        )
    return per


def _caveats(overall: Window, raised: list[Alarm], plan: Plan, lean: bool) -> Iterator[str]:
    if plan.data.time is None:
        yield (
            "The plan has no data.time, so the usual swings from day to day are unknown, and large "
            "ones will count as changes."
        )
    if lean:
        yield (
            "Alerts and other rows do not have labels equally often, which would skew every figure "
            "that needs labels except precision. Those are left out."
        )
    elif 0 < overall.labelled < overall.rows:
        yield (
            f"{overall.rows - overall.labelled:,} rows have no label yet. If one class gets its "
            "labels sooner, the figures that need labels are skewed until the rest arrive."
        )
    failed = [text for text, verdict in overall.requirements.items() if verdict == "failed"]
    if failed and not raised:
        yield (
            f"{listing(failed)} failed on these rows, but by no more than chance and the usual "
            "swings allow, so there is no alarm. --strict counts it as one."
        )
