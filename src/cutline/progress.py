"""Lets a caller watch long work. The library itself prints nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[int], None] | None] = ContextVar("listener", default=None)


@contextmanager
def watched(listener: Callable[[int], None]) -> Iterator[None]:
    """Call `listener` with the size of each batch of rows that is read inside this block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def advance(rows: int) -> None:
    if listener := _listener.get():
        listener(rows)
