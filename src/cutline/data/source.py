"""One table with a plan's expressions parsed and bound."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

from cutline.data.engine import ROW, Engine
from cutline.data.expressions import Expression, comparison, parse
from cutline.data.formulas import (
    Binder,
    Formula,
    identity,
    is_time,
    is_zoned,
    microseconds,
    number_scale,
)
from cutline.data.models import ModelScores, model_columns
from cutline.data.periods import Calendar
from cutline.data.table import Table
from cutline.errors import InputError, listing, nearest, within
from cutline.plan.plan import Plan
from cutline.plan.sections import Direction

# Columns that the plan does not read still help to recognise rows and duplicates.
OTHER_COLUMNS = 12


def rule_key(name: str) -> str:
    return f"rules.{name}"


def baseline_key(name: str) -> str:
    return f"baselines.{name}"


@dataclass(frozen=True)
class Score:
    """A formula and its direction.

    Attributes
    ----------
    fixed
        For a baseline, the number at which it alerts; `strict` if that number itself does not.
    tunable
        Whether a baseline compares a score with a number, which could be another.
    python
        A Python candidate's scores. Its formula only describes it, and gives null.
    """

    formula: Formula
    direction: Direction = "higher"
    fixed: float | None = None
    strict: bool = False
    tunable: bool = False
    python: ModelScores | None = None

    @property
    def model(self) -> str | None:
        """A Python candidate's fingerprint."""
        return self.python.model.fingerprint if self.python else None

    @property
    def sign(self) -> int:
        return 1 if self.direction == "higher" else -1

    def unoriented(self, threshold: float | None) -> float | None:
        """A threshold from the scale where higher alerts, in the score's own units."""
        return None if threshold is None else self.sign * threshold + 0.0


class Source:
    """The formulas of a plan over one table. `binder.table` is what they read."""

    def __init__(self, plan: Plan, table: Table) -> None:
        self.plan, self.name, self.paths = plan, table.name, table.paths
        with within(table.name if plan.split_kind == "files" else None):
            self._parsed = {key: parse(key, text, table.names) for key, text in _texts(plan)}
        self.hidden = self._hidden(table.names)
        self._refuse_leaks()
        features = self._features(table)
        self.needed = {column for each in self._parsed.values() for column in each.columns}
        others = sorted(set(table.names) - self.needed, key=lambda n: crc32(n.casefold().encode()))
        optional = {*others[:OTHER_COLUMNS], *(c for f in features.values() for c in f.values())}
        self.engine: Engine = table.load(self.needed, optional=optional)
        self.binder = bind = Binder(self.engine, plan.data)
        self.label = bind.value(self._parsed["data.label"])
        self.id = self._optional("data.id", bind.value)
        self.entity = self._optional("data.entity", bind.value)
        self.time = self._optional("data.time", bind.time)
        self.weight = self._optional("data.weight", bind.number)
        self.where = self._optional("data.where", bind.condition)
        self.column = self._optional("split.column", bind.value)
        self.costs = {e.key: bind.number(e) for e in self._under("costs.")}
        self.slices = {e.text: bind.value(e) for e in self._under("report.slices")}
        self.scores = {
            rule_key(name): self._model(name, features[name])
            if name in features
            else Score(bind.number(self._parsed[rule_key(name)]), rule.direction)
            for name, rule in plan.rules.items()
        } | {each.key: self._baseline(each) for each in self._under("baselines.")}
        self._check_time()

    @cached_property
    def calendar(self) -> Calendar | None:
        """None unless the times are dates or timestamps."""
        if not self.time or not is_time(self.time.kind):
            return None
        return Calendar(self.plan.data.timezone if is_zoned(self.time.kind) else None)

    @property
    def time_sql(self) -> str:
        """Each row's time as a BIGINT, or null."""
        return microseconds(self.time) if self.time else "NULL::BIGINT"

    def time_text(self, time: int) -> str:
        assert self.time is not None
        if self.calendar:
            return self.calendar.text(time)
        return str(time) if number_scale(self.time) == 1 else f"{time / 1e6:.15g}"

    @property
    def key_sql(self) -> str:
        """A UBIGINT for each row: from its id, or else its position."""
        return identity(self.id) if self.id else f"{ROW}::UBIGINT"

    @property
    def entity_sql(self) -> str:
        """A UBIGINT for each entity. A row without one is an entity of its own."""
        assert self.entity is not None
        return f"coalesce({identity(self.entity)}, ~{self.key_sql})"

    def _optional(self, key: str, bind: Callable[[Expression], Formula]) -> Formula | None:
        return bind(self._parsed[key]) if key in self._parsed else None

    def _under(self, prefix: str) -> list[Expression]:
        return [each for key, each in self._parsed.items() if key.startswith(prefix)]

    def _baseline(self, expression: Expression) -> Score:
        condition = self.binder.condition(expression)
        if compared := comparison(expression):
            text, operator, number = compared
            score = parse(expression.key, text, expression.columns)
            direction: Direction = "higher" if operator[0] == ">" else "lower"
            return Score(self.binder.number(score), direction, number, "=" not in operator, True)
        as_number = Formula(expression, f"{condition.sql}::DOUBLE", "DOUBLE", condition.columns)
        return Score(as_number, fixed=1.0)

    def _features(self, table: Table) -> dict[str, dict[str, str]]:
        """The columns of each Python candidate."""
        keys = ("data.id", "data.time", "data.entity", "data.weight", "split.column")
        structural = {c for key in keys if key in self._parsed for c in self._parsed[key].columns}
        return {
            name: model_columns(rule_key(name), model, table, self.hidden, structural)
            for name, model in self.plan.models.items()
        }

    def _model(self, name: str, features: dict[str, str]) -> Score:
        key, rule, model = rule_key(name), self.plan.rules[name], self.plan.models[name]
        # Which columns a function reads is unknown unless it says so.
        read = features.values() if model.method or model.features else ()
        described = Expression(key, rule.score, "NULL::DOUBLE", frozenset(read))
        formula = Formula(
            described, described.sql, "DOUBLE", {c: self.binder.types[c] for c in read}
        )
        return Score(formula, rule.direction, python=ModelScores(key, model, features, self.engine))

    def _hidden(self, names: Collection[str]) -> dict[str, str]:
        """The columns that no rule may read, and why."""
        known = {name.casefold(): name for name in names}
        hidden = dict.fromkeys(self._parsed["data.label"].columns, "a label column")
        for name in self.plan.data.unavailable:
            if name.strip().casefold() not in known:
                raise InputError(
                    f"data.unavailable has {name!r}, which is not a column of {self.name}."
                    f"{nearest(name, names)} The columns are {listing(names, 30)}."
                )
            hidden.setdefault(known[name.strip().casefold()], "listed in data.unavailable")
        return hidden

    def _refuse_leaks(self) -> None:
        hidden = self.hidden
        for expression in (*self._under("rules."), *self._under("baselines.")):
            if read := sorted(expression.columns & hidden.keys()):
                raise InputError(
                    f"{expression} reads {read[0]!r}, which is {hidden[read[0]]}. It is not known "
                    "when the decision is made, so take it out of the expression."
                )

    def _check_time(self) -> None:
        plan = self.plan
        if (
            self.time
            and not self.calendar
            and (plan.capacity or plan.split.gap or plan.report.block)
        ):
            raise InputError(
                f"{self.time.expression} gives plain numbers, but capacity, split.gap and "
                "report.block need dates. Convert them, as in to_timestamp(seconds)."
            )


def _texts(plan: Plan) -> Iterable[tuple[str, str]]:
    """Every expression in the plan, with its key."""
    for key in ("label", "id", "time", "entity", "weight", "where"):
        if (text := getattr(plan.data, key)) is not None:
            yield f"data.{key}", text
    if plan.split.column:
        yield "split.column", plan.split.column
    for cell, cost in plan.costs.cells.items() if plan.costs else ():
        if isinstance(cost, str):
            yield f"costs.{cell}", cost
    yield from ((rule_key(n), rule.score) for n, rule in plan.rules.items() if n not in plan.models)
    yield from ((baseline_key(name), text) for name, text in plan.baselines.items())
    yield from ((f"report.slices[{i}]", text) for i, text in enumerate(plan.report.slices))
