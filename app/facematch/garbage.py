"""Tuning Python's garbage collector for a process of ours."""

import gc


def collect_rarely() -> None:
    """By default it looks through every batch of rows several times, and through the libraries too."""
    gc.freeze()
    gc.set_threshold(20_000)
