"""The chosen rule in detail."""

from cutline.results.evaluation import Result


class Analysis(Result, frozen=True, kw_only=True):
    pass
