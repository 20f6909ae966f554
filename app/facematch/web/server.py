"""Running the application: under gunicorn, or waitress on Windows."""

import logging
import socket
import struct
import sys
from collections.abc import Callable

from flask import Flask

from facematch.errors import UserError
from facematch.web.console.guard import LARGEST_UPLOAD

# A slow client occupies a thread for as long as it takes. Threads start only when all are occupied.
THREADS = 1000
CONNECTIONS = 8000
STALL_SECONDS = 60
HAS_GUNICORN = sys.platform != "win32"


def listen(host: str, port: int) -> socket.socket:
    """Bound here, so that a busy port is one clear line and port 0 can be reported."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Try another --port."
        ) from None


def serve(make_app: Callable[[], Flask], listener: socket.socket, workers: int) -> None:
    """Serve until the process is stopped. Each worker calls `make_app` once."""

    def load() -> Flask:
        app = make_app()
        _compile_pages(app)
        return app

    if HAS_GUNICORN:
        _serve_with_gunicorn(load, listener, workers)
    else:
        _serve_with_waitress(load(), listener)


def _drop_path(record: logging.LogRecord) -> bool:
    """Keep the path, which holds a sitting's token, out of waitress's report of a failure."""
    if record.getMessage().startswith("Exception while serving"):
        record.msg = "Exception while serving"
    return True


def _serve_with_waitress(app: Flask, listener: socket.socket) -> None:
    import waitress

    logging.getLogger("waitress").setLevel(logging.ERROR)  # It warns of every queue.
    logging.getLogger("waitress").addFilter(_drop_path)
    waitress.serve(
        app,
        sockets=[listener],
        threads=64,  # A download occupies one for as long as it is being made.
        connection_limit=500,  # Windows can watch 512 sockets.
        channel_timeout=STALL_SECONDS,
        max_request_body_size=LARGEST_UPLOAD + 1,  # the least that it refuses
        # The application decides which forwarded headers to trust, as it does under gunicorn.
        clear_untrusted_proxy_headers=False,
    )


def _allow_open_files(wanted: int) -> int:
    """The usual limit is 1,024, and gunicorn's worker dies on reaching it. Returns the new one."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, allowed), hard))
    return allowed


def _compile_pages(app: Flask) -> None:
    """Or each page's first visitors would wait for it, and in a launch all of them would compile it."""
    for name in app.jinja_env.list_templates():
        if name.startswith(("participant/", "console/")):
            app.jinja_env.get_template(name)


def _serve_with_gunicorn(make_app: Callable[[], Flask], listener: socket.socket, workers: int) -> None:
    from gunicorn.app.base import BaseApplication

    # Gunicorn would wait for ever on a client that vanishes. Each connection inherits these.
    for direction in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
        listener.setsockopt(socket.SOL_SOCKET, direction, struct.pack("ll", STALL_SECONDS, 0))
    # The rest of the files are for the database and for what is being sent.
    connections = _allow_open_files(CONNECTIONS * 5 // 4) * 4 // 5
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": workers,
        "worker_class": "facematch.web.worker.Worker",
        "threads": min(THREADS, connections // 4),
        "worker_connections": connections,
        # Longer than a trial, so that a participant's saves share one connection.
        "keepalive": 30,
        "graceful_timeout": 5,
        # At "warning", gunicorn logs the address of a client that sends a malformed request.
        "loglevel": "error",
        "control_socket_disable": True,
    }

    class Server(BaseApplication):  # type: ignore[misc]
        def load_config(self) -> None:
            for name, value in options.items():
                self.cfg.set(name, value)

        def load(self) -> Flask:
            return make_app()

    Server().run()
