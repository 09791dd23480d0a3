"""The user's columns as they were, and the two new ones, to CSV or Parquet."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

from cutline.data.connection import literal, quote
from cutline.data.engine import SOURCE, LocalEngine
from cutline.data.files.content import Content
from cutline.data.files.delimited import Delimited
from cutline.data.files.numbers import marks_shown
from cutline.data.files.paths import file_sql
from cutline.data.table import VERBATIM, Table
from cutline.deploy.apply.bound import ALERT, SCORE
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

_PLAIN = r"-?(0|[1-9][0-9]*)([.][0-9]+)?"
_DOUBLE_DIGITS = 15
_CELLS_IN_A_GROUP = 2_000_000


@dataclass(frozen=True)
class Style:
    """How a file is spelled. `marked` text begins with a byte-order mark, as spreadsheets need."""

    header: list[str]
    delimiter: str = ","
    decimal: str = "."
    marked: bool = False


class _Styled(Delimited):
    def style(self, decimal: str | None) -> Style:
        header = self._layout.header
        if self._layout.start:
            with self._content.text(self._encoding) as file:
                lines = self._lines(self._text_lines(file.readline))
                header = next(c for n, c in lines if n == self._layout.start)[: len(header)]
        shown = marks_shown({cell.strip() for row in self.sample for cell in row})
        mark = decimal or ("," if shown == {","} else ".")
        return Style(header, self._delimiter, mark, self._encoding != "utf-8")


def format_of(output: Path) -> str:
    """The output's suffix, without `.gz`."""
    name = output.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if suffix not in (".csv", ".tsv", ".txt", ".parquet") or name.endswith(".parquet.gz"):
        raise InputError(
            f"Cannot tell what to write to {output.name!r}. End its name in .csv, .tsv, .txt "
            "(each may be followed by .gz) or .parquet."
        )
    return suffix


def copy_sql(
    table: Table, engine: LocalEngine, options: FileOptions, marks: str, output: Path, draft: Path
) -> str:
    """SQL that writes to `draft` the table's verbatim columns beside the rows of `marks`."""
    first = Content(table.paths[0])
    style = Style([])
    if first.kind == "delimited":
        style = _Styled(first, options).style(options.decimal)
    elif first.kind == "parquet":
        stored = f"FROM read_parquet({file_sql(first.path)}, hive_partitioning = false)"
        style = Style(engine.database.connection.sql(stored).columns)
    header = [*style.header, *table.names[len(style.header) :], SCORE, ALERT]
    cells = [quote(VERBATIM + name) for name in table.names]
    score, suffix = f"nullif(marks.{SCORE}, 'nan'::DOUBLE)", format_of(output)
    if suffix == ".parquet":
        cells = cells if first.kind == "parquet" else _numbers_typed(engine, cells)
        names = [
            raw or name for raw, name in zip(header, [*table.names, SCORE, ALERT], strict=True)
        ]
        group = min(max(_CELLS_IN_A_GROUP // len(names), 2048), 122_880)
        settings = f"FORMAT parquet, ROW_GROUP_SIZE {group}"
    else:
        names = [*table.names, SCORE, ALERT]
        score = f"replace({score}::VARCHAR, '.', {literal(style.decimal)})"
        settings = _csv_settings(header, style, suffix, output.suffix.lower() == ".gz")
    columns = zip([*cells, score, f"marks.{ALERT}::BOOLEAN"], names, strict=True)
    selected = ", ".join(f"{sql} AS {quote(name)}" for sql, name in columns)
    rows = f"SELECT {selected} FROM {SOURCE} POSITIONAL JOIN {marks} AS marks"
    return f"COPY ({rows}) TO {literal(str(draft))} ({settings}, USE_TMP_FILE false)"


def _csv_settings(header: list[str], style: Style, suffix: str, gzipped: bool) -> str:
    delimiter = style.delimiter
    if suffix == ".tsv" or (suffix, delimiter) == (".csv", "\t"):
        delimiter = "\t" if suffix == ".tsv" else ","
    # DuckDB's own header cannot hold an empty name.
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter, lineterminator="\n").writerow(header)
    prefix = "\ufeff" * style.marked + line.getvalue()
    return (
        f"FORMAT csv, HEADER false, PREFIX {literal(prefix)}, SUFFIX '\n', "
        f"DELIMITER {literal(delimiter)}, COMPRESSION '{'gzip' if gzipped else 'none'}'"
    )


def _numbers_typed(engine: LocalEngine, cells: list[str]) -> list[str]:
    """Text columns as numbers, where every cell is a plain one that the type holds exactly."""
    # One column of all the cells: an aggregate for each of 1,000 columns takes seconds to plan.
    found = engine.partial(f"""
        SELECT bool_and(coalesce(TRY_CAST(cell AS BIGINT)::VARCHAR, '') = cell),
            bool_and(CASE WHEN length(cell) <= {_DOUBLE_DIGITS}
                AND regexp_full_match(cell, '{_PLAIN}') THEN true
                ELSE coalesce(TRY_CAST(cell AS DOUBLE)::VARCHAR, '') = cell END)
        FROM (SELECT unnest([{", ".join(cells)}]) AS cell, unnest(range({len(cells)})) AS place
            FROM {SOURCE})
        GROUP BY place ORDER BY place
    """)
    return [
        f"{cell}::{'BIGINT' if whole else 'DOUBLE' if number else 'VARCHAR'}"
        for cell, (whole, number) in zip(cells, found, strict=True)
    ]
