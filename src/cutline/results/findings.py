"""Faults in the data or its split."""

from typing import Literal

from cutline.results.evaluation import Result


class Finding(Result, frozen=True, kw_only=True):
    """A serious finding can make the figures flatter the rule."""

    kind: Literal[
        "duplicate_rows",
        "shared_entities",
        "overlapping_times",
        "suspicious_rule",
        "reversed_rule",
        "few_positives",
    ]
    serious: bool
    message: str
