"""The choice of a rule, made without the test rows."""

from typing import Literal

from cutline.decision import Decision
from cutline.plan.sections import Direction
from cutline.results.analysis import Analysis
from cutline.results.capacity import Forecast, Load
from cutline.results.evaluation import Evaluation, Gain, Result
from cutline.results.findings import Finding
from cutline.results.inference import AucTest, Certificate, CertifiedOption, Outlook
from cutline.results.seal import Seal
from cutline.results.splits import Accounts


class Candidate(Result, frozen=True, kw_only=True):
    """One rule of the plan. A rejected rule has a reason instead of a threshold and figures.

    Attributes
    ----------
    threshold
        None also stands for alerting on nothing; `rejected` tells the two apart.
    adjusted_on_validation
        Whether validation's requirements moved the threshold, which makes its figures in-sample.
    on_grid_edge
        Whether the threshold is the first or last of those listed, so a better may lie outside.
    lost
        Why a rule that was not rejected did not win.
    distinguishable
        Whether it is clearly worse than the winner. None where that cannot be judged.
    auc_test
        The winner's AUC against this rule's.
    """

    score: str
    direction: Direction
    threshold: float | None = None
    condition: str | None = None
    train: Evaluation | None = None
    validation: Evaluation | None = None
    rejected: str | None = None
    adjusted_on_validation: bool = False
    on_grid_edge: bool = False
    lost: str | None = None
    distinguishable: bool | None = None
    auc_test: AucTest | None = None


class BaselineRule(Result, frozen=True, kw_only=True):
    """What a baseline alerts on.

    Attributes
    ----------
    source
        Its name in the plan; None for the constant.
    threshold
        In the score's own units. None alerts on nothing.
    unmet
        The requirements that it misses on validation.
    """

    condition: str
    source: str | None
    threshold: float | None
    retuned: bool = False
    unmet: list[str] = []


class Trials(Result, frozen=True, kw_only=True):
    """Thresholds considered in fitting, and rules compared on validation.

    With no training split, both count on validation. On large data the search rules out most
    thresholds without counting them; `at_most` then marks their number as an upper bound.
    """

    train: int
    validation: int
    at_most: bool = False


class Study(Result, frozen=True, kw_only=True):
    """What a selection and a test result both state.

    Attributes
    ----------
    condition
        The rule as text, with a threshold that gives the same alerts when typed back.
    metric
        The name of the goal's metric.
    gain
        The rule against each baseline.
    """

    format: int = 1
    rule: str
    threshold: float | None
    direction: Direction
    condition: str
    label: str
    positive: str
    goal: str
    metric: str
    decision: Decision
    baselines: dict[str, Evaluation]
    baseline_rules: dict[str, BaselineRule]
    gain: dict[str, Gain]
    capacity: Load | None = None
    analysis: Analysis = Analysis()
    seal: Seal = Seal()
    rows: Accounts
    trials: Trials
    limitations: list[str]
    seed: int
    version: str
    plan_sha256: str
    data_sha256: str = ""


class Selection(Study, frozen=True, kw_only=True):
    """The winning rule and its rivals. Baselines, gains and capacity are on validation.

    Attributes
    ----------
    require
        The requirements, capacity included.
    validation_size
        Validation's weighted rows, to which requirements on totals refer.
    in_sample
        Whether validation had a part in setting the threshold.
    optimism
        How much the winner's validation figure is likely flattered by being the best of several.
    outlook, goal_width
        What the test is likely to say about each requirement, and the expected width of its
        interval for the goal's metric. They use validation and the number of test rows alone.
    certificate, if_certified
        What `goal.confidence` promises; or, without it, what it would do to this rule.
    findings
        Faults in the data that were seen on the way. `check` looks for more.
    """

    why: str
    require: list[str]
    train: Evaluation | None
    validation: Evaluation
    validation_size: float
    adjusted_on_validation: bool
    in_sample: bool
    candidates: dict[str, Candidate]
    optimism: float | None = None
    outlook: dict[str, Outlook] = {}
    goal_width: float | None = None
    certificate: Certificate | None = None
    if_certified: CertifiedOption | None = None
    findings: list[Finding] = []
    forecast: Forecast | None = None
    test_status: Literal["sealed", "spent", "absent"] = "sealed"
