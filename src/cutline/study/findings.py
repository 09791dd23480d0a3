"""Faults that make a study flatter its rule. The test's labels are never read."""

from collections.abc import Iterator
from itertools import pairwise

from cutline.data.dataset import Dataset
from cutline.results.findings import Finding
from cutline.results.selection import Selection
from cutline.study.overlap import duplicate_rows, shared_entities

# `select` compares the rows of different splits up to this many; `check` always does.
QUICK_ROWS = 1_000_000
SUSPICIOUS_AUC = 0.99
FEW_POSITIVES = 30
_TOO_FEW_POSITIVES = 10
_SERIOUS_SHARE = 0.01
_ENOUGH_TO_SUSPECT = 5  # rows of each class


def selection_findings(dataset: Dataset, selection: Selection) -> list[Finding]:
    quick = dataset.accounts().rows <= QUICK_ROWS
    return [*rule_findings(selection), *data_findings(dataset, compare_rows=quick)]


def data_findings(dataset: Dataset, *, compare_rows: bool) -> list[Finding]:
    compared = _of_overlaps(dataset) if compare_rows and len(dataset.parts) > 1 else ()
    return [*compared, *_of_times(dataset), *_of_sizes(dataset)]


def rule_findings(selection: Selection) -> Iterator[Finding]:
    split = selection.rows.splits["validation"]
    enough = min(split.positives or 0, split.negatives or 0) >= _ENOUGH_TO_SUSPECT
    for name, candidate in selection.candidates.items():
        found = candidate.validation
        if found is None or (auc := found.metrics["auc"]) is None:
            continue
        low, high = found.intervals["auc"] or (0.0, 1.0)
        if enough and max(auc, 1 - auc) >= SUSPICIOUS_AUC and not low <= 0.5 <= high:
            yield Finding(
                kind="suspicious_rule",
                serious=True,
                message=f"The rule {name!r} predicts suspiciously well (AUC {auc:.3f} on "
                "validation). If it reads anything that is known only after the outcome, that is "
                "a leak: list the column in data.unavailable.",
            )
        elif high < 0.5:
            other = "lower" if candidate.direction == "higher" else "higher"
            yield Finding(
                kind="reversed_rule",
                serious=name == selection.rule,
                message=f"The rule {name!r} ranks rows backwards (AUC {auc:.3f} on validation). "
                f'Check data.positive, or give it direction = "{other}".',
            )


def _of_overlaps(dataset: Dataset) -> Iterator[Finding]:
    for each in duplicate_rows(dataset):
        rows = max(round(each.share * dataset.accounts().splits[each.split].rows), 1)
        yield Finding(
            kind="duplicate_rows",
            serious=each.share >= _SERIOUS_SHARE,
            message=f"{rows:,} {each.split} rows ({each.share:.1%}) duplicate a row of an earlier "
            "split, so they are no fresh evidence. Remove the duplicates.",
        )
    # In a time split, entities come back as they will in production.
    natural = dataset.kind == "time"
    for each in shared_entities(dataset):
        advice = (
            "That is right if the rule will meet the same ones again."
            if natural
            else 'Their figures may not hold for new ones: set split.by = "entity".'
        )
        yield Finding(
            kind="shared_entities",
            serious=not natural and each.share >= _SERIOUS_SHARE,
            message=f"{each.share:.1%} of {each.split} rows share their entity "
            f"({dataset.plan.data.entity}) with an earlier split. {advice}",
        )


def _of_times(dataset: Dataset) -> Iterator[Finding]:
    for (name, earlier), (other, later) in pairwise(dataset.parts.items()):
        if earlier.span and later.span and later.span[0] < earlier.span[1]:
            text = earlier.source.time_text
            yield Finding(
                kind="overlapping_times",
                serious=dataset.kind != "entity",
                message=f"The splits overlap in time: {name} runs to {text(earlier.span[1])}, and "
                f"{other} begins on {later.source.time_text(later.span[0])}. A rule that has seen "
                'the future looks better than it is: use split.by = "time".',
            )


def _of_sizes(dataset: Dataset) -> Iterator[Finding]:
    splits = dataset.accounts().splits
    rate = (splits["validation"].positives or 0) / splits["validation"].rows
    for name, split in splits.items():
        sealed = split.positives is None
        positives = round(rate * split.rows) if split.positives is None else split.positives
        if positives < FEW_POSITIVES:
            has = "should have about" if sealed else "has"
            yield Finding(
                kind="few_positives",
                serious=positives < _TOO_FEW_POSITIVES and name != "train",
                message=f"Too few positives: the {name} split {has} {positives}"
                f"{', going by validation' * sealed}. Under {FEW_POSITIVES}, intervals are wide "
                "and a threshold is mostly luck. Give it more rows.",
            )
