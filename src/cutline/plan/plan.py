"""A checked plan, from a TOML file or from Python."""

import copy
import hashlib
import json
import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

import msgspec

from cutline.errors import InputError
from cutline.plan import checks
from cutline.plan.convert import to_sections
from cutline.plan.goal import capacity_requirement, parse_goal
from cutline.plan.models import Model, take_models
from cutline.plan.sections import Rule

MAX_BYTES = 10_000_000


class Plan:
    """What is fixed before the test is seen: data, split, rules, search and goal.

    Parameters
    ----------
    **sections
        The tables of a plan file, as dictionaries: `data`, `rules` and `goal`, and optionally
        `split`, `search`, `costs`, `capacity`, `baselines` and `report`. Paths are relative to the
        working directory. A rule's score may also be a scikit-learn estimator, or a function from a
        pandas frame to scores; `{"score": model, "features": [...]}` chooses its columns.

    Examples
    --------
    >>> plan = Plan(data={"label": "y"}, rules={"model": "score"}, goal={"maximize": "f1"})
    >>> plan.rules["model"].direction
    'higher'
    """

    def __init__(self, **sections: Any) -> None:
        rules, self.models = take_models(sections.get("rules"))
        self.sections = plan = to_sections(sections | {"rules": rules})
        checks.check(plan)
        self.data, self.split, self.search = plan.data, plan.split, plan.search
        self.costs, self.capacity = plan.costs, plan.capacity
        self.baselines, self.report = plan.baselines, plan.report
        self.rules = {
            name: Rule(score=rule) if isinstance(rule, str) else rule
            for name, rule in sorted(plan.rules.items())
        }
        self.goal = parse_goal(
            **msgspec.structs.asdict(plan.goal), costs=plan.costs is not None, prefix="goal."
        )
        capacity = capacity_requirement(plan.capacity)
        self.requirements = [*self.goal.requirements, *([capacity] if capacity else [])]
        self.split_kind = checks.split_kind(plan)
        self.thresholds = checks.listed_thresholds(plan.search.thresholds)
        self.path: Path | None = None
        self.folder = Path.cwd()
        self._file_sha256: str | None = None

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a TOML plan. Its paths are relative to its own folder."""
        file = Path(path)
        try:
            if file.stat().st_size > MAX_BYTES:
                raise InputError(f"{file} is too large for a plan; the limit is 10 MB.")
            content = file.read_bytes()
            values = tomllib.loads(content.decode("utf-8-sig"))
        except OSError as error:
            raise InputError(
                f"Cannot read the plan {file}: {error.strerror}. "
                "`cutline init DATA --label COLUMN` writes one."
            ) from None
        except UnicodeDecodeError:
            raise InputError(f"{file} is not a TOML plan saved as UTF-8.") from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise InputError(
                f"{file} is not a valid TOML plan: {error}. Text goes in quotes, and a Windows "
                "path in single quotes."
            ) from None
        to_sections(values)  # so that a key named `self` gets the usual message
        plan = cls(**values)
        plan.path, plan.folder = file, file.absolute().parent
        plan._file_sha256 = hashlib.sha256(content).hexdigest()
        return plan

    def to_dict(self) -> dict[str, Any]:
        """The plan's tables without their defaults; `Plan(**plan.to_dict())` is the same plan.

        A Python candidate is only described, so it must be put back first.
        """
        plain: dict[str, Any] = json.loads(msgspec.json.encode(self.sections))
        return plain

    def with_models(self, models: dict[str, Model]) -> Self:
        """A copy with the Python candidates as one study has fitted them."""
        plan = copy.copy(self)
        plan.models = models
        return plan

    @property
    def sha256(self) -> str:
        """Of the plan's file, or else of its tables and Python candidates."""
        return self._file_sha256 or digest(self._identity())

    @property
    def block_days(self) -> int | None:
        """The length that `report.block` gives to clusters of time."""
        block = self.report.block
        return None if block is None else checks.duration("report.block", block).days

    @property
    def selection_key(self) -> str:
        """A digest of all that steers the choice: not paths, comments, baselines or the report."""
        steering = {k: v for k, v in self._identity().items() if k not in ("baselines", "report")}
        paths = ("path", "train", "validation", "test")
        steering["data"] = {k: k in paths or v for k, v in steering["data"].items()}
        return digest(steering)

    def _identity(self) -> dict[str, Any]:
        models = {name: model.recipe for name, model in self.models.items()}
        return self.to_dict() | ({"models": models} if models else {})

    def __repr__(self) -> str:
        return f"Plan({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"


def digest(values: Mapping[str, Any]) -> str:
    """The SHA-256 of JSON values, whatever the order of their keys."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
