"""The ledger in plain sentences."""

from collections.abc import Iterator

from cutline.results.final import TestResult
from cutline.results.seal import Event, Figures, Log, Verification
from cutline.results.selection import Selection


def log_lines(log: Log) -> list[str]:
    """One line for each record, then the tests that were opened twice."""
    if not log.events:
        return [f"Nothing is recorded in {log.ledger} yet."]
    lines = [f"{event.when}  {event.kind:<9}  {_summary(event)}" for event in log.events]
    for events in log.conflicts:
        lines.append(
            f"Conflict: the same test rows were opened {len(events)} times, as on two branches. "
            "Only the first opening was of a fresh test."
        )
        lines += [f"  {event.when}  {_summary(event)}" for event in events]
    return lines


def verification_lines(verification: Verification) -> list[str]:
    """What was compared, and each difference."""
    event = verification.event
    subject = f"{event.kind} of {event.when} ({event.what})"
    if verification.same:
        return [f"Verified: the plan, data, record and numbers match the {subject}."]
    lines = [f"This is not the same as the {subject}."]
    lines += [f"{each.kind.capitalize()}: {each.detail}." for each in verification.differences]
    if not verification.recomputed:
        lines.append("The numbers were not recomputed, since that would give a new result.")
    elif all(each.kind != "numbers" for each in verification.differences):
        lines.append("The numbers are the same.")
    return lines


def seal_lines(result: Selection | TestResult) -> list[str]:
    """The history of the test rows that the limitations do not give. Usually there is none."""
    seal = result.seal
    lines = list(_of_test(result)) if isinstance(result, TestResult) else list(seal.notes)
    lines += [f"Opened before, on {each.when}: {_summary(each)}." for each in seal.openings]
    lines += [f"Also opened elsewhere, on {e.when}: {_summary(e)}." for e in seal.conflicts]
    return lines


def _of_test(result: TestResult) -> Iterator[str]:
    seal = result.seal
    if seal.opened is None:
        return
    if seal.first:
        yield (
            f"This is a revision after {'a change in costs' if seal.recosted else 'late labels'}. "
            f"The first result, of {seal.opened.when}, had "
            f"{_figures(seal.first, 'cost' if seal.recosted else result.metric)}."
        )
    elif seal.replayed:
        yield f"This is the stored result: the test was opened on {seal.opened.when}."
    if seal.opened.reason:
        yield f"The reason given for reusing the test: {seal.opened.reason}"
    if seal.added:
        yield f"Added since the test was opened: {', '.join(seal.added)}."
    if seal.changed:
        yield f"Changed since the test was opened: {', '.join(seal.changed)}."
    if count := seal.selection_count:
        yield f"{count:,} other selection{'s' * (count > 1)} held the same test rows back."


def _figures(figures: Figures, metric: str) -> str:
    value = figures.metrics.get(metric)
    parts = [] if value is None else [f"{metric} {value:,.6g}"]
    parts += [f"{cell.upper()} {getattr(figures, cell):,}" for cell in ("tp", "fp", "tn", "fn")]
    parts.append(f"{figures.unlabelled:,} unlabelled")
    parts += [f"{text} {verdict}" for text, verdict in figures.requirements.items()]
    return ", ".join(parts)


def _summary(event: Event) -> str:
    details = [f"{event.rows:,} rows", event.plan, event.status]
    details.append(event.reason and f"reason: {event.reason}")
    return f"{event.what} ({', '.join(filter(None, details))})"
