"""HTTPS on loopback: real Caddy, with pebble as its certificate authority, and names that stay here."""

import json
import os
import shutil
import socket
import ssl
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPSConnection
from pathlib import Path
from types import SimpleNamespace

import pytest

from facematch.hosting import reachability
from tests.install.support import free_port

DOMAIN = "faces.example.test"
_CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem "
    f"-out certificate.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1,DNS:{DOMAIN}"
)
# Stands in for `caddy`, and adds only where to listen and whom to ask. With one issuer named, Caddy has no
# public one to fall back on.
_CADDY = """#!/bin/sh
[ "$1" = run ] || exec {caddy} "$@"
sed '1r {folder}/options' "$3" > {folder}/Caddyfile
exec {caddy} run --config {folder}/Caddyfile
"""
_OPTIONS = """default_bind 127.0.0.1
http_port {http}
https_port {https}
ocsp_stapling off
cert_issuer acme {{
    dir https://127.0.0.1:{acme}/dir
    trusted_roots {folder}/certificate.pem
}}
"""


def find_program(name):
    """Without the program the test is skipped, except in CI, where it fails."""
    program = shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return program


def self_signed(folder):
    subprocess.run(_CERTIFICATE.split(), cwd=folder, check=True, capture_output=True)
    return folder / "certificate.pem", folder / "key.pem"


def keep_on_loopback(patch, names):
    """Resolve only these names, to their loopback addresses, and listen nowhere else."""
    look_up, listen = socket.getaddrinfo, socket.create_server

    def getaddrinfo(host, port, *more, **options):
        if not (addresses := [host] if host.startswith("127.") else names.get(host)):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [found for address in addresses for found in look_up(address, port, *more, **options)]

    patch(socket, "getaddrinfo", getaddrinfo)
    patch(socket, "create_server", lambda at, **options: listen((at[0] or "127.0.0.1", at[1]), **options))


def trust_addresses(patch):
    """Take any public https address to lead to this server, without visiting it."""

    def unvisited(public_url, *_):
        return reachability.Reachability(reachability.address_problem(public_url))

    patch(reachability, "check_reachability", unvisited)


def eventually(attempt, seconds=60):
    """Return what `attempt` does, once it stops failing to connect."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def fetch(host, port, roots, path, method="GET", body=None, headers=None):
    context = ssl.create_default_context(cafile=roots)
    with closing(HTTPSConnection(host, port, context=context, timeout=60)) as connection:
        connection.request(method, path, body, headers or {})
        with connection.getresponse() as reply:
            return SimpleNamespace(status=reply.status, headers=reply.headers, text=reply.read().decode())


@contextmanager
def pebble(folder):
    """Yield the ports that it validates, its root certificate, and a folder with a `caddy` that uses it."""
    ports = {name: free_port() for name in ("acme", "management", "dns", "dns_management", "http", "https")}
    at = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
    certificate, key = self_signed(folder)
    settings = {
        "listenAddress": at["acme"],
        "managementListenAddress": at["management"],
        "certificate": str(certificate),
        "privateKey": str(key),
        "httpPort": ports["http"],
        "tlsPort": ports["https"],
    }
    (folder / "pebble.json").write_text(json.dumps({"pebble": settings}))
    (folder / "options").write_text(_OPTIONS.format(folder=folder, **ports))
    (folder / "caddy").write_text(_CADDY.format(caddy=find_program("caddy"), folder=folder))
    (folder / "caddy").chmod(0o755)
    only_dns = ["-http01=", "-https01=", "-tlsalpn01=", "-defaultIPv6=", "-management", at["dns_management"]]
    commands = [
        [find_program("pebble-challtestsrv"), "-dns01", at["dns"], *only_dns],
        [find_program("pebble"), "-config", "pebble.json", "-dnsserver", at["dns"]],
    ]
    prompt = {"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0"}
    with ExitStack() as stack:
        log = stack.enter_context((folder / "pebble.log").open("w"))
        for command in commands:
            process = subprocess.Popen(command, cwd=folder, env=prompt, stdout=log, stderr=log)
            stack.callback(stack.enter_context(process).kill)
        root = eventually(lambda: fetch("127.0.0.1", ports["management"], certificate, "/roots/0"))
        (folder / "root.pem").write_text(root.text)
        yield SimpleNamespace(http=ports["http"], https=ports["https"], root=folder / "root.pem", bin=folder)
