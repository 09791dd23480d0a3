"""The period and order of a queued decision's alerts."""

from dataclasses import dataclass

from cutline.decision import Decision
from cutline.deploy.export import times
from cutline.deploy.export.reader import Reader
from cutline.deploy.export.terms import TIMES, Term, Untranslatable


@dataclass(frozen=True)
class Queue:
    """Each `period` keeps its first `size` alerts: by score if `top`, then by time, then by id."""

    size: int
    top: bool
    period: Term
    time: Term
    id: Term | None


def queue_of(decision: Decision, reader: Reader) -> Queue | None:
    capacity = decision.capacity
    if capacity is None or not capacity.queued:
        return None
    time = None if decision.time is None else reader.read("time", decision.time)
    if time is None or time.kind not in TIMES:
        raise Untranslatable(
            "a queue whose time is not a date or timestamp", "Give data.time such a column."
        )
    return Queue(
        size=int(capacity.alerts),
        top=capacity.mode == "top",
        period=times.period(time, capacity.per, decision.timezone),
        time=times.comparable(time),
        id=None if decision.id is None else times.comparable(reader.read("id", decision.id)),
    )
