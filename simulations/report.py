"""A study's table and the targets that it is held to."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Report:
    title: str
    columns: Sequence[str]
    rows: list[Sequence[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)

    def expect(self, met: bool, target: str) -> None:
        if not met:
            self.missed.append(target)

    def __str__(self) -> str:
        rows = [self.columns, ["---"] * len(self.columns), *self.rows]
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        missed = [f"**Missed:** {target}." for target in self.missed]
        return "\n\n".join([f"### {self.title}", table, *self.notes, *missed])


def runs(full: int, effort: float) -> int:
    return max(round(full * effort), 4)


def chance_error(share: float, count: int) -> float:
    """How far a share observed in `count` runs may stray by chance: three standard errors."""
    return 3 * math.sqrt(share * (1 - share) / count)
