"""Opening rows that came after a study, with the study's settings where they still apply."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from cutline.data.table import Table, open_table
from cutline.errors import InputError, listing, nearest
from cutline.plan.sections import FileOptions

_KEYS = FileOptions.__struct_fields__
# Where the study's own file kept its table. Another file may show that for itself.
_LAYOUT: dict[str, Any] = {"sheet": None, "delimiter": None, "columns": None}


def open_later(
    source: object,
    stored: FileOptions,
    needed: Iterable[str],
    *,
    settings: Mapping[str, Any] | None = None,
    timezone: str = "UTC",
    writable: Sequence[Path] = (),
) -> tuple[Table, FileOptions]:
    """The table, and the options with which it was read.

    The `stored` sheet, delimiter and column names are used only if the `needed` columns cannot be
    found without them. `settings` come before all that is stored, and None takes one away.
    """
    kept = {key: getattr(stored, key) for key in _KEYS}
    given = _checked(settings or {})
    whole, bare = FileOptions(**kept | given), FileOptions(**kept | _LAYOUT | given)
    if bare != whole:
        with suppress(InputError):
            table = open_table(source, bare, timezone=timezone, writable=writable)
            if {name.casefold() for name in needed} <= {name.casefold() for name in table.names}:
                return table, bare
    return open_table(source, whole, timezone=timezone, writable=writable), whole


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    for key in settings:
        if key not in _KEYS:
            raise InputError(
                f"There is no setting {key!r}.{nearest(key, _KEYS)} Use one of {listing(_KEYS)}."
            )
    try:
        options = msgspec.convert(dict(settings), FileOptions)
    except msgspec.ValidationError as error:
        raise InputError(f"The settings {dict(settings)} cannot be used: {error}.") from None
    return {key: getattr(options, key) for key in settings}
