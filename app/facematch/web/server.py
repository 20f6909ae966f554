"""Running the application: under gunicorn, or waitress on Windows."""

import socket
import struct
import sys
from collections.abc import Callable

from flask import Flask

from facematch.errors import UserError
from facematch.garbage import collect_rarely
from facematch.web.cores import keep_to_one_core

# A slow client occupies a thread for as long as it takes. Threads start only when all are occupied.
THREADS = 1000
CONNECTIONS = 8000
STALL_SECONDS = 60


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
    if sys.platform == "win32":
        import waitress

        waitress.serve(make_app(), sockets=[listener], threads=8, connection_limit=500)
    else:
        _serve_with_gunicorn(make_app, listener, workers)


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
    port = listener.getsockname()[1]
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
            if workers == 1:
                keep_to_one_core(port)  # Servers on consecutive ports take different cores.
            app = make_app()
            _compile_pages(app)
            collect_rarely()
            return app

    Server().run()
