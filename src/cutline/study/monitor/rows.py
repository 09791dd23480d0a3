"""Newer rows under a study's plan. They may lack labels, and whatever the rule can spare."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import asdict, replace

from cutline.data import labels
from cutline.data.conform import Conformed, located
from cutline.data.connection import quote
from cutline.data.dataset import Dataset
from cutline.data.engine import Engine
from cutline.data.formulas import Formula
from cutline.data.later import open_later
from cutline.data.source import Source, rule_key
from cutline.data.table import Table
from cutline.plan.plan import Plan
from cutline.plan.sections import FileOptions, Report, Split, SplitName

_NO_LABEL = "NULL::DOUBLE"
_WITHOUT = {
    "label": "requirements that need labels are not judged",
    "time": "all rows are one period",
    "entity": "rows are taken to be as clustered as validation's",
    "weight": "each row counts once",
    "where": "no row is left out",
}


class NewRows(Dataset):
    """All rows are the validation split of a plan that has only the chosen rule."""

    def __init__(
        self, study: Dataset, rule: str, rows: object, settings: Mapping[str, Any] | None
    ) -> None:
        self._labels = study.labels
        source, capacity = study.source, study.plan.capacity
        score = source.scores[rule_key(rule)]
        ordering = ["time", "id"] if capacity and capacity.queued else []
        essential = [score.formula, *filter(None, (getattr(source, key) for key in ordering))]
        columns = {name for each in essential for name in each.columns}
        table, options = open_later(
            rows, study.plan.data, columns, settings=settings, timezone=study.plan.data.timezone
        )
        located(sorted(columns), table.names, table.name)
        absent = _absent(source, table)
        plan = _narrowed(study.plan, rule, options, absent)
        if not score.python:
            typed = [score.formula, source.time, source.where, source.weight, source.label]
            exact = [source.id] if source.id and ordering else []
            table = _Studied(table, [*filter(None, typed), *exact], source, options)
        super().__init__(plan, {"validation": table})
        self.notes += [
            f"The columns of data.{key} are not in {table.name}, so {_WITHOUT[key]}."
            for key in _WITHOUT
            if key in absent
        ]

    def _resolve(self, values: set[str | None]) -> labels.Labels:
        """The study settled the classes."""
        return self._labels

    def _check_classes(self, split: SplitName) -> None:
        """New rows need not have both."""


def _absent(source: Source, table: Table) -> set[str]:
    """The keys of [data] that read a column which the table lacks."""
    names = {name.casefold() for name in table.names}
    formulas: dict[str, Formula | None] = {key: getattr(source, key) for key in (*_WITHOUT, "id")}
    return {
        key
        for key, formula in formulas.items()
        if formula and not {name.casefold() for name in formula.columns} <= names
    }


def _narrowed(study: Plan, rule: str, options: FileOptions, absent: set[str]) -> Plan:
    plan = copy.copy(study)
    gone = dict.fromkeys(absent) | ({"label": _NO_LABEL} if "label" in absent else {})
    plan.data = replace(study.data, unavailable=(), **asdict(options), **gone)
    plan.rules = {rule: study.rules[rule]}
    plan.models = {name: model for name, model in study.models.items() if name == rule}
    plan.baselines, plan.split, plan.report = {}, Split(), Report(block=study.report.block)
    if "label" in absent:
        plan.costs = None
    if "time" in absent:
        plan.capacity = None
    return plan


class _Studied:
    """A table on which the study's formulas read their columns in the study's types."""

    def __init__(
        self, table: Table, formulas: list[Formula], study: Source, options: FileOptions
    ) -> None:
        self.names, self.paths, self.name = table.names, table.paths, table.name
        self._table, self._options = table, options
        # A label that is just a column is recognised in any spelling.
        bare = study.label.expression.sql in map(quote, study.label.columns)
        self._formulas = [each for each in formulas if not (bare and each is study.label)]
        self._exact = {name.casefold() for name in (study.id.columns if study.id else ())}

    def load(
        self,
        needed: Collection[str],
        *,
        optional: Collection[str] = (),
        verbatim: Collection[str] = (),
    ) -> Engine:
        own = {name.casefold(): name for name in needed}
        studied = {
            own[name.casefold()]: kind
            for each in reversed(self._formulas)
            for name, kind in each.columns.items()
            if name.casefold() in own
        }
        texts = [name for name, kind in studied.items() if kind == "VARCHAR" and self.paths]
        engine = self._table.load(needed, optional=optional, verbatim=[*verbatim, *texts])
        expressions = [each.expression for each in self._formulas]
        exact = [name for name in studied if name.casefold() in self._exact]
        return Conformed(engine, studied, expressions, self._options, exact=exact)
