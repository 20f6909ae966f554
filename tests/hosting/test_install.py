"""`facematch install` under a temporary root: real units, server, Caddy and pebble; stand-in systemctl."""

import os
import re
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from facematch.hosting import caddy, installer, plan, service
from facematch.store.automatic_backups import list_backups
from tests.install.support import free_port
from tests.support.https import DOMAIN, eventually, find_program
from tests.support.machine import Machine
from tests.support.maintenance import unpack

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="a service needs Linux")
PASSWORD = "a long enough password"


def first_backup():
    if not (backups := list_backups(service.data_folder())):
        raise FileNotFoundError
    return backups[0]


def test_one_command_gives_https_a_first_account_and_a_backup_and_may_be_run_again(machine):
    [link] = re.findall(rf"{machine.url}(/console/welcome/\S+)", machine.install("--admin", "Ada"))
    assert "Choose your password" in machine.get(link).text
    assert service.settings_file().stat().st_mode & 0o077 == 0
    eventually(first_backup)
    assert "problem" not in machine.run("doctor")
    assert machine.run("user", "link", "ada").startswith(f"{machine.url}/console/welcome/")

    with service.settings_file().open("a") as settings:
        settings.write("# The owner's own\nTZ='Europe/London'\n")
    configured = {name: text for name, text in machine.files().items() if name.startswith("etc")}
    (machine.root / "calls").unlink()
    assert "Choose a password for the account ada" in machine.run("install")
    assert configured.items() <= machine.files().items()
    assert not re.search("useradd|restart facematch-caddy", machine.calls())
    assert machine.run("user", "list") == "ada\n"

    machine.run("uninstall")
    assert [name for name in machine.files() if "systemd" in name] == []
    with pytest.raises(ConnectionRefusedError):
        machine.get("/")
    assert machine.run("user", "list") == "ada\n"
    assert not re.search("welcome|remote", (machine.root / "journal").read_text())


def test_a_dry_run_changes_nothing_and_shows_units_that_systemd_accepts(machine, tmp_path, monkeypatch):
    monkeypatch.setenv("FACEMATCH_DATABASE_URL", "postgresql://facematch:hush@127.0.0.1/facematch")
    said = machine.install("--dry-run")
    assert (machine.files(), "hush" in said) == ({}, False)

    units = re.findall(r"^==> \S+/system/(\S+)\n(.*?)(?=^==>|^The checks)", said, re.DOTALL | re.MULTILINE)
    assert len(units) == 4
    for name, text in units:
        (tmp_path / name).write_text(text)
    analyze, files = find_program("systemd-analyze"), [tmp_path / name for name, _ in units]
    verified = subprocess.run([analyze, "verify", *files], capture_output=True, text=True)
    assert (verified.returncode, "facematch" in verified.stderr) == (0, False), verified.stderr
    for file in tmp_path.glob("*.service"):  # Exposure runs from 0 to 100, and is 96 with no hardening.
        subprocess.run([analyze, "security", "--offline=true", "--threshold=25", file], check=True)


@pytest.mark.parametrize(
    ("addresses", "words"),
    [([], "add an A record"), (["127.0.0.2"], "points at 127.0.0.2,"), (["127.0.0.1", "127.0.0.2"], "AAAA")],
)
def test_a_name_that_does_not_point_only_here_is_refused(machine, names, addresses, words):
    names[DOMAIN] = addresses
    assert words in machine.install(fails=True)
    assert machine.files() == {}


@pytest.mark.parametrize(
    "name", ["a b.org", "example.org {\n}", "10.0.0.1", "example.org/faces", "localhost"]
)
def test_only_a_public_domain_name_reaches_the_configuration(machine, name):
    assert re.search("not a domain name|public name", machine.run("install", "--domain", name, fails=True))


def test_a_busy_port_is_refused_with_the_next_step(machine):
    for port, step in ((machine.port, "another --port"), (machine.authority.http, "--own-proxy")):
        with socket.create_server(("127.0.0.1", port)):
            assert re.search(f"Port {port} is in use by py.*{step}", machine.install(fails=True))
    assert machine.files() == {}


def test_a_missing_caddy_comes_from_apt_or_is_refused(machine, monkeypatch):
    monkeypatch.setattr(caddy, "find_caddy", lambda: None)
    assert "install Caddy with apt" in machine.install("--dry-run")
    (machine.root / "fail").write_text("apt-get")
    assert "caddyserver.com" in machine.install(fails=True)
    assert machine.files() == {}


def test_code_that_the_service_could_not_see_is_refused(machine, monkeypatch):
    monkeypatch.setattr(plan, "_HIDDEN_FROM_SERVICES", (sys.prefix,))
    assert "sudo deploy/install-package" in machine.install(fails=True)


@pytest.mark.parametrize("step", ["runuser", "systemctl start facematch-backup.timer"])
def test_a_failed_step_leaves_nothing_and_gives_caddy_its_placeholder_back(machine, step):
    (machine.root / "etc/caddy/Caddyfile").write_text(
        "# a\n:80 {\n\troot * /usr/share/caddy\n\tfile_server\n}"
    )
    (machine.root / "run/systemd/system/caddy.service.enabled").touch()
    before = machine.files()
    (machine.root / "fail").write_text(step)
    assert "It was told to fail" in machine.install(fails=True)
    assert machine.files() == before
    assert ("disable --now caddy.service" in machine.calls()) == (step != "runuser")


def test_an_upgrade_behind_someones_own_caddy_backs_up_first_and_survives_a_failure(machine, monkeypatch):
    (sites := machine.root / "etc/caddy/Caddyfile").write_text("lab.example.test {\n\tfile_server\n}\n")
    (machine.root / "run/systemd/system/caddy.service.enabled").touch()
    with socket.create_server(("127.0.0.1", machine.authority.https)):
        assert "--own-proxy" in machine.install(fails=True)
        assert f"to 127.0.0.1:{machine.port}" in machine.install("--own-proxy")
    eventually(first_backup).file.unlink()
    installer.run("systemctl", "stop", service.SERVER, service.BACKUP)
    for file in service.data_folder().glob("facematch.sqlite3*"):
        file.unlink()
    released = unpack("6a47377", "facematch.sqlite3", service.data_folder())

    def revision(file):
        with closing(sqlite3.connect(file)) as connection:
            return connection.execute("SELECT * FROM alembic_version").fetchone()[0]

    assert "Finish the upgrade" in machine.run("user", "list", fails=True)
    unit = service.unit_file(service.SERVER).read_text()
    (machine.root / "fail").write_text(f"runuser -u facematch -- {sys.executable} -I -m")
    machine.run("install", "--port", free_port(), fails=True)
    assert (service.unit_file(service.SERVER).read_text(), revision(released)) == (unit, "0001")

    (machine.root / "fail").unlink()
    assert "will stop working" in machine.run(
        "install", "--domain", "new.example.test", fails=True, input="n"
    )
    assert "sudo facematch user admin NAME" in machine.run("install")
    [backup] = service.data_folder().glob("backups/before-upgrade-*")
    assert revision(backup) == "0001" != revision(released)
    assert "lab.example.test" in sites.read_text()
    assert not re.search(r"(able|start|stop) .*caddy", machine.calls().replace("is-enabled", ""))


def test_a_service_keeps_the_postgres_that_it_was_installed_with(machine, postgres):
    url = postgres.create_database()
    said = machine.install("--own-proxy", env={"FACEMATCH_DATABASE_URL": f"{url}/missing"}, fails=True)
    assert ("cannot be opened" in said, machine.files()) == (True, {})
    machine.install("--own-proxy", env={"FACEMATCH_DATABASE_URL": url})
    eventually(first_backup)
    assert machine.run("user", "list") == "admin\n"
    assert list(service.data_folder().glob("*.sqlite3")) == []


def test_an_upgrade_that_would_lose_a_plug_in_is_refused(machine, tmp_path):
    (old := tmp_path / "old-python").write_text("#!/bin/sh\necho facematch facematch-landmarks\n")
    old.chmod(0o755)
    service.unit_file(service.SERVER).write_text(f'ExecStart="{old}" -I -m facematch serve --port 8000\n')
    assert "lacks: facematch-landmarks." in machine.install(fails=True)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    monkeypatch.setattr(service, "ROOT", tmp_path)
    service.settings_file().parent.mkdir(parents=True)
    service.settings_file().write_text(f"FACEMATCH_PUBLIC_URL=https://{DOMAIN}\n")
    service.data_folder().mkdir(parents=True)
    return Machine(tmp_path, SimpleNamespace(https=443))


@pytest.mark.skipif(not service.is_root(), reason="only root can give files away")
def test_roots_commands_leave_every_file_to_the_service_and_follow_no_link(installed, tmp_path):
    os.chown(folder := service.data_folder(), 54321, 54321)
    (outside := tmp_path / "outside").touch()
    (folder / "link").symlink_to(outside)
    assert DOMAIN in installed.run("user", "add", "ada", input=f"{PASSWORD}\n{PASSWORD}\n")
    installed.run("backup", "--daily")
    installed.run("backup", own := tmp_path / "own.sqlite3")
    installed.run("restore", own, "--replace")
    assert {file.lstat().st_uid for file in folder.rglob("*")} == {54321}
    assert (own.stat().st_uid, outside.stat().st_uid, "FACEMATCH_DATA" in os.environ) == (0, 0, False)


def test_a_command_without_sudo_does_not_quietly_use_an_empty_folder(installed, tmp_path, monkeypatch):
    monkeypatch.setattr(service, "is_root", lambda: False)
    assert "Put sudo before" in installed.run("user", "list", fails=True)
    assert installed.run("user", "list", "--data", tmp_path / "own") == ""
