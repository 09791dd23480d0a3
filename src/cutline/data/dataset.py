"""A plan's data: opened, divided into splits, counted and checked."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from cutline.data import labels
from cutline.data.batch import NEGATIVE, POSITIVE
from cutline.data.part import Part, class_sql, label_values
from cutline.data.source import Source
from cutline.data.split import FILTERED, GAP, PART, UNTIMED, Assignment, assign, whole_table
from cutline.data.table import Table, open_table
from cutline.errors import InputError, within
from cutline.plan.plan import Plan
from cutline.plan.sections import SPLITS, SplitName
from cutline.results.splits import Accounts, SplitSummary

MAX_PERIODS = 1_000_000
_TEST = SPLITS.index("test")


def open_tables(plan: Plan, data: Any = None) -> dict[SplitName | None, Table]:
    """The plan's tables, or those in `data`: by split, or under None if one holds all rows."""
    sources: dict[Any, Any]
    if isinstance(data, Mapping):
        if not {"validation"} <= data.keys() <= set(SPLITS):
            raise InputError(
                f"data= has the keys {list(data)[:9]}. Give a data frame, or a dictionary of them "
                "under 'validation' and optionally 'train' and 'test'."
            )
        sources = {split: data[split] for split in SPLITS if split in data}
    elif data is not None:
        if plan.split_kind == "files":
            raise InputError(
                "The plan has a file for each split, so data= must be a dictionary of frames "
                "under 'train', 'validation' and 'test'."
            )
        sources = {None: data}
    else:
        paths = {None: plan.data.path} | {split: getattr(plan.data, split) for split in SPLITS}
        sources = {split: plan.folder / path for split, path in paths.items() if path}
    if not sources:
        raise InputError('The plan has no data.path. Add it, as in path = "scores.csv".')
    return {
        split: open_table(source, plan.data, timezone=plan.data.timezone)
        for split, source in sources.items()
    }


class Dataset:
    """The splits that have rows. The test's labels stay unread until `unseal`."""

    def __init__(self, plan: Plan, tables: Mapping[SplitName | None, Table]) -> None:
        self.plan = plan
        self.kind = plan.split_kind if None in tables else "files"
        self.parts: dict[SplitName, Part] = {}
        self.notes: list[str] = []
        self._left_out: Counter[int] = Counter()
        self.sources = [Source(plan, table) for table in tables.values()]
        for split, source in zip(tables, self.sources, strict=True):
            assignment = whole_table(source, split) if split else self._assign(source)
            self.notes += assignment.notes
            self._count(source, assignment)
        self._check_sizes(tables)
        values = {value for part in self.parts.values() for value in part.values or ()}
        self.labels = self._resolve(values)
        for split, part in self.parts.items():
            if part.values is not None:
                self.parts[split] = self._classified(part, part.values)
                self._check_classes(split)

    @property
    def source(self) -> Source:
        """Validation's table, whose types the decision records."""
        return self.parts["validation"].source

    def development(self) -> list[Part]:
        """Training and validation rows, in as few parts as there are tables."""
        train, validation = self.parts.get("train"), self.parts["validation"]
        if train is None or train.source is not validation.source:
            return [*([train] if train else []), validation]
        assert train.values is not None and validation.values is not None
        both = replace(train, splits=("train", "validation"), rows=train.rows + validation.rows)
        return [self._classified(both, train.values + validation.values)]

    def unseal(self) -> Part:
        """The test rows with their labels. Only the seal may ask."""
        part = self.parts["test"]
        with within("the test rows"):
            return self._classified(part, label_values(part.source, part.table))

    def accounts(self, opened: Part | None = None) -> Accounts:
        parts = self.parts | ({"test": opened} if opened else {})
        return Accounts(
            by=self.kind,
            rows=sum(part.rows for part in parts.values()) + self._left_out.total(),
            splits={split: part.summary() for split, part in parts.items()},
            filtered=self._left_out[FILTERED],
            gap=self._left_out[GAP],
        )

    def _assign(self, source: Source) -> Assignment:
        def classes(table: str) -> str:
            values = label_values(source, table)
            resolved = self._resolve(set(values))
            return class_sql(source, {v: resolved.classify(v, self._subject) for v in values})

        return assign(source, classes)

    @property
    def _subject(self) -> str:
        return f"data.label = {self.plan.data.label!r}"

    def _resolve(self, values: set[str | None]) -> labels.Labels:
        data = self.plan.data
        return labels.resolve(
            values,
            positive=data.positive,
            negative=data.negative,
            subject=self._subject,
            prefix="data.",
        )

    def _classified(self, part: Part, values: Counter[str | None]) -> Part:
        classes = {value: self.labels.classify(value, self._subject) for value in values}
        return replace(part, values=values, classes=classes)

    def _count(self, source: Source, assignment: Assignment) -> None:
        """One pass for each split's rows, times and ids, and the labels outside the test."""
        time = source.time_sql
        label = f"CASE WHEN {PART} < {_TEST} THEN {source.label.sql} END"
        found = source.engine.partial(
            f"SELECT part, label::VARCHAR, * EXCLUDE (part, label) FROM (SELECT {PART} AS part, "
            f"{label} AS label, count(*), count({source.id.sql if source.id else 1}), "
            f"min({time}), max({time}) FROM {assignment.table} GROUP BY 1, 2) "
            f"ORDER BY part DESC LIMIT {4 * labels.MAX_VALUES}"
        )
        values: dict[int, Counter[str | None]] = defaultdict(Counter)
        times: dict[int, list[int]] = defaultdict(list)
        for code, value, rows, ids, first, last in found:
            values[code][value] += rows
            times[code] += [] if first is None else [first, last]
            if source.id and ids < rows and code != FILTERED:
                raise InputError(
                    f"{source.id.expression} is missing in some rows of {source.name}."
                )
        if any(len(each) > labels.MAX_VALUES for each in values.values()):
            self._resolve({value for each in values.values() for value in each})
        if source.time and UNTIMED in values:
            raise InputError(
                f"{source.time.expression} is missing in {values[UNTIMED].total():,} rows of "
                f"{source.name}. Fill them in, or leave them out with data.where."
            )
        for code in sorted(values):
            if code >= len(SPLITS):
                self._left_out[code] += values[code].total()
                continue
            span = (min(times[code]), max(times[code])) if times[code] else None
            labelled = None if code == _TEST else values[code]
            self.parts[SPLITS[code]] = Part(
                source, assignment.table, (SPLITS[code],), values[code].total(), span, labelled
            )
        _check_ids(source)

    def _check_sizes(self, tables: Mapping[SplitName | None, Table]) -> None:
        split = self.plan.split
        if None not in tables:
            expected = [name for name in SPLITS if name in tables]
        elif self.kind == "column":
            expected = ["validation"]
        else:
            expected = [n for n, size in zip(SPLITS, split.sizes or (1, 1, 1), strict=True) if size]
            if split.validation_from is not None:
                expected = expected[-2:]
        for name in expected:
            if name not in self.parts:
                accounts = self.accounts()
                sizes = [f"{n} {s.rows:,}{_dates(s)}" for n, s in accounts.splits.items()]
                sizes += [f"data.where left out {accounts.filtered:,}"] * bool(accounts.filtered)
                sizes += [f"split.gap left out {accounts.gap:,}"] * bool(accounts.gap)
                raise InputError(
                    f"The {name} split has no rows ({'; '.join(sizes) or 'nor has any other'}). "
                    "Change [split] or data.where, or use more data."
                )
        if self.plan.capacity:
            _check_periods(self.parts, self.plan.capacity.per)

    def _check_classes(self, split: SplitName) -> None:
        part = self.parts[split]
        for label, word in ((POSITIVE, "positive"), (NEGATIVE, "negative")):
            if not part.count(label):
                raise InputError(
                    f"The {split} split has no {word} rows among its {part.rows:,} "
                    f"({self._subject}, positive = {self.labels.shown}). A threshold needs both "
                    "classes: check the label, or change the split."
                )


def _dates(summary: SplitSummary) -> str:
    return f", from {summary.first} to {summary.last}" if summary.first else ""


def _check_ids(source: Source) -> None:
    if source.id is None:
        return
    kept = f"WHERE {source.where.sql}" if source.where else ""
    twice = source.engine.repeated(source.id.sql, f"(SELECT * FROM {source.binder.table} {kept})")
    if twice is not None:
        raise InputError(
            f"{source.id.expression} has {twice!r} more than once in {source.name}. Remove the "
            "duplicate rows, or declare it as data.entity if rows may share it."
        )


def _check_periods(parts: Mapping[SplitName, Part], per: str) -> None:
    ordered = sorted(parts.items(), key=lambda each: each[1].periods.start)
    for name, part in ordered:
        if len(part.periods) > MAX_PERIODS:
            raise InputError(
                f"The {name} split spans over {MAX_PERIODS:,} {per}s{_dates(part.summary())}. "
                "Correct the stray times, or leave them out with data.where."
            )
    for (name, part), (other, later) in pairwise(ordered):
        if later.periods.start < part.periods.stop:
            raise InputError(
                f"[capacity] needs splits that hold whole {per}s, but {name}"
                f"{_dates(part.summary())}, overlaps {other}{_dates(later.summary())}. "
                'Use split.by = "time", or files that meet at the end of a period.'
            )
