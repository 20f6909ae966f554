"""Limit the memory and time of a process that reads a user's file, whose cost no check can foresee."""

import os
import threading
import time

import psutil

MAX_BYTES = 700_000_000  # With the server's own, this fits in the memory that the manual asks for.
MAX_SECONDS = 15 * 60
LIMITS = f"{MAX_BYTES // 10**6} MB of memory or {MAX_SECONDS // 60} minutes"
_CHECK_EVERY_SECONDS = 0.005


def start_watchdog() -> None:
    """End this process as soon as it passes a limit.

    It watches, because only Linux enforces a limit on memory that is set with `setrlimit`.
    """
    process, deadline = psutil.Process(), time.monotonic() + MAX_SECONDS

    def watch() -> None:
        while process.memory_info().rss < MAX_BYTES and time.monotonic() < deadline:
            time.sleep(_CHECK_EVERY_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
