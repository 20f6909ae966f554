"""Run Caddy and the application together in the foreground, until either stops."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from facematch.errors import UserError
from facematch.hosting import caddy
from facematch.hosting.network import port_problem, require_points_here
from facematch.store.folders import is_demo_folder

_LOCAL_PORT = 8443
_STOP_S = 15


def serve_https(
    folder: Path, domain: str, port: int | None, workers: int, announce: Callable[[str], None]
) -> None:
    """Serve a data folder at a domain until interrupted, and `announce` the address once Caddy listens."""
    domain, program = caddy.valid_domain(domain), caddy.require_caddy()
    if is_demo_folder(folder):
        raise UserError("This is the demo's own folder, which has no public address. Choose another --data.")
    port = _usable_port(domain, port)
    url = caddy.https_url(domain, port)
    (home := folder / "https").mkdir(mode=0o700, exist_ok=True)
    for name in ("SIGTERM", "SIGHUP"):  # so that both programs are stopped, as by Ctrl+C
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        serve = ["-m", "facematch", "serve", "--port", "0", "--workers", str(workers), "--data", str(folder)]
        settings = {"FACEMATCH_PUBLIC_URL": url, "FACEMATCH_PROXIES": "1"}
        application = stack.enter_context(_running([sys.executable, *serve], settings))
        assert application.stdout
        if not (upstream := re.search(r"127\.0\.0\.1:\d+", application.stdout.readline())):
            raise UserError("The server did not start. The lines above say why.")
        (configuration := home / "Caddyfile").write_text(caddy.caddyfile(domain, port, [upstream[0]]))
        storage = {"XDG_DATA_HOME": str(home), "XDG_CONFIG_HOME": str(home)}
        proxy = stack.enter_context(_running([program, "run", "--config", str(configuration)], storage))
        is_announced = False
        while application.poll() is None and proxy.poll() is None:
            if not is_announced and (is_announced := _accepts(port)):
                announce(url)
            time.sleep(1 if is_announced else 0.05)
        raise UserError(
            f"{'The server' if proxy.poll() is None else 'Caddy'} stopped. The lines above say why."
        )


def _usable_port(domain: str, port: int | None) -> int:
    """Return the port for HTTPS, having checked all that a certificate depends on."""
    is_local = domain == caddy.LOCAL
    if port is None:
        port = _LOCAL_PORT if is_local else caddy.HTTPS_PORT
    elif port == 0:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = int(free.getsockname()[1])
    if problem := port_problem(port, "127.0.0.1" if is_local else ""):
        raise UserError(f"{problem} Try another --port.")
    if not is_local:
        if problem := port_problem(caddy.HTTP_PORT):
            raise UserError(f"{problem} Caddy needs that port to get a certificate.")
        require_points_here(domain, port)
    return port


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _running(command: Sequence[str], settings: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_STOP_S)
            process.kill()
