"""A first plan for a file, from its columns' names and types. Labels play no part in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cutline.data import cells
from cutline.data.connection import quote
from cutline.data.dataset import Dataset, open_tables
from cutline.data.engine import SOURCE, Engine
from cutline.data.expressions import is_number, parse
from cutline.data.formulas import is_time
from cutline.errors import InputError, listing
from cutline.plan.plan import Plan
from cutline.plan.sections import FileOptions
from cutline.results.splits import Accounts

_MOST_COLUMNS = 100
_MOST_RULES = 8
_IDS = {"id", "uuid", "guid", "key", "ref", "reference", "no", "number", "nr", "index", "unnamed"}
_ENTITIES = {
    *("account", "acct", "applicant", "author", "borrower", "card", "client", "conversation"),
    *("customer", "cust", "device", "licence", "license", "member", "merchant", "mrn"),
    *("participant", "patient", "person", "seller", "session", "subject", "tailnum", "user"),
}
_TIMES = {"time", "date", "timestamp", "datetime", "ts", "at", "created", "dt"}
_LATER = {"closed", "updated", "resolved", "modified", "chargeback", "label", "labelled", "end"}
_NOT_EVENTS = {"birth", "dob", "opened", "signup", "expiry", "registered"}
_SCORES = {"score", "prob", "proba", "probability", "pred", "prediction", "risk", "logit", "model"}
_SCORES |= {"p", "pd", "confidence", "likelihood", "anomaly", "toxicity"}
_WEIGHTS = {"sample weight", "sampling weight"}
_SPLIT_COLUMNS = {"split", "part", "partition", "set", "fold", "subset"}
_CALENDAR = {"year", "month", "day", "zip", "zipcode", "postcode", "phone"}


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    distinct: int
    filled: int

    @property
    def words(self) -> list[str]:
        return _words(self.name)


@dataclass(frozen=True)
class Proposal:
    """`others` are the numeric columns that did not become rules."""

    plan: Plan
    others: list[str]
    rows: Accounts


def propose(path: Path, *, label: str, settings: Mapping[str, Any]) -> Proposal:
    """`settings` are further keys of [data]. The plan is tried before it is returned."""
    data = {"path": str(path), "label": label, **settings}
    draft = Plan(data=data, rules={"any": "1"}, goal={"maximize": "f1"})
    [table] = open_tables(draft).values()
    hidden = parse("--label", label, table.names).columns
    names = [name for name in table.names if name not in hidden]
    if not names:
        raise InputError(f"{table.name} has no column besides the label. A rule needs a score.")
    known = _IDS | _ENTITIES | _TIMES | _SCORES
    kept = set(sorted(names, key=lambda name: not known & set(_words(name)))[:_MOST_COLUMNS])
    engine = table.load((), optional=kept)
    rows, columns = _profile(engine)
    roles = _roles(engine, draft.data, columns, rows)
    split = _split_column(engine, columns)
    used = {*roles.values(), split}
    numbers = [c for c in columns if c.name not in used and _could_score(c)]
    scores = [c for c in numbers if _SCORES & set(c.words)] or numbers
    if not scores:
        raise InputError(
            f"{table.name} has no numeric column to use as a score, among {listing(names)}. If "
            "numbers are spelled unusually, say how, as in --set decimal=,"
        )
    time = next((c for c in columns if c.name == roles.get("time")), None)
    if time and time.filled < rows:
        roles["where"] = f"{quote(time.name)} IS NOT NULL"
    plan = Plan(
        data=roles | data,
        split={"column": split},
        rules={each.name: each.name for each in scores[:_MOST_RULES]},
        goal={"maximize": "f1"},
    )
    others = [each.name for each in numbers if each.name not in plan.rules]
    return Proposal(plan, others, Dataset(plan, {None: table}).accounts())


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower())


def _profile(engine: Engine) -> tuple[int, list[Column]]:
    """Distinct values are counted exactly only where a column may be an id."""
    counts = []
    for name in engine.columns:
        exact = (_IDS | _ENTITIES) & set(_words(name))
        distinct = "count(DISTINCT {})" if exact else "approx_count_distinct({})"
        counts += [distinct.format(quote(name)), f"count({quote(name)})"]
    [(rows, *found)] = engine.partial(f"SELECT count(*), {', '.join(counts)} FROM {SOURCE}")
    described = zip(engine.columns.items(), found[::2], found[1::2], strict=True)
    return rows, [Column(name, kind, *numbers) for (name, kind), *numbers in described]


def _is_identifier(column: Column) -> bool:
    words = set(column.words)
    return bool(words) and (column.words[-1] in _IDS or words <= _ENTITIES)


def _could_score(column: Column) -> bool:
    numeric = is_number(column.kind) or column.kind == "BOOLEAN"
    clerical = _is_identifier(column) or set(column.words) <= _CALENDAR | _TIMES
    return numeric and column.distinct > 1 and (not clerical or not column.words)


def _roles(
    engine: Engine, options: FileOptions, columns: list[Column], rows: int
) -> dict[str, str]:
    named = [column for column in columns if _is_identifier(column)]
    ids = [column for column in named if column.distinct == rows]
    repeated = [c for c in named if 10 <= c.distinct < c.filled]
    entities = [c for c in repeated if _ENTITIES & set(c.words) or c.words == ["id"]]
    times = [c for c in columns if c.distinct > 4 and not _NOT_EVENTS & set(c.words)]
    times = [c for c in times if not _LATER & set(c.words) and _holds_times(engine, options, c)]
    found = {
        "id": sorted(ids, key=lambda column: "unnamed" in column.words),
        "time": sorted(times, key=lambda column: (-column.filled, not is_time(column.kind))),
        "entity": sorted(entities, key=lambda column: -column.distinct),
        "weight": [column for column in columns if " ".join(column.words) in _WEIGHTS],
    }
    return {role: fitting[0].name for role, fitting in found.items() if fitting}


def _holds_times(engine: Engine, options: FileOptions, column: Column) -> bool:
    """Text that reads as dates in two ways is an error here, as it would be in the plan."""
    if is_time(column.kind) or not _TIMES & set(column.words):
        return is_time(column.kind)
    if column.kind != "VARCHAR":
        return column.words[-1] in ("date", "timestamp", "ts") or column.words == ["created", "at"]
    dated = f"regexp_matches({quote(column.name)}, '\\d+[-/. ]\\w+[-/., ]+\\d+')"
    if engine.partial(f"SELECT count_if({dated}) FROM {SOURCE}")[0][0] < column.filled / 2:
        return False
    cells.as_time(engine, column.name, options)
    return True


def _split_column(engine: Engine, columns: list[Column]) -> str | None:
    for column in columns:
        if column.distinct <= 3 and _SPLIT_COLUMNS & set(column.words):
            values = engine.partial(
                f"SELECT DISTINCT lower(trim({quote(column.name)}::VARCHAR)) FROM {SOURCE}"
            )
            if {value for (value,) in values} == {"train", "validation", "test"}:
                return column.name
    return None
