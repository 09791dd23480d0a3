"""Rules written in Python: an estimator, or a function from a pandas frame to scores."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cutline.errors import InputError

# These change how an estimator runs, not what it learns.
_INCIDENTAL = ("n_jobs", "verbose", "memory")
_RESPONSES = ("predict_proba", "decision_function", "score_samples", "predict")


@dataclass(frozen=True)
class Model:
    """A Python candidate. `features` is None for the default columns.

    Once a study has made it ready, `scorer` is a function and there is a `fingerprint`.
    """

    scorer: Any
    features: tuple[str, ...] | None = None
    fingerprint: str | None = None

    @property
    def method(self) -> str | None:
        """The estimator's method that gives scores; None for a function."""
        # Some estimators show their methods only once they are fitted.
        holders = (self.scorer, type(self.scorer))
        return next((name for each in holders for name in _RESPONSES if hasattr(each, name)), None)

    @property
    def description(self) -> str:
        """What stands for the score in results."""
        last = self.scorer.steps[-1][1] if hasattr(self.scorer, "steps") else self.scorer
        return f"{getattr(last, '__name__', type(last).__name__).strip('<>')}(row)"

    @property
    def recipe(self) -> Any:
        """What tells it from another, as JSON values that are the same in any process."""
        return self.fingerprint or {"scorer": _described(self.scorer), "features": self.features}


def take_models(rules: Any) -> tuple[Any, dict[str, Model]]:
    """The rules with a description in place of each Python score, and those scores by name."""
    if not isinstance(rules, Mapping):
        return rules, {}
    plain, models = dict(rules), {}
    for name, rule in rules.items():
        table = dict(rule) if isinstance(rule, Mapping) else {"score": rule}
        scorer = table.get("score")
        if isinstance(scorer, type):
            raise InputError(
                f"rules.{name} is the class {scorer.__name__}. Make one: {scorer.__name__}()."
            )
        if callable(scorer) or _is_estimator(scorer):
            model = Model(scorer, _features(name, table.pop("features", None)))
            models[str(name)], plain[name] = model, table | {"score": model.description}
    return plain, models


def _is_estimator(scorer: Any) -> bool:
    return any(hasattr(type(scorer), name) for name in ("fit", *_RESPONSES))


def _features(name: str, given: Any) -> tuple[str, ...] | None:
    if given is None:
        return None
    listed = given.tolist() if hasattr(given, "tolist") else given
    listed = [listed] if isinstance(listed, str) else listed
    if not (
        isinstance(listed, list | tuple)
        and listed
        and all(isinstance(each, str) for each in listed)
        and len(set(listed)) == len(listed)
    ):
        raise InputError(
            f"rules.{name}.features is {repr(given)[:200]}, but must be a list of column names, "
            "each given once."
        )
    return tuple(listed)


def _described(value: Any) -> Any:
    """Unlike `repr`, this is never cut short, and holds no address or order of a set."""
    if hasattr(value, "get_params") and not isinstance(value, type):
        params = {k: v for k, v in value.get_params(deep=False).items() if k not in _INCIDENTAL}
        return [type(value).__name__, _described(params)]
    if isinstance(value, Mapping):
        return {str(key): _described(each) for key, each in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, list | tuple):
        return list(map(_described, value))
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    if hasattr(value, "tolist"):
        return _described(value.tolist())
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))
