"""Every error that cutline raises on purpose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class CutlineError(Exception):
    """Base class. The message says what was wrong, the value received and what to do."""

    exit_code = 2


class InputError(CutlineError, ValueError):
    """The plan, the data or an argument cannot be used as it is."""


class LedgerError(CutlineError):
    """The ledger cannot be read or written."""


class NoFeasibleRuleError(CutlineError):
    """No rule meets the requirements. `reasons` says why, for each rule."""

    exit_code = 3

    def __init__(self, message: str, reasons: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.reasons = reasons or {}


class NotFreshError(CutlineError):
    """These rows were used before, or belong to a test that is still sealed."""

    exit_code = 4


@contextmanager
def within(place: str | None) -> Iterator[None]:
    """Say where the bad input was, if there is more than one place where it could be."""
    try:
        yield
    except InputError as error:
        if place is None:
            raise
        raise InputError(f"In {place}: {error}") from None


def listing(values: Iterable[object], most: int = 12) -> str:
    """Values quoted for a message, cut short if there are many."""
    shown = [repr(value)[:80] for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice, or nothing if none is close."""
    by_fold = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold(), by_fold, n=1)
    return f" Did you mean {by_fold[close[0]]!r}?" if close else ""
