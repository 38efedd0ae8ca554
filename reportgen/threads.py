"""Working on a large table's blocks side by side. numpy and polars let other threads run while they do."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")

_LEAST_ITEMS = 3  # a small table or a sample is a block or two, and threads would only slow it
_MOST_THREADS = 4  # each holds a block, and more would only wait for the interpreter


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_threads(
    work: Callable[[Item], Answer], items: Iterable[Item], most_threads: int = _MOST_THREADS
) -> Iterator[Answer]:
    """In the items' order, so that sums come to the same digits on any number of cores."""
    items = iter(items)
    first = deque(islice(items, _LEAST_ITEMS))
    if len(first) < _LEAST_ITEMS:
        yield from map(work, first)
        return
    count = min(usable_cores(), most_threads)
    running: deque[Future[Answer]] = deque()
    with ThreadPoolExecutor(count) as threads:
        for item in chain((first.popleft() for _ in range(_LEAST_ITEMS)), items):
            # The context carries numpy's error state.
            running.append(threads.submit(copy_context().run, work, item))
            if len(running) > count:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
