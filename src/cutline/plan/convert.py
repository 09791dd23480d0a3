"""From plain values to checked sections, with errors that name the key, value and remedy."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache
from os import PathLike, fspath
from typing import Any, get_args, get_type_hints

import msgspec

from cutline.errors import InputError, nearest
from cutline.plan.sections import Grid, Rule, Section, Sections

_KEYWORDS = {
    "data.missing_score",
    "split.by",
    "search.thresholds",
    "search.ties",
    "search.method",
    "capacity.per",
    "capacity.mode",
}
_LISTS = {"data.unavailable", "report.slices", "report.notes"}


def to_sections(values: Mapping[str, Any]) -> Sections:
    """Check a plan's keys and types."""
    plain = _plain(values, "")
    _check_table(plain, Sections, "")
    return msgspec.convert(plain, Sections)


def json_schema() -> dict[str, Any]:
    """The plan's JSON Schema, for editors."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(
        Sections
    )


def _plain(value: Any, key: str) -> Any:
    """The value in JSON's types."""
    if isinstance(value, Mapping):
        return {
            str(name): _plain(each, f"{key}.{name}".lstrip("."))
            for name, each in value.items()
            if each is not None
        }
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(each, f"{key}[]") for each in value]
    if isinstance(value, str):
        if key in _KEYWORDS or re.fullmatch(r"rules\..+\.direction", key):
            return value.strip().lower()
        return [value] if key in _LISTS else value
    if isinstance(value, PathLike):
        return fspath(value)
    return value.isoformat() if isinstance(value, date) else value


@cache
def _keys(section: type[Section]) -> dict[str, Any]:
    """Each key's annotated type."""
    hints = get_type_hints(section, include_extras=True)
    names = zip(section.__struct_encode_fields__, section.__struct_fields__, strict=True)
    return {key: hints[name] for key, name in names}


def _expected(hint: Any) -> str:
    return str(hint.__metadata__[0].description)


def _section_in(hint: Any) -> type[Section] | None:
    kind = get_args(hint)[0]
    options = (kind,) if isinstance(kind, type) else get_args(kind)
    return next((o for o in options if isinstance(o, type) and issubclass(o, Section)), None)


def _check_table(table: dict[str, Any], section: type[Section], prefix: str) -> None:
    keys = _keys(section)
    for key in table:
        if key not in keys:
            raise InputError(_unknown(key, prefix, list(keys)))
    for key, value in table.items():
        if key == "rules" and isinstance(value, dict):
            for name, rule in value.items():
                _check_value(rule, str | Rule, Rule, f"rules.{name}", "an SQL expression in quotes")
        else:
            _check_value(
                value, keys[key], _section_in(keys[key]), prefix + key, _expected(keys[key])
            )
    required = section.__struct_encode_fields__
    for key, field in zip(required, msgspec.structs.fields(section), strict=True):
        if field.required and key not in table:
            raise InputError(f"The plan has no {prefix}{key}. Add it: {_expected(keys[key])}.")


def _check_value(
    value: Any, hint: Any, section: type[Section] | None, key: str, expected: str
) -> None:
    if section and isinstance(value, dict):
        _check_table(value, section, f"{key}.")
        return
    try:
        msgspec.convert(value, hint)
    except msgspec.ValidationError:
        raise InputError(f"{key} is {repr(value)[:200]}, but must be {expected}.") from None


def _all_keys() -> Iterator[tuple[str, str]]:
    for name, hint in _keys(Sections).items():
        section = _section_in(hint)
        if section and section not in (Rule, Grid):
            yield from ((key, f"{name}.{key}") for key in _keys(section))


def _unknown(key: str, prefix: str, valid: list[str]) -> str:
    homes = [path for name, path in _all_keys() if name == key.lower()]
    hint = nearest(key, valid)
    if homes and prefix + key.lower() not in homes:
        hint = f" It belongs under [{homes[0].partition('.')[0]}], as {homes[0]}."
    hint = hint or nearest(prefix + key, [path for _, path in _all_keys()])
    return f"The plan has an unknown key {prefix + key!r}.{hint} Valid here: {', '.join(valid)}."
