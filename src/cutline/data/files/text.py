"""Files whose cells are text, parsed once into a typed table."""

import re
from collections.abc import Collection, Sequence
from typing import Protocol

import duckdb

from cutline.data.connection import Database, quote
from cutline.data.engine import ROW
from cutline.data.files.columns import Style, guess, plain_fractions, present, settle
from cutline.data.files.delimited import Delimited
from cutline.data.files.names import VERBATIM, Wanted, locate, united
from cutline.data.files.paths import stacked
from cutline.data.files.reading import TextColumn
from cutline.data.files.store import Store
from cutline.plan.sections import FileOptions

_WRONG_GUESS, _ODD_LINE = "cutline guessed column ", "error('cutline met an odd line')"
# Each wrong guess costs a parse, so after this many every column is surveyed.
_MAX_WRONG_GUESSES = 3


class TextFile(Protocol):
    """`sample` is the first rows. `points` says that the format takes 1.234 for a fraction."""

    name: str
    names: list[str]
    sample: list[list[str]]
    points: bool

    def scan(self, database: Database, places: Sequence[int], failure: str | None) -> str:
        """SQL for the rows as text, in the columns c0, c1 and so on, of which `places` are used.

        It may be quick and evaluate `failure` when in doubt. With no `failure` it must be sure.
        """


class TextFiles:
    """Text files, one after another, with their columns matched by name."""

    def __init__(self, files: Sequence[TextFile], options: FileOptions) -> None:
        self._files = files
        self.names = united(file.names for file in files)
        self._style = Style.of(files[0].sample, options, points=all(f.points for f in files))

    def select(self, database: Database, wanted: Wanted) -> str:
        """Load the wanted columns, and give the query for them."""
        store = Store(database, len(wanted.outputs))
        unsure = self._parse(store, database, wanted)
        typed, connection = [], database.connection
        for place in sorted(unsure):
            name = wanted.typed[place]
            column = TextColumn(
                name, f"t{place}", store.rows, lambda sql: connection.execute(sql).fetchall()
            )
            sql = settle(column, self._style, needed=name in wanted.needed)
            typed.append(f"{_apart(column.sql, sql)} AS t{place}")
        if typed:
            store.replace(f"SELECT * REPLACE ({', '.join(typed)}) FROM {store.rows}")
        columns = [f"t{place} AS {quote(name)}" for place, name in enumerate(wanted.typed)]
        columns += [f"v{n} AS {quote(VERBATIM + name)}" for n, name in enumerate(wanted.verbatim)]
        return f"SELECT {', '.join([*columns, f'{store.position} AS {ROW}'])} FROM {store.rows}"

    def _parse(self, store: Store, database: Database, wanted: Wanted) -> set[int]:
        """Make the table, and say which of its columns are still to be typed."""
        places = [locate(wanted, file.names, file.name) for file in self._files]
        aliases = {name: f"w{place}" for place, name in enumerate(wanted.names)}
        guesses = {}
        for place, name in enumerate(wanted.typed):
            sample = present(self._sample(name, places))
            failure = f"error('{_WRONG_GUESS}{place}')"
            if sql := guess(aliases[name], sample, self._style, failure):
                guesses[place] = sql

        doubles, careful, wrong = self._doubles(wanted, places), False, 0
        rows = self._rows(database, aliases, places, _ODD_LINE, doubles)
        while True:
            typed = guesses | {
                n: f"nullif(w{n}, 'nan')" for n, name in enumerate(wanted.typed) if name in doubles
            }
            columns = [f"{_apart(f'w{n}', typed.get(n))} AS t{n}" for n in range(len(wanted.typed))]
            columns += [f"{aliases[name]} AS v{n}" for n, name in enumerate(wanted.verbatim)]
            try:
                store.replace(f"SELECT {', '.join(columns) or 1} FROM ({rows})")
                return set(range(len(wanted.typed))) - typed.keys()
            except duckdb.ConversionException:
                if not doubles:
                    raise
                rows, doubles = self._rows(database, aliases, places, _ODD_LINE), set()
            except (duckdb.InvalidInputException, duckdb.IOException) as error:
                if found := re.fullmatch(f".*Error: {_WRONG_GUESS}([0-9]+)", str(error)):
                    wrong += 1
                    del guesses[int(found[1])]
                    guesses = guesses if wrong < _MAX_WRONG_GUESSES else {}
                elif careful:
                    raise
                else:
                    careful, doubles = True, set()
                    rows = self._rows(database, aliases, places, None)

    def _doubles(self, wanted: Wanted, places: Sequence[dict[str, int]]) -> set[str]:
        """The columns that can be parsed straight to doubles."""
        if not all(isinstance(file, Delimited) and file.regular for file in self._files):
            return set()
        return {
            name
            for name in set(wanted.typed).difference(wanted.verbatim)
            if all(name in found for found in places)
            and plain_fractions(self._sample(name, places), self._style)
        }

    def _sample(self, name: str, places: Sequence[dict[str, int]]) -> list[str]:
        for file, found in zip(self._files, places, strict=True):
            if name in found and file.sample:
                return [row[found[name]] for row in file.sample]
        return []

    def _rows(
        self,
        database: Database,
        aliases: dict[str, str],
        places: Sequence[dict[str, int]],
        failure: str | None,
        doubles: Collection[str] = (),
    ) -> str:
        selects = []
        for file, found in zip(self._files, places, strict=True):
            cells = ", ".join(
                f"{f'c{found[name]}' if name in found else 'NULL::VARCHAR'} AS {alias}"
                for name, alias in aliases.items()
            )
            used = list(found.values())
            if isinstance(file, Delimited):
                rows = file.scan(database, used, failure, {found[name] for name in doubles})
            else:
                rows = file.scan(database, used, failure)
            selects.append(f"SELECT {cells or 1} FROM {rows}")
        return stacked(selects)


def _apart(cell: str, typed: str | None) -> str:
    """A column's SQL, inside a CASE so that DuckDB does not compare it with every other's.

    Its search for common subexpressions takes seconds on 1,000 columns.
    """
    return f"CASE WHEN {cell} IS NOT NULL THEN {typed} END" if typed else cell
