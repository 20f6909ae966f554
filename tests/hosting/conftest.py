import subprocess
import sys
from pathlib import Path

import pytest

from facematch.hosting import caddy, plan, service
from tests.support import stand_in
from tests.support.https import DOMAIN, keep_on_loopback, pebble
from tests.support.machine import Machine


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The only names that resolve. Nothing listens at 127.0.0.2, which stands for another machine."""
    known = {DOMAIN: ["127.0.0.1"], "localhost": ["127.0.0.1"]}
    keep_on_loopback(monkeypatch.setattr, known)
    return known


@pytest.fixture
def authority(tmp_path_factory, monkeypatch):
    """pebble, which this process trusts, and which the `caddy` on PATH asks for certificates."""
    with pebble(tmp_path_factory.mktemp("pebble")) as running:
        monkeypatch.setenv("SSL_CERT_FILE", str(running.root))
        monkeypatch.setenv("PATH", str(running.bin), prepend=":")
        yield running


@pytest.fixture
def machine(tmp_path, authority, monkeypatch):
    root = tmp_path / "root"
    for folder in ("run/systemd/system", "etc/systemd/system", "etc/caddy"):
        (root / folder).mkdir(parents=True)
    (program := tmp_path / "stand-in").write_text(
        f"#!{sys.executable} -S\n{Path(stand_in.__file__).read_text()}"
    )
    program.chmod(0o755)
    for name in ("systemctl", "useradd", "userdel", "id", "chown", "runuser", "apt-get", "timedatectl"):
        (authority.bin / name).symlink_to(program)
    monkeypatch.setenv("STAND_IN_ROOT", str(root))
    monkeypatch.setattr(service, "ROOT", root)
    monkeypatch.setattr(service, "is_root", lambda: True)
    monkeypatch.setattr(plan, "_HIDDEN_FROM_SERVICES", ())
    monkeypatch.setattr(caddy, "HTTP_PORT", authority.http)
    monkeypatch.setattr(caddy, "HTTPS_PORT", authority.https)
    yield Machine(root, authority)
    (root / "fail").unlink(missing_ok=True)
    running = [file.stem for file in root.glob("run/systemd/system/*.pid")]
    subprocess.run([authority.bin / "systemctl", "stop", *running], check=True)
