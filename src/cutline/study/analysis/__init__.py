"""The chosen rule in detail. Only validation is looked at away from the chosen threshold."""

import numpy as np

from cutline.data.dataset import Dataset
from cutline.results.analysis import Analysis
from cutline.results.final import TestResult
from cutline.results.selection import Selection
from cutline.study.analysis.bands import bands
from cutline.study.analysis.calibration import calibration, probability_edges
from cutline.study.analysis.explorer import explore, explored_thresholds
from cutline.study.analysis.profile import profile_of
from cutline.study.analysis.rates import other_rates
from cutline.study.analysis.shift import shift
from cutline.study.analysis.slices import slices
from cutline.study.analysis.stability import stability
from cutline.study.contest import Contest
from cutline.study.fitting import Fitted


def analyse_selection(
    dataset: Dataset, fitted: Fitted, contest: Contest, selection: Selection
) -> Analysis:
    """One pass over validation and one over training, and two over validation for each slice."""
    thresholds, risks = explored_thresholds(contest), probability_edges(contest)
    profile = profile_of(contest, np.append(thresholds, risks), moments=bool(len(risks)))
    explorer, near_best = explore(fitted, contest, profile, thresholds, selection.validation)
    return Analysis(
        explorer=explorer,
        near_best=near_best,
        bands=bands(profile, contest.cut.threshold),
        slices=slices(contest, refuse_continuous=True),
        stability=stability(contest),
        shift=shift(dataset, fitted.index.rows, contest, profile, selection),
        calibration=calibration(profile),
        other_rates=other_rates(contest),
    )


def analyse_test(contest: Contest, result: TestResult) -> Analysis:
    """Figures at the chosen threshold alone, so that none can be used to retune it."""
    return Analysis(
        slices=slices(contest, refuse_continuous=False),
        stability=stability(contest),
        other_rates=other_rates(contest),
    )
