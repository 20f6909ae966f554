"""Serve under gunicorn, set up to be safe with no proxy in front. Windows cannot import this module."""

import logging
import os
import resource
import socket
import struct
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from gunicorn.workers.gthread import ThreadWorker

# A slow client occupies a thread for as long as it takes. Threads start only when all are occupied.
THREADS = 1000
CONNECTIONS = 8000
_MEMORY_FOLDER = "/dev/shm"


class Worker(ThreadWorker):  # type: ignore[misc]
    """Gunicorn's threaded worker, which here closes connections outside its main loop.

    Gunicorn waits up to 2 s for a client to hang up, in the loop that serves everyone, so without a proxy
    each phone that loses its signal would hold up every save. This overrides an internal method, which is why
    pyproject.toml bounds gunicorn's version.
    """

    def finish_request(self, conn: Any, fs: Future[object]) -> None:
        if fs.cancelled() or fs.exception() or fs.result():
            super().finish_request(conn, fs)
        else:
            self.nr_conns -= 1
            self.tpool.submit(conn.close, graceful=True)


def _is_not_a_stall(record: logging.LogRecord) -> bool:
    """Filter out reports of a client that stalled until its socket timed out."""
    return not (record.exc_info and isinstance(record.exc_info[1], BlockingIOError))


def _drop_path(record: logging.LogRecord) -> bool:
    """Keep the path, which holds a sitting's token, out of gunicorn's report of a failure."""
    if str(record.msg).startswith("Error handling request"):
        record.msg, record.args = "Error handling request", ()
    return True


def _allow_open_files(wanted: int) -> int:
    """Raise the limit of open files, and return it. Gunicorn's worker dies on reaching the usual 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed


def serve(make_app: Callable[[], Flask], listener: socket.socket, workers: int, stall_seconds: int) -> None:
    """Serve until the process is stopped, hanging up on clients that stall for `stall_seconds`."""
    # Gunicorn would wait for ever on a client that vanishes. Each connection inherits these.
    for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", stall_seconds, 0))
    logging.getLogger("gunicorn.error").addFilter(_is_not_a_stall)
    logging.getLogger("gunicorn.error").addFilter(_drop_path)
    # The rest of the files are for the database and for what is being sent.
    connections = _allow_open_files(CONNECTIONS * 5 // 4) * 4 // 5
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": Worker,
        "threads": min(THREADS, connections // 4),
        "worker_connections": connections,
        # Longer than a trial, so that a participant's saves share one connection.
        "keepalive": 30,
        "graceful_timeout": 5,
        # At "warning", gunicorn logs the address of a client that sends a malformed request.
        "loglevel": "error",
        # The application decides which forwarded headers to trust. Gunicorn would believe a SCRIPT_NAME
        # header that a proxy on this machine passes on from a visitor.
        "forwarded_allow_ips": "",
        "control_socket_disable": True,
        # The main loop touches a heartbeat file at every turn, which on a busy disk would hold up everyone.
        "worker_tmp_dir": _MEMORY_FOLDER if os.access(_MEMORY_FOLDER, os.W_OK) else None,
    }

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return make_app()

    Server().run()
