"""The data folder's own backups: one each day, and one before each upgrade.

A file appears there only once it has been checked, so the newest is the last good backup.
"""

import re
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from facematch.errors import UserError
from facematch.store.database import Database
from facematch.store.snapshots import SCRATCH

KEPT_DAYS = 14
SPARE_BYTES = 200_000_000  # A backup never takes the last of the disk, which saves need.
_WAIT_S = 600
_STAMP = "%Y%m%dT%H%M%S%z"
_NAME = re.compile(r"(daily|before-upgrade)-(\d{8}T\d{6}Z)\.sqlite3")


class Backup(NamedTuple):
    made_at: float
    file: Path


def backup_folder(data_folder: Path) -> Path:
    return data_folder / "backups"


def list_backups(data_folder: Path) -> list[Backup]:
    """Return the automatic backups, oldest first. Other files in their folder are left alone."""
    return sorted(
        Backup(datetime.strptime(named[2], _STAMP).timestamp(), file)  # noqa: DTZ007
        for file in backup_folder(data_folder).glob("*")
        if (named := _NAME.fullmatch(file.name))
    )


def database_bytes(database: Database) -> int:
    """Return the size of a database, which is about that of its backup."""
    if database.is_sqlite:
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
    else:
        size = "SELECT pg_database_size(current_database())"
    with database.read() as connection:
        return int(connection.exec_driver_sql(size).scalar_one())


@contextmanager
def changing_backups(data_folder: Path) -> Iterator[None]:
    """Wait until no other process is changing the backups, and clear away what a crash left of one."""
    folder = backup_folder(data_folder)
    folder.mkdir(mode=0o700, exist_ok=True)
    with closing(sqlite3.connect(folder / ".lock", timeout=_WAIT_S, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise UserError(f"{folder} cannot be locked: {error}.") from None
        for scratch in folder.glob(f"{SCRATCH}*"):
            shutil.rmtree(scratch)
        yield


@contextmanager
def new_backup(database: Database, kind: Literal["daily", "before-upgrade"]) -> Iterator[Path]:
    """Yield the path for a backup. Older ones expire only if the block succeeds."""
    folder, now = backup_folder(database.folder), time.time()
    with changing_backups(database.folder):
        if (lacking := database_bytes(database) + SPARE_BYTES - shutil.disk_usage(folder).free) > 0:
            raise UserError(f"The disk of {folder} is too full: free {lacking // 10**6 + 1:,} MB more.")
        yield folder / f"{kind}-{datetime.fromtimestamp(now, UTC):%Y%m%dT%H%M%SZ}.sqlite3"
        for backup in list_backups(database.folder):
            if backup.made_at < now - KEPT_DAYS * 86400:
                backup.file.unlink()
