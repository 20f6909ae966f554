"""Where the installed service keeps its files, and how its owner's commands use them."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facematch.errors import UserError

ROOT = Path("/")
ACCOUNT = "facematch"
SERVER, PROXY = "facematch.service", "facematch-caddy.service"
BACKUP, BACKUP_TIMER = "facematch-backup.service", "facematch-backup.timer"


def data_folder() -> Path:
    return ROOT / "var/lib/facematch"


def settings_file() -> Path:
    return ROOT / "etc/facematch/settings.env"


def caddyfile() -> Path:
    return settings_file().with_name("Caddyfile")


def unit_file(unit: str) -> Path:
    return ROOT / "etc/systemd/system" / unit


def is_root() -> bool:
    return sys.platform == "linux" and os.geteuid() == 0


def read_settings() -> dict[str, str]:
    """Return the service's environment variables, or none before it is installed."""
    file, settings = settings_file(), {}
    for number, line in enumerate(file.read_text().splitlines() if file.exists() else [], 1):
        if not line.strip() or line.lstrip().startswith(("#", ";")):
            continue
        try:
            name, value = line.split("=", 1)
            settings[name.strip()] = " ".join(shlex.split(value))
        except ValueError:
            raise UserError(f"{file}, line {number}: write NAME=value, and close any quotes.") from None
    return settings


def is_meant(chosen: Path | None) -> bool:
    """Tell whether a command is its owner's, and about the service's data, given its --data."""
    named = chosen or os.environ.get("FACEMATCH_DATA")
    if not settings_file().exists() or (named and Path(named).resolve() != data_folder().resolve()):
        return False
    if is_root():
        return True
    if named and os.access(named, os.W_OK):  # This is the service itself.
        return False
    raise UserError(
        "facematch is installed as a service here. Put sudo before the command, or give --data for a "
        "folder of your own."
    )


@contextmanager
def acting_for_service() -> Iterator[Path]:
    """Yield the service's data folder with its settings in force, then give it any new files there.

    The command stays root's, so that it can read and write the owner's own files, such as a backup.
    """
    before = dict(os.environ)
    for name in before:
        if name.startswith("FACEMATCH_"):
            del os.environ[name]
    try:
        os.environ.update(read_settings(), FACEMATCH_DATA=str(data_folder()))
        yield data_folder()
    finally:
        ledger = os.environ.get("FACEMATCH_ERASURE_LEDGER")
        os.environ.clear()
        os.environ.update(before)
        hand_over_files(ledger)


def hand_over_files(ledger: str | None = None) -> None:
    """Give the data folder's owner whatever root has made in it, and the ledger if that is elsewhere."""
    if not data_folder().exists():
        return
    owner = data_folder().stat()

    def hand_over(name: str, folder: int | None = None) -> None:
        with suppress(FileNotFoundError):  # The server may have removed it meanwhile.
            if os.lstat(name, dir_fd=folder).st_uid == 0:
                os.chown(name, owner.st_uid, owner.st_gid, dir_fd=folder, follow_symlinks=False)

    for _, folders, files, descriptor in os.fwalk(data_folder()):
        for name in folders + files:
            hand_over(name, descriptor)
    if ledger:
        hand_over(ledger)
