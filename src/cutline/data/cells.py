"""Text columns of any engine, read as numbers or as times."""

from cutline.data.connection import literal, quote
from cutline.data.engine import SOURCE, Engine
from cutline.data.files.missing import MISSING, is_missing
from cutline.data.files.numbers import survey_numbers
from cutline.data.files.reading import Reading, TextColumn
from cutline.data.files.times import survey_times
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

__all__ = ["MISSING", "as_number", "as_time"]


def as_number(engine: Engine, column: str, options: FileOptions) -> str:
    """Row-wise SQL for a text column as a DOUBLE. It fails only on reaching a bad cell."""
    text = TextColumn(column, quote(column), SOURCE, engine.partial)
    reading = survey_numbers(text, options.decimal)
    remedy = "a number. Correct the cell, or leave it empty."
    return f"{_strictly(text, reading, remedy)}::DOUBLE"


def as_time(engine: Engine, column: str, options: FileOptions) -> tuple[str, str]:
    """Row-wise SQL for a text column as times, and its type. It fails only on a bad cell."""
    text = TextColumn(column, quote(column), SOURCE, engine.partial)
    reading = survey_times(text, options.date_format)
    remedy = "a time spelled like the others. Correct the cell, or set data.date_format."
    return _strictly(text, reading, remedy), reading.type


def _strictly(text: TextColumn, reading: Reading, remedy: str) -> str:
    if reading.doubt:
        raise InputError(reading.doubt)
    shown = rf"regexp_replace(left({text.sql}, 80), '\pC', ' ', 'g')"
    before, after = f"Column {text.name!r} holds '", f"', which is not {remedy}"
    failure = f"error({literal(before)} || {shown} || {literal(after)})"
    return f"coalesce({reading.sql}, CASE WHEN NOT {is_missing(text.cell)} THEN {failure} END)"
