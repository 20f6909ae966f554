"""Carry out an installation's plan, wholly or not at all, and take an installation away again."""

import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from facematch.errors import UserError
from facematch.hosting import service
from facematch.hosting.plan import PACKAGED_PROXY, Plan, succeeds
from facematch.store.database import Database, database_url
from facematch.store.folders import sync_to_disk
from facematch.store.upgrade import is_outdated

START_S = 60
_APT = ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300")


def install(plan: Plan, say: Callable[[str], None]) -> None:
    """Install or upgrade the service. On a failure or Ctrl+C, put back all that was changed."""
    with _surviving_hangup(), ExitStack() as undo:
        _add_account(undo)
        _require_runnable_code()
        _free_web_ports(plan, undo, say)
        needs_restart = _changed_files(plan)
        _write_files(plan, undo)
        _start_server(plan, undo, say)
        _start(service.BACKUP_TIMER, undo)
        if not plan.has_own_proxy:
            _start(service.PROXY, undo, bool(needs_restart & _proxy_files()))
        undo.pop_all()
    if plan.has_own_proxy:
        _remove_units([service.PROXY])


@contextmanager
def _surviving_hangup() -> Iterator[None]:
    """Carry on if the SSH connection drops, which could otherwise leave a live study's server stopped."""
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, before)


def uninstall() -> None:
    """Stop and remove the units. The data, its account, the settings and the certificate stay."""
    if not service.is_root():
        raise UserError("Only root can remove a service. Put sudo before the command.")
    if not service.unit_file(service.SERVER).exists():
        raise UserError("facematch is not installed as a service here.")
    _remove_units([service.BACKUP_TIMER, service.BACKUP, service.PROXY, service.SERVER])
    service.caddyfile().unlink(missing_ok=True)


def run(*command: str) -> None:
    """Run a command, and raise with its last words if it fails."""
    done = subprocess.run(
        command, capture_output=True, text=True, cwd="/", stdin=subprocess.DEVNULL, umask=0o022
    )
    if done.returncode:
        raise UserError("\n  ".join([f"`{' '.join(command)}` failed:", *done.stderr.splitlines()[-5:]]))


def _add_account(undo: ExitStack) -> None:
    folder, account = service.data_folder(), service.ACCOUNT
    if not succeeds("id", account):
        options = ("--system", "--user-group", "--no-create-home", "--shell", "/usr/sbin/nologin")
        run("useradd", *options, "--home-dir", str(folder), account)
        undo.callback(succeeds, "userdel", account)
    if not folder.exists():
        folder.mkdir(mode=0o700, parents=True)
        undo.callback(shutil.rmtree, folder)
    run("chown", "-hR", f"{account}:", str(folder))


def _as_service(*arguments: str) -> tuple[str, ...]:
    return ("runuser", "-u", service.ACCOUNT, "--", sys.executable, "-I", *arguments)


def _require_runnable_code() -> None:
    try:
        run(*_as_service("-c", "import facematch.web.app, facematch.web.gunicorn_server"))
    except UserError as error:
        raise UserError(
            f"The account {service.ACCOUNT} cannot run this copy of facematch. In your clone, run "
            f"`sudo deploy/install-package`, and try again.\n{error}"
        ) from None


def _free_web_ports(plan: Plan, undo: ExitStack, say: Callable[[str], None]) -> None:
    if plan.installs_caddy:
        say("Installing Caddy ...")
        undo.callback(succeeds, *_APT, "purge", "caddy")
        run(*_APT, "install", "--no-install-recommends", "caddy")
    elif plan.stops_placeholder:
        undo.callback(succeeds, "systemctl", "enable", "--now", PACKAGED_PROXY)
    else:
        return
    run("systemctl", "disable", "--now", PACKAGED_PROXY)


def _proxy_files() -> set[Path]:
    return {service.caddyfile(), service.unit_file(service.PROXY)}


def _changed_files(plan: Plan) -> set[Path]:
    return {file for file, text in plan.files.items() if not file.exists() or file.read_text() != text}


def _write_files(plan: Plan, undo: ExitStack) -> None:
    # These run last, once the files are back: a unit that was running must run as it did.
    for unit in (service.SERVER, service.PROXY):
        changes = unit == service.SERVER or _changed_files(plan) & _proxy_files()
        if changes and succeeds("systemctl", "is-active", unit):
            undo.callback(succeeds, "systemctl", "restart", unit)
    undo.callback(succeeds, "systemctl", "daemon-reload")
    for file in sorted(_changed_files(plan)):
        if not file.parent.exists():
            file.parent.mkdir(parents=True)
            file.parent.chmod(0o755)
            undo.callback(file.parent.rmdir)
        if file.exists():
            undo.callback(_write, file, file.read_text())
        else:
            undo.callback(file.unlink, missing_ok=True)
        _write(file, plan.files[file])
    run("systemctl", "daemon-reload")


def _write(file: Path, text: str) -> None:
    draft = file.with_name(f".{file.name}.new")
    draft.write_text(text)
    sync_to_disk(draft)
    draft.chmod(0o600 if file == service.settings_file() else 0o644)  # It may hold a database's password.
    draft.replace(file)


def _start(unit: str, undo: ExitStack, restart: bool = False) -> None:
    if not succeeds("systemctl", "is-enabled", unit):
        undo.callback(succeeds, "systemctl", "disable", "--now", unit)
    run("systemctl", "enable", unit)
    run("systemctl", "restart" if restart else "start", unit)


def _start_server(plan: Plan, undo: ExitStack, say: Callable[[str], None]) -> None:
    """Start this release's server, migrating the database while no server uses it."""
    with service.acting_for_service() as folder:
        migrates = _is_outdated(folder)
        service.hand_over_files()
        if migrates:
            say("Backing up and upgrading the database, while browsers hold their answers ...")
            run("systemctl", "stop", service.BACKUP, service.SERVER)
        try:
            run(*_as_service("-m", "facematch", "init"))
        finally:
            if migrates and not _is_outdated(folder):
                undo.pop_all()  # The earlier release can no longer open the database.
    say("Starting the server ...")
    _start(service.SERVER, undo, restart=True)
    deadline = time.monotonic() + START_S
    while not _is_healthy(plan.port):
        if time.monotonic() > deadline:
            outcome = (
                f"The database is upgraded, so this release stays; the old data is in {folder / 'backups'}"
                if migrates
                else "Everything is as it was before"
            )
            raise UserError(
                f"The server did not start. {outcome}. To see why: journalctl -u {service.SERVER}"
            )
        time.sleep(0.2)


def _is_outdated(folder: Path) -> bool:
    try:
        with closing(Database(database_url(folder), folder)) as database:
            return is_outdated(database)
    except DBAPIError as error:
        raise UserError(f"The database cannot be opened: {' '.join(str(error.orig).split())}") from None


def _is_healthy(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection("127.0.0.1", port, timeout=10)) as server:
        server.request("GET", "/healthz")
        return server.getresponse().status == 200
    return False


def _remove_units(units: list[str]) -> None:
    for unit in units:
        if service.unit_file(unit).exists():
            run("systemctl", "disable", "--now", unit)
            service.unit_file(unit).unlink()
            run("systemctl", "daemon-reload")
