"""The chosen rule in detail."""

from cutline.data.dataset import Dataset
from cutline.results.analysis import Analysis
from cutline.results.final import TestResult
from cutline.results.selection import Selection
from cutline.study.contest import Contest
from cutline.study.fitting import Fitted


def analyse_selection(
    dataset: Dataset, fitted: Fitted, contest: Contest, selection: Selection
) -> Analysis:
    return Analysis()


def analyse_test(contest: Contest, result: TestResult) -> Analysis:
    return Analysis()
