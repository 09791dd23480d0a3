"""A quick run of the simulations that need no other library and no clock."""

from importlib import import_module
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("study", "effort"),
    [("certificates", 0.024), ("coverage", 0.016), ("outlook", 0.05), ("bagging", 0.1)],
)
def test_the_targets_are_met_within_the_error_of_a_short_run(study, effort, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    report = import_module(f"simulations.{study}").run(effort)
    assert report.rows
    assert not report.missed, str(report)
