"""A decision on a file, streamed to another."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import nanoarrow
import numpy as np

from cutline.atomic import replacing
from cutline.counts.groups import ROWS
from cutline.counts.tally import Grouping, tally
from cutline.data.connection import explained
from cutline.data.engine import LocalEngine
from cutline.data.files.paths import expand
from cutline.data.later import open_later
from cutline.decision import ExportedRule, condition_text
from cutline.deploy.apply.bound import (
    ALERT,
    SCORE,
    Bound,
    columns_read,
    needed,
    refuse_marked,
    refuse_model,
    row_by_row,
)
from cutline.deploy.apply.writing import copy_sql, format_of
from cutline.plan.sections import Capacity
from cutline.results.applied import Applied

_MARKS = "cutline_marks"


def apply_to_file(
    rule: ExportedRule,
    data: Path,
    output: Path,
    *,
    settings: Mapping[str, Any] | None = None,
    protected: Iterable[Path] = (),
) -> Applied:
    """Write the rows of `data`, in order, with `cutline_score` and `cutline_alert`.

    Parameters
    ----------
    rule
        The decision, and the settings with which its study's file was read.
    data
        A file or a glob.
    output
        A CSV, TSV or Parquet file, which appears whole or not at all.
    settings
        Settings for reading `data`, in place of the study's.
    protected
        Files, besides `data`, that the output must not replace.
    """
    decision, notes = rule.decision, []
    refuse_model(decision)
    format_of(output)
    with replacing(output, inputs=[*expand(data), *protected]) as draft:
        table, options = open_later(
            data,
            rule.files,
            columns_read(row_by_row(decision)),
            settings=settings,
            timezone=decision.timezone,
            writable=[draft],
        )
        refuse_marked(table.names, table.name)
        if not {*map(str.casefold, columns_read(decision))} <= {*map(str.casefold, table.names)}:
            notes.append(f"Without {decision.time}, the load could not be held against the cap.")
            decision = row_by_row(decision)
        engine = table.load(needed(decision, table.names, table.name), verbatim=table.names)
        assert isinstance(engine, LocalEngine)
        bound = Bound(decision, engine, options)
        rows, alerts, missing = _store_marks(engine, bound)
        periods, over, dropped, timed = (
            _load(bound, decision.capacity) if decision.capacity else (None, {}, 0, rows)
        )
        if timed < rows:
            notes.append(f"{rows - timed:,} of the rows have no time, and count in no period.")
        sql = copy_sql(table, engine, options, _MARKS, output, draft)
        with explained(f"Cannot write {output}"):
            engine.database.connection.execute(sql)
    return Applied(
        rule=rule.rule,
        condition=condition_text(decision.score, decision.direction, decision.threshold),
        status=rule.status,
        output=str(output),
        rows=rows,
        alerts=alerts,
        dropped=dropped,
        missing_scores=missing,
        capacity=rule.decision.capacity,
        periods=periods,
        over_capacity=over,
        notes=notes,
    )


def _store_marks(engine: LocalEngine, bound: Bound) -> tuple[int, int, int]:
    """Fill a table, which can spill to disk, and count the rows, alerts and missing scores."""
    cursor = engine.database.connection.cursor()
    cursor.execute(f"CREATE TABLE {_MARKS} ({SCORE} DOUBLE, {ALERT} UTINYINT)")
    types = [nanoarrow.float64(), nanoarrow.uint8()]
    schema = nanoarrow.struct(dict(zip((SCORE, ALERT), types, strict=True)))
    rows = alerts = missing = 0
    for score, alert in map(bound.marker, engine.batches(bound.sql)):
        children = list(map(nanoarrow.c_array, (score, alert.view(np.uint8)), types))
        batch = nanoarrow.c_array_from_buffers(schema, len(score), [None], children=children)
        with explained("Cannot hold the scores"):
            cursor.from_arrow(nanoarrow.Array(batch)).insert_into(_MARKS)
        rows += len(score)
        alerts += int(alert.sum())
        missing += int(np.isnan(score).sum())
    return rows, alerts, missing


def _load(bound: Bound, capacity: Capacity) -> tuple[int, dict[str, int], int, int]:
    """The number of periods, those over the cap, the alerts dropped and the rows with a time."""
    calendar, cut, per = bound.calendar, bound.marker.cut, capacity.per
    assert calendar is not None
    by_period = Grouping(lambda batch: calendar.periods(np.asarray(batch.time), per))
    found = tally(bound.timed(), [replace(cut, kept=None), cut], {"period": by_period})["period"]
    flagged, kept = found.alerts[:, :, ROWS].sum(axis=2).astype(int).T
    over = {
        calendar.names(range(period, period + 1), per)[0]: count
        for period, count in zip(found.keys.tolist(), flagged.tolist(), strict=True)
        if count > capacity.alerts
    }
    periods = int(np.ptp(found.keys)) + 1 if len(found) else 0
    return periods, over, int((flagged - kept).sum()), int(found.totals[:, ROWS].sum())
