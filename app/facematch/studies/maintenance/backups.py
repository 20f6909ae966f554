"""Make backups. One is a SQLite file that holds everything, whichever database it came from."""

from pathlib import Path

from sqlalchemy import select

from facematch.errors import UserError
from facematch.store.automatic_backups import new_backup
from facematch.store.database import Database
from facematch.store.schema import materials, studies, users
from facematch.store.snapshots import snapshot
from facematch.studies.access.audit import log
from facematch.studies.access.membership import all_names
from facematch.studies.maintenance.checking import find_damage


def has_data(database: Database) -> bool:
    with database.read() as connection:
        return any(
            connection.execute(select(table).limit(1)).first() for table in (studies, materials, users)
        )


def _require_data(database: Database) -> None:
    if not has_data(database):
        raise UserError(f"There is nothing to back up in {database.folder}. Is that the right data folder?")


def back_up(database: Database, out: Path, check: bool = True) -> str:
    """Write one snapshot, which holds up no save, and return any damage that checking it finds.

    The file appears only when it is whole.
    """
    if out.exists():
        raise UserError(f"{out} exists already. Choose another name.")
    _require_data(database)
    out.parent.mkdir(parents=True, exist_ok=True)
    with snapshot(database, out) as copy:
        return find_damage(copy, is_copy=True) if check else ""


def back_up_daily(database: Database) -> Path:
    """Add an automatic backup, and return its path. A damaged one is not kept, and then none expires."""
    _require_data(database)
    with new_backup(database, "daily") as file, snapshot(database, file) as copy:
        if damage := find_damage(copy, is_copy=True):
            raise UserError(f"The database is damaged: {damage}. The earlier backups are kept.")
    return file


def log_download(database: Database, user: str) -> None:
    """Record a backup's download in the log of its user, and of every study, whose members should know."""
    with database.write() as connection:
        log(connection, "user", user, "downloaded a backup")
        for study in all_names(connection, "study"):
            log(connection, "study", study, "downloaded a backup of the whole installation")
