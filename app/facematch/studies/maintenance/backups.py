"""Make backups. One is a SQLite file that holds everything, whichever database it came from."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import select

from facematch.errors import UserError
from facematch.store.copying import replace_rows
from facematch.store.damage import add_checksum
from facematch.store.database import Database, sqlite_url
from facematch.store.folders import sync_to_disk
from facematch.store.schema import materials, studies, users
from facematch.store.upgrade import upgrade
from facematch.studies.maintenance.checking import find_damage


def open_file(file: Path) -> closing[Database]:
    return closing(Database(sqlite_url(file), file.parent))


def has_data(database: Database) -> bool:
    with database.read() as connection:
        return any(
            connection.execute(select(table).limit(1)).first() for table in (studies, materials, users)
        )


def back_up(database: Database, out: Path, check: bool = True) -> str:
    """Write one snapshot, which holds up no save, and return any damage that checking it finds.

    The file appears only when it is whole.
    """
    if out.exists():
        raise UserError(f"{out} exists already. Choose another name.")
    if not has_data(database):
        raise UserError(f"There is nothing to back up in {database.folder}. Is that the right data folder?")
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out.parent) as scratch:
        file = Path(scratch, "backup.sqlite3")
        with open_file(file) as copy:
            _copy_snapshot(database, copy, file)
            damage = find_damage(copy) if check else ""
        add_checksum(file)
        sync_to_disk(file)
        file.replace(out)
    sync_to_disk(out)
    return damage


def _copy_snapshot(database: Database, copy: Database, file: Path) -> None:
    if database.is_sqlite:
        with database.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
    else:
        upgrade(copy)
        with database.read() as source, copy.write() as target:
            replace_rows(source, target)
