"""Each refusal says what happened, when, and the honest ways forward."""

from cutline.errors import InputError, NotFreshError
from cutline.results.seal import Event
from cutline.study.sealed.past import percent

_REUSE = '--reuse "reason" (reuse="reason" in Python)'


def check_reason(reuse: str | None) -> None:
    if reuse is not None and not (isinstance(reuse, str) and reuse.strip()):
        raise InputError(f"A reason for reuse is needed, but it is {reuse!r}. Give {_REUSE}.")


def not_selected(*, data_changed: bool) -> InputError:
    changed = " The data has changed since this plan was last selected." * data_changed
    return InputError(
        f"There is no selection for this plan and data.{changed} Run `cutline select` first."
    )


def changed_since_test() -> InputError:
    return InputError(
        "The data has changed since this plan was tested. If only late labels have arrived, run "
        "`cutline test` without selecting, which keeps the tested rule. Otherwise run "
        "`cutline select`."
    )


def already_opened(event: Event, share: float, difference: str) -> NotFreshError:
    return _refusal(
        f"{_portion(share)} test rows were already opened {_occasion(event)}. {difference}",
        "Test on rows that have not been used, such as later ones. These can join the training.",
        f"Go on with {_REUSE}. The result is then marked as development, for good.",
        *(["Restore that plan and data to see its result again."] * (event.status == "final")),
    )


def already_seen(event: Event, share: float, count: int) -> NotFreshError:
    among = f", one of {count:,} that saw some" * (count > 1)
    return _refusal(
        f"{_portion(share)} test rows were training or validation rows in the selection "
        f"{_occasion(event)}{among}. A new seed or split does not make them unseen.",
        "Go back to the earlier split, or test on rows that have not been used.",
        "Go on with --resplit (resplit=True in Python). The test is then marked as resplit, with "
        "that share.",
    )


def still_sealed(event: Event, share: float, purpose: str) -> NotFreshError:
    return _refusal(
        _sealed_rows(event, share, purpose),
        "Run `cutline test` first, or leave those rows out.",
        f"Go on with {_REUSE}. That counts as opening the test, which can then give only "
        "development results.",
    )


def would_peek(event: Event, share: float) -> NotFreshError:
    return _refusal(
        _sealed_rows(event, share, "`check` with this split"),
        "Go back to the earlier split.",
        "Run `cutline select --resplit` with this one first, which records that they were seen.",
    )


def _sealed_rows(event: Event, share: float, purpose: str) -> str:
    portion = "the rows" if share >= 0.995 else f"about {percent(share)} of the rows"
    return f"{purpose} would read {portion} of a test that was sealed {_occasion(event)}."


def _portion(share: float) -> str:
    return "These" if share >= 0.995 else f"About {percent(share)} of these"


def _occasion(event: Event) -> str:
    plan = f" by {event.plan}" if event.plan else ""
    return f"on {event.when}{plan} ({event.what})"


def _refusal(what: str, *ways: str) -> NotFreshError:
    return NotFreshError("\n".join([what, *(f"  - {way}" for way in ways)]))
