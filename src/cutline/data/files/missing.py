"""How a cell says that it has no value."""

from collections.abc import Iterable

from cutline.data.connection import literal

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "null", "(null)", "nan", r"\n"]
)
# Missing among numbers and dates. Among words, each may be a category of its own.
NO_VALUE = MISSING | {
    "none",
    "nil",
    "missing",
    "nat",
    "-nan",
    "-",
    "--",
    "\u2013",
    "\u2014",
    ".",
    "?",
}
SPACE = " \t\r\n\u00a0\u202f\u200b\u3000\ufeff"


def trimmed(cell: str) -> str:
    """SQL for a cell without the space around it."""
    # Most cells have none, and looking at both ends costs far less than `trim`.
    bare = f"ascii({cell}) BETWEEN 33 AND 126 AND ascii({cell}[-1]) BETWEEN 33 AND 126"
    return f"CASE WHEN {bare} THEN {cell} ELSE trim({cell}, {literal(SPACE)}) END"


def is_missing(cell: str, tokens: Iterable[str] = NO_VALUE) -> str:
    """SQL for whether a trimmed cell is null or one of `tokens`."""
    # One constant instead of a list of them, which counts when there are 1,000 columns to plan.
    listed = literal("|".join(sorted(tokens)))
    return f"({cell} IS NULL OR list_contains(string_split({listed}, '|'), lower({cell})))"
