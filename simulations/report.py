"""A study's table and the targets that it is held to."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scipy.special import bdtr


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
    return max(round(full * effort), 2)


def reaches(observed: float, target: float, count: int) -> bool:
    """Whether a share of `count` runs is at least `target`, within simulation error.

    It is, unless a true share of `target` would come out so low less than once in a thousand.
    """
    return bool(bdtr(round(observed * count), count, max(target, 0.0)) >= 0.001)
