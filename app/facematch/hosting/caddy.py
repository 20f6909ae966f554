"""Caddy, the proxy that gets and renews the certificate: finding it, and writing its configuration."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from facematch.errors import UserError
from facematch.hosting.templates import render

LOCAL = "localhost"
HTTP_PORT, HTTPS_PORT = 80, 443
_OLDEST = (2, 6)
_DOWNLOADS = "https://caddyserver.com/docs/install"
_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"


def valid_domain(name: str) -> str:
    """Return a domain name in lower case, or refuse it. It is then safe to write into a configuration."""
    domain = name.strip().lower().removeprefix("https://").rstrip("/.")
    is_name = re.fullmatch(rf"({_LABEL}\.)+(?=[a-z]){_LABEL}", domain) and len(domain) <= 253
    if not is_name and domain != LOCAL:
        raise UserError(
            f"{name!r} is not a domain name. Give one such as faces.example.org, with no port or path."
        )
    return domain


def https_url(domain: str, port: int) -> str:
    return f"https://{domain}" if port == 443 else f"https://{domain}:{port}"


def find_caddy() -> str | None:
    """Return the program's path, on PATH or beside Python, and refuse one that is too old."""
    folders = os.pathsep.join([*os.get_exec_path(), str(Path(sys.executable).parent)])
    if program := shutil.which("caddy", path=folders):
        said = subprocess.run([program, "version"], capture_output=True, text=True).stdout
        if (version := re.match(r"v?(\d+)\.(\d+)", said)) and tuple(map(int, version.groups())) < _OLDEST:
            raise UserError(f"{program} is Caddy {version[0]}, and 2.6 or later is needed: {_DOWNLOADS}")
    return program


def require_caddy() -> str:
    """Return the program's path, or say how to install it."""
    if program := find_caddy():
        return program
    raise UserError(f"HTTPS needs Caddy, which is not installed. Install it, and try again: {_DOWNLOADS}")


def caddyfile(domain: str, port: int, upstreams: Sequence[str]) -> str:
    """Return the configuration that serves these facematch servers at a domain."""
    site = https_url(domain, port).removeprefix("https://")
    return render("Caddyfile", site=site, is_local=domain == LOCAL, upstreams=upstreams)
