import json
import sys
from dataclasses import dataclass

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import settings
from spark_session import spark_frame

from cutline import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, so that it has a ledger of its own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CUTLINE_LEDGER", raising=False)


@pytest.fixture(
    params=["pandas", "polars", "arrow", pytest.param("spark", marks=pytest.mark.spark)]
)
def as_frame(request):
    """Turns a dictionary of columns into a frame, once for each kind that cutline takes."""
    kinds = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}
    return (kinds | {"spark": spark_frame})[request.param]


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))

    @property
    def words(self):
        """Standard output, whatever its wrapping and padding."""
        return " ".join(self.out.split())


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command in this process."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["cutline", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.run()
        return Ran(stop.value.code or 0, *capsys.readouterr())

    return command
