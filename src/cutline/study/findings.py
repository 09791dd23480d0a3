"""Faults that make a study flatter its rule. The test's labels and scores are never read."""

from collections.abc import Iterator
from itertools import combinations

from cutline.data.dataset import Dataset
from cutline.results.findings import Finding
from cutline.results.selection import Selection


def selection_findings(dataset: Dataset, selection: Selection) -> list[Finding]:
    return []
