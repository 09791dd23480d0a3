"""The committed records. Their format is fixed: see docs/seal.md before changing a field."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec
from msgspec import Struct

from cutline.decision import Decision, number_text
from cutline.plan.plan import Plan, digest
from cutline.plan.sections import SPLITS
from cutline.results.evaluation import Evaluation, Verdict
from cutline.results.seal import Event, Figures, Status
from cutline.results.selection import Selection

FORMAT = 1
_TOKENS = re.compile(r"""('(?:[^']|'')*')|"((?:[^"]|"")*)"|(\w+|\S)""")


class Stored(Struct, frozen=True, kw_only=True, gc=False):
    pass


class RowSet(Stored, frozen=True, kw_only=True):
    """Some rows of one table.

    Attributes
    ----------
    key
        A digest of the table and of the keys of the plan that pick these rows from it.
    table
        A digest of the table's content and of the options it was read with.
    digests
        Order-independent digests of these rows' columns.
    table_digests
        The same for the whole table, which has `table_rows`.
    """

    key: str
    splits: list[str]
    rows: int
    table: str
    table_rows: int
    digests: list[str] = []
    table_digests: list[str] = []


class Choice(Stored, frozen=True, kw_only=True):
    """A decision. `cut` is a digest of all of it but the score, and `key` of the whole."""

    rule: str
    condition: str
    cut: str
    key: str


class Outcome(Stored, frozen=True, kw_only=True):
    """What a decision met among the test rows.

    Attributes
    ----------
    scores, labels
        Order-independent digests of the scores and weights, and of those with their labels.
    positives, labelled
        Rows in each of a few large groups, which a hash of the score picks.
    """

    scores: str
    labels: str
    positives: list[int]
    labelled: list[int]


class Record(Stored, frozen=True, kw_only=True, tag_field="kind"):
    """`plan` has no paths and no notes. `plan_key` is a digest of all that steers the choice."""

    format: int = FORMAT
    time: str
    version: str
    plan_name: str | None
    plan_key: str
    plan_sha256: str
    data_sha256: str
    plan: dict[str, Any]
    choice: Choice | None
    figures: Figures | None


class Selected(Record, frozen=True, kw_only=True, tag="selection"):
    """The rows in `seen` were used to compare rules. There is no choice if all were rejected."""

    seen: list[RowSet]
    test: RowSet | None
    resplit: bool = False
    ends: list[str] = []  # the keys of tests that this selection saw, or found to be spent


class Checked(Selected, frozen=True, kw_only=True, tag="check"):
    """Validation figures were shown, but nothing was selected and no test was sealed."""


class Opened(Record, frozen=True, kw_only=True, tag="opening"):
    """Test rows were read for a result, or for another `purpose`.

    Attributes
    ----------
    spends
        The keys of other selections' tests that share these rows.
    follows
        The record of the first opening, if this one revises or repeats it.
    revised
        Whether labels had arrived since.
    """

    test: RowSet
    status: Status
    outcome: Outcome | None = None
    purpose: str | None = None
    reason: str | None = None
    spends: list[str] = []
    follows: str | None = None
    revised: bool = False
    seen_share: float = 0.0
    seen_by: int = 0
    opened_share: float = 0.0
    notes: list[str] = []


AnyRecord = Selected | Checked | Opened


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def portable(plan: Plan) -> dict[str, Any]:
    """A plan's tables without what belongs to one machine, and without free text."""
    tables = plan.to_dict()
    tables["data"] = {k: v for k, v in tables["data"].items() if k not in ("path", *SPLITS)}
    report = {k: v for k, v in tables.pop("report", {}).items() if k != "notes"}
    return tables | ({"report": report} if report else {})


def choice_of(selection: Selection) -> Choice:
    decision = selection.decision
    cut = digest(_cut(decision))
    score = _words(decision.score) if decision.model is None else None
    return Choice(
        rule=selection.rule,
        condition=selection.condition,
        cut=cut,
        key=digest({"cut": cut, "score": score}),
    )


def _cut(decision: Decision) -> dict[str, Any]:
    capacity = decision.capacity
    queue = capacity and [float(capacity.alerts), capacity.per, capacity.mode, decision.timezone]
    return {
        "direction": decision.direction,
        "threshold": None if decision.threshold is None else number_text(decision.threshold),
        "missing_score": decision.missing_score,
        "capacity": queue,
        "model": decision.model,
    }


def _words(sql: str) -> list[str]:
    """SQL without its spacing, the quotes around names, or case outside of text."""
    return [text or (name or word).casefold() for text, name, word in _TOKENS.findall(sql)]


def figures_of(evaluation: Evaluation, requirements: Mapping[str, Verdict]) -> Figures:
    """As they will read back from JSON, which has no infinity."""
    figures = Figures(
        rows=evaluation.rows,
        tp=evaluation.tp,
        fp=evaluation.fp,
        tn=evaluation.tn,
        fn=evaluation.fn,
        unlabelled=evaluation.unlabelled,
        metrics=evaluation.metrics,
        requirements=dict(requirements),
    )
    return msgspec.json.decode(msgspec.json.encode(figures), type=Figures)


def event_of(name: str, record: AnyRecord) -> Event:
    """A record as results and the log show it."""
    choice = record.choice
    what = f"{choice.rule}: {choice.condition}" if choice else "no rule met the requirements"
    if isinstance(record, Selected):
        return Event(
            record=name,
            time=record.time,
            kind="check" if isinstance(record, Checked) else "selection",
            plan=record.plan_name,
            what=what,
            rows=sum(each.rows for each in record.seen),
            status="resplit" if record.resplit else None,
        )
    return Event(
        record=name,
        time=record.time,
        kind="opening" if record.follows is None else "revision" if record.revised else "replay",
        plan=record.plan_name,
        what=record.purpose or what,
        rows=record.test.rows,
        status=record.status,
        reason=record.reason,
    )
