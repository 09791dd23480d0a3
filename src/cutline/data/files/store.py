"""Where parsed rows are kept between scans."""

from cutline.data.connection import Database
from cutline.data.files.paths import file_sql

# DuckDB cannot spill the block that it holds open for each column of a table, on each thread.
_MOST_TABLE_COLUMNS = 100
_CELLS_IN_A_GROUP = 2_000_000


class Store:
    """A table, or a scratch Parquet file if there are many columns.

    `rows` is its SQL, and `position` that of a row's place in it.
    """

    def __init__(self, database: Database, columns: int) -> None:
        self._database = database
        self._columns = columns
        self._wide = columns > _MOST_TABLE_COLUMNS
        self._version = 0
        self.rows = "cutline_parsed"
        self.position = "file_row_number" if self._wide else "rowid"

    def replace(self, query: str) -> None:
        """Hold the result of `query`, which may read the present rows."""
        execute = self._database.connection.execute
        if not self._wide:
            execute(f"CREATE OR REPLACE TABLE {self.rows} AS {query}")
            return
        self._version += 1
        file = file_sql(self._database.scratch / f"rows{self._version}.parquet")
        group = max(_CELLS_IN_A_GROUP // self._columns, 2048)
        execute(f"COPY ({query}) TO {file} (FORMAT parquet, ROW_GROUP_SIZE {group})")
        self.rows = f"read_parquet({file}, hive_partitioning = false)"
