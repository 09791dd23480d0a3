"""Selections and tests that go through the ledger."""

from cutline.study.sealed.guard import guard
from cutline.study.sealed.log import log
from cutline.study.sealed.sealed import Sealed

__all__ = ["Sealed", "guard", "log"]
