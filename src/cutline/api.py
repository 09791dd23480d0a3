"""The calls that take a plan, and results that can act: open the test, report, export, apply."""

import json
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import msgspec

from cutline import decision
from cutline.atomic import replacing
from cutline.data.dataset import Dataset, open_tables
from cutline.errors import InputError
from cutline.ledger.content import Contents
from cutline.plan.plan import Plan
from cutline.plan.sections import FileOptions
from cutline.results import final, selection

if TYPE_CHECKING:
    from cutline.results.check import Check
    from cutline.results.monitor import Monitoring
    from cutline.study.sealed import Sealed

Location = str | PathLike[str]
S = TypeVar("S", bound=msgspec.Struct)


class Decision(decision.Decision, frozen=True, kw_only=True, dict=True):
    """Everything that determines which rows alert."""

    def apply(self, frame: Any) -> Any:
        """The frame, of the same kind, with `cutline_score` and `cutline_alert` added."""
        from cutline.deploy.apply import apply_to_frame
        from cutline.deploy.model import apply_model

        files = vars(self).get("files", FileOptions())
        if model := vars(self).get("candidate"):
            return apply_model(self, frame, files=files, model=model, hidden=vars(self)["hidden"])
        return apply_to_frame(self, frame, files=files)

    @property
    def estimator(self) -> Any:
        """The fitted estimator that gives the score; None for SQL or a function."""
        model = vars(self).get("candidate")
        return model.scorer.estimator if model else None

    def __reduce__(self) -> tuple[Any, ...]:
        # A struct pickles only its fields, which would leave the model behind.
        return _recast, (Decision, decision.Decision(**msgspec.structs.asdict(self)), vars(self))


class _Actions:
    """What a selection and a test result can both do."""

    __slots__ = ()
    decision: decision.Decision

    @property
    def sealed(self) -> "Sealed":
        """The plan, data and ledger that this result came from."""
        if "sealed" not in vars(self):
            raise InputError("This copy of the result has lost its data. Call select again.")
        found: Sealed = vars(self)["sealed"]
        return found

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        plain: dict[str, Any] = json.loads(msgspec.json.encode(self))
        return plain

    def report(self, path: Location = "report.html") -> Path:
        """Write one self-contained page, or Markdown if the name ends in `.md`."""
        from cutline.views.report import render_html, render_markdown

        assert isinstance(self, Selection | TestResult)
        file = Path(path)
        text = render_markdown(self) if file.suffix.lower() == ".md" else render_html(self)
        with replacing(file, inputs=self.inputs()) as draft:
            draft.write_text(text, "utf-8")
        return file

    def export(
        self,
        to: Literal["json", "sql", "python"] = "json",
        *,
        dialect: str = "duckdb",
        table: str = "rows",
    ) -> str:
        """The rule as JSON for `apply`, as SQL, or as a Python module with no dependencies."""
        from cutline.deploy.export import export

        assert isinstance(self, Selection | TestResult)
        return export(exported_rule(self, self.sealed.plan), to=to, dialect=dialect, table=table)

    def inputs(self) -> list[Path]:
        """The files that no output may replace."""
        sealed: Sealed | None = vars(self).get("sealed")
        if sealed is None:
            return []
        files = [path for source in sealed.dataset.sources for path in source.paths]
        return [*files, *filter(None, [sealed.plan.path])]

    def _repr_html_(self) -> str:
        from cutline.views.report import notebook_html

        assert isinstance(self, Selection | TestResult)
        return notebook_html(self)


class TestResult(final.TestResult, _Actions, frozen=True, kw_only=True, dict=True):
    """The chosen rule on the test rows. Attributes mirror `cutline test --json`."""

    decision: Decision

    def __repr__(self) -> str:
        return f"TestResult({self.status}, {self.rule}: {self.condition})"

    def __str__(self) -> str:
        from cutline.views.final import result_page

        return result_page(self).text()


class Selection(selection.Selection, _Actions, frozen=True, kw_only=True, dict=True):
    """The chosen rule and its rivals. Attributes mirror `cutline select --json`."""

    decision: Decision

    def open_test(self, *, reuse: str | None = None) -> TestResult:
        """Evaluate the rule on the test rows, once. The same decision replays its result.

        Parameters
        ----------
        reuse
            Why rows that were opened for another decision should be used again. The result then
            has the status "development", for good.

        Raises
        ------
        NotFreshError
            If the rows were opened for another decision and there is no `reuse`.
        """
        return _active(TestResult, self.sealed.open_test(reuse=reuse), self.sealed)

    def __repr__(self) -> str:
        return f"Selection({self.rule}: {self.condition})"

    def __str__(self) -> str:
        from cutline.views.selection import selection_page

        return selection_page(self).text()


def select(
    plan: Plan | Location,
    *,
    data: Any = None,
    ledger: Location | None = None,
    resplit: bool = False,
    volume: float | None = None,
) -> Selection:
    """Fit each rule's threshold on training rows, and choose a rule on validation rows.

    Parameters
    ----------
    plan
        A `Plan`, or the path of a plan file.
    data
        Rows in place of `data.path`: a pandas, Polars, Arrow or Spark frame, a path, or a
        dictionary of those under "train", "validation" and "test".
    ledger
        The ledger's folder, if not the usual `.cutline`.
    resplit
        Go on although the test rows took part in an earlier selection.
    volume
        Also forecast the alerts at this multiple of validation's volume.

    Raises
    ------
    NoFeasibleRuleError
        If no rule meets the requirements.
    NotFreshError
        If the test rows took part in an earlier selection and `resplit` is false.
    """
    sealed = open_study(plan, data=data, ledger=ledger)
    return _active(Selection, sealed.select(volume=volume, resplit=resplit), sealed)


def check(plan: Plan | Location, *, data: Any = None, ledger: Location | None = None) -> "Check":
    """Look for leaks, duplicates and too small a test. The parameters are those of `select`."""
    from cutline.study.check import check_study

    return check_study(open_study(plan, data=data, ledger=ledger))


def monitor(
    result: Selection | TestResult, data: Any, *, per: str | None = None, reuse: str | None = None
) -> "Monitoring":
    """Does the frozen rule still hold on newer rows?

    Parameters
    ----------
    result
        The selection or test result whose rule is in use.
    data
        The newer rows, with or without labels: a frame, or the path of a file.
    per
        The period to judge by: "hour", "day", "week" or "month".
    reuse
        Why rows of a test that is still sealed should be used. That counts as opening it.
    """
    from cutline.study.monitor import monitor_rule

    if not isinstance(result, Selection | TestResult):
        raise InputError(
            f"monitor needs what select or open_test returned, not a {type(result).__name__}: it "
            "compares new rows with the study's."
        )
    return monitor_rule(result.sealed, result, data, per=per, reuse=reuse)


def load_rule(path: Location) -> Decision:
    """The decision in a file that `export` wrote as JSON."""
    from cutline.deploy import export

    rule = export.load_rule(Path(path))
    return _recast(Decision, rule.decision, {"files": rule.files})


def current(
    plan: Plan | Location, *, data: Any = None, ledger: Location | None = None
) -> Selection | TestResult:
    """A plan's test result, or its selection while the test is sealed."""
    sealed = open_study(plan, data=data, ledger=ledger)
    found = sealed.current()
    if isinstance(found, final.TestResult):
        return _active(TestResult, found, sealed)
    return _active(Selection, found, sealed)


def exported_rule(result: selection.Study, plan: Plan) -> decision.ExportedRule:
    return decision.ExportedRule(
        rule=result.rule,
        status=result.status if isinstance(result, final.TestResult) else "untested",
        decision=result.decision,
        where=plan.data.where,
        files=_file_options(plan),
        version=result.version,
        plan_sha256=result.plan_sha256,
        data_sha256=result.data_sha256,
    )


def _as_plan(plan: Plan | Location) -> Plan:
    if isinstance(plan, Plan):
        return plan
    if not isinstance(plan, str | PathLike):
        raise InputError(f"plan is a {type(plan).__name__}. Give a cutline.Plan, or a file's path.")
    return Plan.load(plan)


def open_study(
    plan: Plan | Location, *, data: Any = None, ledger: Location | None = None
) -> "Sealed":
    """A plan with its data and ledger."""
    plan, prepared = _as_plan(plan), None
    if plan.models:
        from cutline.data.training import Prepared

        # The ledger knows a plan by its fitted models, so those come first.
        prepared = Prepared(Dataset(plan, open_tables(plan, data)))
        plan = prepared.plan
    tables = open_tables(plan, data)
    contents = Contents([path for table in tables.values() for path in table.paths])
    from cutline.study.sealed import Sealed  # a slow import, made while the files are hashed

    sealed = Sealed(plan, tables, contents, ledger=ledger)
    if prepared:
        prepared.hand_over(sealed.dataset)
    return sealed


def _file_options(plan: Plan) -> FileOptions:
    return FileOptions(**{key: getattr(plan.data, key) for key in FileOptions.__struct_fields__})


def _active(kind: type[S], stored: selection.Study, sealed: "Sealed") -> S:
    context: dict[str, Any] = {"files": _file_options(sealed.plan)}
    if model := sealed.plan.models.get(stored.rule):
        context |= {"candidate": model, "hidden": sealed.dataset.source.hidden}
    usable = _recast(Decision, stored.decision, context)
    return _recast(kind, msgspec.structs.replace(stored, decision=usable), {"sealed": sealed})


def _recast(kind: type[S], stored: msgspec.Struct, context: dict[str, Any]) -> S:
    """The same fields in a class with methods, and beside them what those methods need."""
    recast = kind(**msgspec.structs.asdict(stored))
    vars(recast).update(context)
    return recast
