"""What a reviewer needs in order to audit the study: its rows, limitations and provenance."""

from cutline.results.seal import Seal
from cutline.results.selection import Study
from cutline.views.format import counted
from cutline.views.ledger import seal_lines
from cutline.views.report.blocks import Block, Cell, Row, Section, Table, bullets, clipped, say
from cutline.views.report.wording import Result, selection_of

_MOST_EVENTS = 50
_SPLITS = {"train": "Training", "validation": "Validation", "test": "Test"}
_KINDS = {"random": "at random", "files": "into separate files", "order": "in row order"}


def limitations(result: Result) -> Section:
    findings = [each.message for each in selection_of(result).findings if not each.serious]
    return Section("Limitations", bullets([*findings, *result.limitations]))


def data(study: Study) -> Section:
    accounts, rows = study.rows, []
    for name, split in accounts.splits.items():
        labels = (split.positives, split.negatives, split.unlabelled)
        span = f"{split.first} to {split.last}" if split.first else ""
        counts = ["sealed" if each is None else f"{each:,}" for each in labels]
        if not any(each.unlabelled for each in accounts.splits.values()):
            counts[-1] = ""
        rows.append(Row([Cell(_SPLITS[name], span), f"{split.rows:,}", *counts]))
    for why, count in (("split.gap", accounts.gap), ("data.where", accounts.filtered)):
        rows += [Row([f"Left out by {why}", f"{count:,}", "", "", ""], "quiet")] * bool(count)
    kind = _KINDS.get(accounts.by, f"by {accounts.by}")
    return Section(
        "Data",
        [
            *say(f"{counted(accounts.rows, 'row')}, split {kind}."),
            Table(
                ["Split", "Rows", "Positives", "Negatives", "Unlabelled"], rows, "<>>>>"
            ).trimmed(),
        ],
    )


def provenance(result: Result) -> Section:
    facts = {
        "Plan SHA-256": result.plan_sha256,
        "Data SHA-256": result.data_sha256,
        "Seed": str(result.seed),
        "cutline version": result.version,
    }
    table = Table(["Item", "Value"], [Row(each) for each in facts.items() if each[1]], "<<")
    return Section("Provenance", [*bullets(seal_lines(result)), *_history(result.seal), table])


def _history(seal: Seal) -> list[Block]:
    events = [*seal.selections, *seal.openings, *([seal.opened] if seal.opened else [])]
    rows = [
        Row([each.when, Cell(each.kind, each.status or ""), clipped(each.what)])
        for each in sorted(events, key=lambda each: each.time)[-_MOST_EVENTS:]
    ]
    return [Table(["When", "Record", "Of"], rows, "<<<", "The test's history")] if rows else []
