"""Which cores do what, on Linux: requests keep one to themselves, and heavy work gets the others."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_spare: set[int] = set()


def keep_to_one_core(number: int) -> None:
    """Threads take turns at Python's lock, and passing it between cores doubles the cost of a request."""
    if sys.platform == "linux":
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores.pop(number % len(cores))])
        _spare.update(cores)


@contextmanager
def on_spare_cores() -> Iterator[None]:
    """Moves the calling thread. The threads and processes that it starts meanwhile stay there."""
    if sys.platform != "linux" or not _spare:
        yield
        return
    own = os.sched_getaffinity(0)
    os.sched_setaffinity(0, _spare)
    try:
        yield
    finally:
        os.sched_setaffinity(0, own)
