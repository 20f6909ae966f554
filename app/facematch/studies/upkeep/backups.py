"""Backups. One is a SQLite file that holds everything, whichever database it came from."""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, delete, func, inspect, select
from sqlalchemy.exc import DatabaseError

from facematch.errors import UserError
from facematch.store.copying import replace_rows, scrub
from facematch.store.database import Database
from facematch.store.schema import logins, materials, participants, studies, users
from facematch.store.upgrade import upgrade
from facematch.studies.access.audit import log
from facematch.studies.upkeep.erasure import erase_again, erased_hashes


@dataclass(frozen=True)
class Restored:
    studies: int
    participants: int
    erased_again: int
    knew_of_erasures: bool
    replaced: Path | None  # a backup of what was there


@contextmanager
def _scratch_file(beside: Path) -> Iterator[Path]:
    with TemporaryDirectory(dir=beside) as folder:
        file = Path(folder, "copy.sqlite3")
        file.touch(mode=0o600)
        yield file


def _open(file: Path) -> closing[Database]:
    return closing(Database(URL.create("sqlite", database=str(file)), file.parent))


def _in_use(database: Database) -> bool:
    with database.read() as connection:
        return any(
            connection.execute(select(table).limit(1)).first() for table in (studies, materials, users)
        )


def back_up(database: Database, out: Path) -> None:
    """From one snapshot, which holds up no save. The file appears only when it is whole."""
    if out.exists():
        raise UserError(f"{out} exists already. Choose another name.")
    if not _in_use(database):
        raise UserError(f"There is nothing to back up in {database.folder}. Is that the right data folder?")
    out.parent.mkdir(parents=True, exist_ok=True)
    with _scratch_file(out.parent) as file:
        if database.is_sqlite:
            with database.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(file),))
        else:
            with _open(file) as copy:
                upgrade(copy)
                with database.read() as source, copy.write() as target:
                    replace_rows(source, target)
        with file.open("rb+") as written:
            os.fsync(written.fileno())
        file.replace(out)


def restore(database: Database, backup: Path, replace: bool, ledgers: Collection[Path] = ()) -> Restored:
    """All or nothing, with everyone who has been erased left out."""
    in_use = _in_use(database)
    if in_use and not replace:
        raise UserError(
            "This installation has data. Stop the server and add --replace, or use another --data."
        )
    erased = erased_hashes(database, ledgers)
    with _scratch_file(database.folder) as file:
        shutil.copyfile(backup, file)
        with _open(file) as copy:
            _check(copy, backup)
            upgrade(copy)
            kept = (
                database.folder / f"before-restore-{time.time_ns() // 1_000_000}.sqlite3" if in_use else None
            )
            if kept:
                back_up(database, kept)
            with copy.write() as source, database.write() as target:
                erased_again = erase_again(source, erased)
                source.execute(delete(logins))
                names = source.scalars(select(studies.c.name)).all()
                for name in names:
                    log(source, "study", name, "restored from a backup")
                replace_rows(source, target)
                people = target.execute(select(func.count()).select_from(participants)).scalar_one()
    if database.is_sqlite:
        scrub(database)
    return Restored(len(names), people, erased_again, bool(erased), kept)


def _check(copy: Database, backup: Path) -> None:
    try:
        with copy.read() as connection:
            sound = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            ours = {"alembic_version", "sittings"} <= set(inspect(connection).get_table_names())
    except DatabaseError:
        sound = ours = False
    if not (sound and ours):
        raise UserError(f"{backup.name} is not a facematch backup, or is damaged. Nothing was changed.")
