"""`facematch serve --domain`, and the Caddyfile that every deployment shares."""

import os
import re
import secrets
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

import psutil
import pytest

from facematch.hosting import caddy
from facematch.hosting.reachability import reachability_problem
from tests.install.support import CHECKOUT, free_port
from tests.support.console import member_link
from tests.support.http import prolific_link
from tests.support.https import DOMAIN, eventually, fetch, find_program

# facematch as it is, but with its name resolved and its ports opened on loopback.
ON_LOOPBACK = """
from facematch.cli import main
from facematch.hosting import caddy
from tests.support.https import DOMAIN, keep_on_loopback
keep_on_loopback(setattr, {{DOMAIN: ["127.0.0.1"]}})
caddy.HTTP_PORT, caddy.HTTPS_PORT = {0.http}, {0.https}
main()
"""
FORGED = {
    "X-Forwarded-Prefix": "/forged",
    "X-Forwarded-Host": "forged.test",
    "X-Forwarded-Proto": "http",
    "Forwarded": "host=forged.test",
    "SCRIPT_NAME": "/forged",
}


@contextmanager
def running(command, log, **settings):
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command,
            cwd=CHECKOUT,
            env=os.environ | settings,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            process_group=0,
        ) as process,
    ):
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_domain_gets_a_certificate_and_no_visitors_header_is_trusted(sqlite_lab, authority):
    lab, study = sqlite_lab, sqlite_lab.short_study()
    command = [sys.executable, "-c", ON_LOOPBACK.format(authority), "serve", "--domain", DOMAIN]
    url = f"https://{DOMAIN}:{authority.https}"

    def ask(*request, **options):
        return fetch(DOMAIN, authority.https, authority.root, *request, **options)

    with running(command, log := lab.folder / "log", **lab.environment) as server:
        assert url in server.stdout.readline(), log.read_text()
        assert "max-age" in eventually(lambda: ask("/healthz")).headers["Strict-Transport-Security"]
        assert reachability_problem(url, lab.database, 30) is None

        form = {"Content-Type": "application/x-www-form-urlencoded"}
        agreed = urlencode({"decision": "agree", "version": 1, "nonce": secrets.token_hex(16)})
        sitting = ask(prolific_link(study), "POST", agreed, FORGED | form).headers["Location"]
        assert sitting.startswith(f"/s/{study.name}/")
        assert "forged" not in ask(sitting, headers=FORGED).text
        assert "Secure" in ask(member_link(lab), headers=FORGED).headers["Set-Cookie"]

        children = psutil.Process(server.pid).children(recursive=True)
        server.terminate()
        assert server.wait(30) == 0
        assert [child for child in children if child.is_running()] == []
    assert not re.search(f"person1|{sitting}|remote", log.read_text())


def test_localhost_takes_a_local_certificate_and_stops_if_caddy_does(sqlite_lab, tmp_path):
    find_program("caddy")
    command = [sys.executable, "-m", "facematch", "serve", "--domain", "localhost", "--port", "0"]
    (home := tmp_path / "home").mkdir()
    with running(command, log := tmp_path / "log", HOME=str(home), **sqlite_lab.environment) as server:
        port = int(re.search(r"https://localhost:(\d+)", server.stdout.readline())[1])
        root = tmp_path / "https/caddy/pki/authorities/local/root.crt"
        assert eventually(lambda: fetch("localhost", port, root, "/healthz")).status == 200
        [proxy] = [child for child in psutil.Process(server.pid).children() if child.name() == "caddy"]
        assert {c.laddr for c in proxy.net_connections() if c.status == "LISTEN"} == {("127.0.0.1", port)}
        proxy.kill()
        assert server.wait(30) == 1
    assert ("Caddy stopped" in log.read_text(), list(home.rglob("*.crt"))) == (True, [])


def test_caddy_hides_forged_addresses_and_logs_no_visitor_while_facematch_is_down(authority, tmp_path):
    upstream = socket.create_server(("127.0.0.1", 0))
    text = caddy.caddyfile(DOMAIN, authority.https, [f"127.0.0.1:{upstream.getsockname()[1]}"])
    (file := tmp_path / "Caddyfile").write_text(re.sub(r"lb_try_duration \w+", "lb_try_duration 10ms", text))
    storage = {"XDG_DATA_HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)}
    heard = []

    def break_off():
        with upstream, upstream.accept()[0] as connection:
            heard.append(connection.recv(10_000).decode())

    def ask(path):
        headers = FORGED | {"X-Forwarded-For": "192.0.2.7"}
        return fetch(DOMAIN, authority.https, authority.root, path, headers=headers)

    with running(["caddy", "run", "--config", file], log := tmp_path / "log", **storage):
        threading.Thread(target=break_off, daemon=True).start()
        for path in ("/s/a/secret", "/s/a?PROLIFIC_PID=secret", "/.well-known/acme-challenge/secret"):
            reply = eventually(lambda path=path: ask(path))
            assert (reply.status, "reload this page" in reply.text) == (503, True)
    assert not re.search(r"192\.0\.2\.7|Forwarded.*(forged|http\r)", heard[0])
    assert "certificate obtained" in log.read_text()
    assert not re.search(r'secret|remote|(?<!"issuer":")127\.0\.0\.1', log.read_text())


@pytest.mark.parametrize("fault", ["no Caddy", "old Caddy", "busy port"])
def test_serving_https_says_what_stands_in_its_way(sqlite_lab, tmp_path, monkeypatch, fault):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    if fault != "no Caddy":
        (tmp_path / "caddy").write_text(f"#!/bin/sh\necho {'v2.4.6' if fault == 'old Caddy' else '2.6.2'}")
        (tmp_path / "caddy").chmod(0o755)
    with socket.create_server(("127.0.0.1", port := free_port())):
        said = sqlite_lab.run("serve", "--domain", "localhost", "--port", port, fails=True).output
    assert {"no Caddy": "not installed", "old Caddy": "2.6 or later", "busy port": "in use"}[fault] in said


def test_compose_has_the_same_caddyfile_as_an_installed_server():
    expected = caddy.caddyfile("{$DOMAIN}", 443, ["server1:8000", "server2:8000"])
    assert (CHECKOUT / "deploy/Caddyfile").read_text() == expected
