"""What the ledger knows about these rows."""

from cutline.results.evaluation import Result


class Seal(Result, frozen=True, kw_only=True):
    pass
