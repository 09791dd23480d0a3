"""Which label values are positive, negative or unknown. The positive class is never guessed."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any

from cutline.data.batch import NEGATIVE, POSITIVE, UNLABELLED
from cutline.data.cells import MISSING
from cutline.errors import InputError, listing

MAX_VALUES = 1000
_SAME = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_FLAGS = (("1", "0"), ("y", "n"), ("t", "f"))


def normal(value: object) -> str:
    """One spelling for a label value: " Yes", True, 1 and 1.0 are all "1"."""
    text = "" if value is None else str(value).strip().casefold()
    try:
        number = Decimal(text)
    except InvalidOperation:
        return _SAME.get(text, text)
    plain = number.is_finite() and abs(number.adjusted()) < 30
    return f"{number.normalize() + 0:f}" if plain else text


@dataclass(frozen=True)
class Labels:
    """The classes' values, in `normal` form.

    Attributes
    ----------
    closed
        Whether the user listed the negatives, which makes any other value unlabelled.
    shown
        The positive value as the user or the data spells it.
    """

    positive: frozenset[str]
    negative: frozenset[str]
    closed: bool
    shown: str

    def classify(self, value: object, subject: str) -> int:
        word = normal(value)
        if word in self.positive:
            return POSITIVE
        if word in self.negative:
            return NEGATIVE
        if self.closed or word in MISSING:
            return UNLABELLED
        known = listing(sorted(self.positive | self.negative))
        raise InputError(
            f"{subject} has the value {value!r} besides {known}. Correct it, or list the negative "
            "values in `negative`; other values then count as unlabelled."
        )


def resolve(
    values: Iterable[object], *, positive: Any, negative: Any, subject: str, prefix: str = ""
) -> Labels:
    """Settle the classes from the distinct values seen. `prefix` goes before keys in messages."""
    named = {key: _as_list(given) for key, given in (("yes", positive), ("no", negative))}
    yes, no = (frozenset(map(normal, named[key])) for key in ("yes", "no"))
    spelled = {normal(value): value for value in sorted(values, key=str, reverse=True)}
    seen = {word for word in spelled if word not in MISSING or word in yes | no}
    found = listing(str(spelled[word]) for word in sorted(seen)) or "no values"
    if len(spelled) > MAX_VALUES:
        raise InputError(
            f"{subject} has over {MAX_VALUES:,} values. A label needs two: for a measurement, "
            "give a condition such as 'delay > 60'."
        )
    if yes & no:
        raise InputError(f"{prefix}positive and {prefix}negative both hold {listing(yes & no)}.")
    if not yes:
        flag = next((pair for pair in _FLAGS if seen <= set(pair)), None)
        if flag is None:
            raise InputError(
                f"{subject} has {found}, and the positive class is never guessed. Name the value "
                f"to alert on in {prefix}positive, or make the label a condition."
            )
        yes, no = frozenset(flag[:1]), no or frozenset(flag[1:])
    elif not seen & yes:
        raise InputError(
            f"{prefix}positive is {positive!r}, but {subject} has {found}. Name one of those."
        )
    if not no and len(no := frozenset(seen - yes)) > 1:
        raise InputError(
            f"{subject} has {found}. List the negative ones in {prefix}negative; the rest then "
            "count as unlabelled."
        )
    shown = named["yes"] or [spelled.get(word, word) for word in yes]
    return Labels(yes, no, negative is not None, " or ".join(str(v).strip() for v in shown))


def _as_list(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
