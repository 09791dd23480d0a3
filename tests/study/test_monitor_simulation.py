"""A quick run of the simulation of false alarms and caught changes."""

from importlib import import_module
from pathlib import Path


def test_the_targets_are_met_within_the_error_of_a_short_run(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    report = import_module("simulations.monitor").run(0.02)
    assert len(report.rows) == 15
    assert not report.missed, str(report)
