"""Threads for NumPy work, which releases the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
T = TypeVar("T")
Merge = Callable[[list[T]], T]

THREADS = min(os.cpu_count() or 1, 8)
_MERGE_EVERY = 16


def in_threads(work: Callable[[A], T], items: Iterable[A]) -> Iterator[T]:
    """Results in order, taking only a few items ahead so that a stream stays a stream."""
    if isinstance(items, list) and len(items) < 2:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[T]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def merged(parts: Iterable[T], merge: Merge[T]) -> T:
    """Merge one or more partial results, holding only a few at a time."""
    held: list[T] = []
    for part in parts:
        held.append(part)
        if len(held) == _MERGE_EVERY:
            held = [merge(held)]
    return merge(held)
