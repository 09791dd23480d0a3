"""A decision bound to any engine. It alerts through the same `Cut` and `Queue` as the test did."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from cutline.counts.queue import Queue
from cutline.counts.tally import Cut
from cutline.data.conform import Conformed, located
from cutline.data.engine import ROW, Arrays, Engine
from cutline.data.expressions import Expression, parse
from cutline.data.formulas import Binder, is_time, is_zoned, microseconds, sortable
from cutline.data.periods import Calendar
from cutline.data.scan import Layout, ScannedRows
from cutline.decision import Decision
from cutline.errors import InputError
from cutline.metrics import Bools, Floats, Ints
from cutline.plan.sections import FileOptions

SCORE, ALERT = "cutline_score", "cutline_alert"
_LAYOUT = Layout([SCORE], [], None, {})


def expressions(decision: Decision, names: Collection[str]) -> dict[str, Expression]:
    """The decision's score and, where it has them, its time and id, over these columns."""
    texts = {"score": decision.score, "time": decision.time, "id": decision.id}
    return {key: parse(key, text, names) for key, text in texts.items() if text}


def columns_read(decision: Decision) -> dict[str, str]:
    """The columns that the decision's expressions read, with their types in the study."""
    parsed = expressions(decision, decision.columns)
    read = {column for each in parsed.values() for column in each.columns}
    return {name: kind for name, kind in decision.columns.items() if name in read}


def row_by_row(decision: Decision) -> Decision:
    """The decision without a capacity that drops no alert, and so without need of times."""
    if decision.capacity and decision.capacity.queued:
        return decision
    return structs.replace(decision, capacity=None, time=None, id=None)


def refuse_model(decision: Decision) -> None:
    if decision.model is not None:
        raise InputError(
            f"The rule's score comes from a Python model ({decision.score}), which cannot be run "
            "from here. Call apply on the decision of the selection that fitted it."
        )


def refuse_marked(names: Collection[str], source: str) -> None:
    for name in names:
        if name.casefold() in (SCORE, ALERT):
            raise InputError(
                f"There is already a column {name!r} in {source}. Rename or drop it, or apply the "
                "rule to the original rows."
            )


def needed(decision: Decision, names: Collection[str], source: str) -> list[str]:
    """Those of a table's columns that the decision reads."""
    return list(located(columns_read(decision), names, source).values())


@dataclass(frozen=True)
class Marker:
    """From a batch of `Bound.sql`'s result to scores and alerts. It can be pickled."""

    cut: Cut
    sign: int

    def __call__(self, arrays: Arrays) -> tuple[Floats, Bools]:
        """Scores are in their own units, and NaN where missing."""
        batch = _LAYOUT.batch(arrays)
        return self.sign * batch.score(SCORE) + 0.0, self.cut.alerts(batch)


class Bound:
    """A decision on one engine, whose time zone must be the decision's.

    Under a queue, making this takes a few passes over the rows.

    Attributes
    ----------
    sql
        A row-wise query for the arrays that `marker` takes. `position` is among them.
    calendar
        None unless the decision has a time.
    """

    def __init__(self, decision: Decision, engine: Engine, files: FileOptions) -> None:
        refuse_model(decision)
        parsed = expressions(decision, engine.columns)
        self._engine = Conformed(
            engine,
            columns_read(decision),
            parsed.values(),
            files,
            exact=parsed["id"].columns if "id" in parsed else (),
        )
        self._binder = bind = Binder(self._engine, files)
        self._time = bind.time(parsed["time"]) if "time" in parsed else None
        self._id = bind.value(parsed["id"]) if "id" in parsed else None
        self.calendar = None
        if self._time:
            if not is_time(self._time.kind):
                raise InputError(f"{self._time.expression} must give dates, for the capacity.")
            self.calendar = Calendar(decision.timezone if is_zoned(self._time.kind) else None)

        sign = 1 if decision.direction == "higher" else -1
        self._score = f"{'-' * (sign < 0)}({bind.number(parsed['score']).sql})"
        threshold = None if decision.threshold is None else sign * decision.threshold
        cut = Cut(SCORE, threshold, decision.missing_score == "alert")
        if (capacity := decision.capacity) and capacity.queued:
            assert self.calendar is not None
            queue = Queue(capacity, self.calendar, frozenset([SCORE] * cut.missing_alerts))
            cut = replace(cut, kept=self._kept(queue, threshold))
        self.marker = Marker(cut, sign)
        self.sql = self._engine.query(self._select({}))

    def timed(self) -> ScannedRows:
        """The rows that have a time."""
        assert self._time is not None
        sql = self._select({"time": microseconds(self._time)})
        return ScannedRows(self._engine, f'FROM ({sql}) WHERE "time" IS NOT NULL', _LAYOUT, 25)

    def _select(self, more: dict[str, str]) -> str:
        columns = {"group": "0::TINYINT", "score0": self._score, "position": ROW} | more
        selected = ", ".join(f'{sql} AS "{name}"' for name, sql in columns.items())
        return f"SELECT {selected} FROM {self._binder.table}"

    def _kept(self, queue: Queue, threshold: float | None) -> Ints:
        """The sorted positions of the rows that the queue keeps."""
        assert self._time is not None
        order = {"time": microseconds(self._time)}
        order |= {"order": sortable(self._id)} if self._id else {}
        # Rows that are not flagged take no place in the queue, so they need no time or id.
        reached = "false" if threshold is None else f"score0 >= '{threshold!r}'::DOUBLE"
        missing = bool(queue.missing_alerts)
        flagged = f"CASE WHEN coalesce(isnan(score0), true) THEN {missing} ELSE {reached} END"
        sql = f"FROM ({self._select(order)}) WHERE {flagged}"
        self._check_order(order, f"({sql})")
        found = queue.contenders(ScannedRows(self._engine, sql, _LAYOUT, 33), [SCORE])[SCORE]
        assert found.rows.position is not None
        return np.sort(found.rows.position[found.kept(threshold)])

    def _check_order(self, order: Collection[str], table: str) -> None:
        counts = ", ".join(f'count(*) - count("{name}")' for name in order)
        missing = np.sum(self._engine.partial(f"SELECT {counts} FROM {table}"), axis=0)
        for formula, rows in zip((self._time, self._id), np.atleast_1d(missing), strict=False):
            if formula and rows:
                raise InputError(
                    f"{formula.expression} is missing in {rows:,} flagged rows, and the queue "
                    "needs it to put them in order. Fill it in, or leave those rows out."
                )
        if self._id and (twice := self._engine.repeated('"order"', table)) is not None:
            raise InputError(
                f"{self._id.expression} has {twice!r} more than once, and each copy would take a "
                "place in the queue. Remove the duplicate rows."
            )
