"""Gunicorn's threaded worker, mended so that no one client can hold up the rest."""

import logging
import time
from concurrent.futures import Future
from typing import Any

from gunicorn.workers.gthread import ThreadWorker


def _is_news(record: logging.LogRecord) -> bool:
    """A client that stalled until its socket timed out is no fault of the server's."""
    return not (record.exc_info and isinstance(record.exc_info[1], BlockingIOError))


class Worker(ThreadWorker):  # type: ignore[misc]
    _notified = 0.0

    def init_process(self) -> None:
        self.log.error_log.addFilter(_is_news)
        super().init_process()

    def notify(self) -> None:
        """Gunicorn would touch its heartbeat file twice a request."""
        if (now := time.monotonic()) > self._notified + 1:
            self._notified = now
            super().notify()

    def finish_request(self, conn: Any, fs: Future[object]) -> None:
        """Gunicorn waits up to 2 s for a client to hang up, in the loop that serves everyone."""
        if fs.cancelled() or fs.exception() or fs.result():
            super().finish_request(conn, fs)
        else:
            self.nr_conns -= 1
            self.tpool.submit(conn.close, graceful=True)
