"""JSON Lines, and JSON arrays of objects."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

import duckdb

from cutline.data.connection import Database, literal, reason
from cutline.data.files.content import Content
from cutline.data.files.layout import SAMPLE_ROWS
from cutline.data.files.names import clean_names
from cutline.data.files.paths import file_sql
from cutline.errors import InputError
from cutline.plan.sections import FileOptions

_SHAPE = "Give one object a line, or one array of objects."


class Records:
    """One file of JSON objects. Its columns are the keys of any of them."""

    points = True

    def __init__(self, content: Content, options: FileOptions, database: Database) -> None:
        self.name = content.name
        self._content = content
        self._encoding = content.encoding(options.encoding)
        self._commas = options.decimal == ","
        with content.text(self._encoding) as file:
            self._array = file.read(1000).lstrip().startswith("[")
        source = self._source(database)
        try:
            self._keys = self._find_keys(database, source)
            self.names = clean_names(self._keys, self.name)
            head = database.connection.sql(f"FROM {self._cells(source)} LIMIT {SAMPLE_ROWS}")
            self.sample = [[cell or "" for cell in row] for row in head.fetchall()]
        except duckdb.Error as error:
            problem = re.sub(
                r' in file ".*",| Try auto-detecting.*|: /.*', "", reason(error)
            ).strip(" .")
            raise InputError(f"{self.name} is cut short or not JSON: {problem}. {_SHAPE}") from None

    def scan(self, database: Database, places: Sequence[int], failure: str | None) -> str:
        return self._cells(self._source(database))

    def _find_keys(self, database: Database, source: str) -> list[str]:
        shapes = database.connection.execute(f"""
            SELECT json_keys(json), starts_with(json, '{{'), min(n), count(*)
            FROM (SELECT json, row_number() OVER () AS n FROM read_json_objects({source}))
            GROUP BY ALL ORDER BY 3
        """).fetchall()
        for keys, is_object, number, _ in shapes:
            if not is_object:
                raise InputError(f"Record {number:,} of {self.name} is not an object. {_SHAPE}")
            if len(set(keys)) < len(keys):
                clean_names(keys, f"Record {number:,} of {self.name}")
        found = list(dict.fromkeys(key for keys, *_ in shapes for key in keys))
        if not found:
            raise InputError(f"{self.name} has no rows. Export it again.")
        if not self._array and sum(count for *_, count in shapes) == 1:
            nested = "json_extract(json, '$.*')::VARCHAR[]"
            query = f"SELECT {nested} FROM read_json_objects({source})"
            values = database.connection.execute(query).fetchall()[0][0]
            if any(value and value.startswith(("[", "{")) for value in values):
                raise InputError(f"{self.name} is a single object that holds others. {_SHAPE}")
        return found

    def _source(self, database: Database) -> str:
        """The arguments with which DuckDB, which takes only bare UTF-8, reads the file."""
        path, compression = self._content.path, self._content.compression
        if self._encoding != "utf-8":
            path, compression = Path(mkdtemp(dir=database.scratch)) / "rows.json", "none"
            with self._content.text(self._encoding) as file, path.open("w", encoding="utf-8") as to:
                shutil.copyfileobj(file, to)
        return (
            f"{file_sql(path)}, format = '{'array' if self._array else 'unstructured'}', "
            f"compression = '{compression}', hive_partitioning = false"
        )

    def _cells(self, source: str) -> str:
        kind = "JSON" if self._commas else "VARCHAR"
        columns = ", ".join(f"{literal(key)}: '{kind}'" for key in self._keys)
        cells = [f"c{place}" for place in range(len(self._keys))]
        rows = f"read_json({source}, records = true, columns = {{{columns}}}) t({', '.join(cells)})"
        if self._commas:  # the setting is for numbers in strings, so true numbers are respelled
            cells = [
                f"if(json_type({c}) = 'DOUBLE', replace({c}, '.', ','), {c} ->> '$') AS {c}"
                for c in cells
            ]
        return f"(SELECT {', '.join(cells)} FROM {rows})"
