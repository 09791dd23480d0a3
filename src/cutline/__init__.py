"""Turn scores into a decision rule that you can defend."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cutline.errors import (
    CutlineError,
    InputError,
    LedgerError,
    NoFeasibleRuleError,
    NotFreshError,
)
from cutline.version import VERSION

if TYPE_CHECKING:
    from cutline.api import (
        Decision,
        Selection,
        TestResult,
        check,
        load_rule,
        monitor,
        select,
    )
    from cutline.plan.plan import Plan
    from cutline.study.arrays import BestThreshold, best_threshold
    from cutline.study.sweep import Sweep, sweep

__version__ = VERSION
__all__ = [
    "BestThreshold",
    "CutlineError",
    "Decision",
    "InputError",
    "LedgerError",
    "NoFeasibleRuleError",
    "NotFreshError",
    "Plan",
    "Selection",
    "Sweep",
    "TestResult",
    "best_threshold",
    "check",
    "load_rule",
    "monitor",
    "select",
    "sweep",
]

# Names are imported on first use, so that `cutline --help` and `best_threshold` start quickly.
_HOMES = {
    "Plan": "plan.plan",
    "BestThreshold": "study.arrays",
    "best_threshold": "study.arrays",
    "Sweep": "study.sweep",
    "sweep": "study.sweep",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'cutline' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"cutline.{_HOMES.get(name, 'api')}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
