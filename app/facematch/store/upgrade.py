"""Bring a database to this release's schema, after backing it up."""

from sqlalchemy import text

from facematch.errors import UserError
from facematch.store.automatic_backups import new_backup
from facematch.store.damage import check_structure
from facematch.store.database import Database
from facematch.store.migrations import is_current, migrate, read_revision
from facematch.store.snapshots import snapshot

_POSTGRES_LOCK = 0x66616365


def is_outdated(database: Database) -> bool:
    """Tell whether a database is an earlier release's. An empty one is not."""
    with database.read() as connection:
        revision = read_revision(connection)
    return revision is not None and not is_current(revision)


def upgrade(database: Database, is_copy: bool = False) -> None:
    """Run the pending migrations, all or none, after a backup unless this is only a working copy.

    Several servers may call it at once: one backs up and migrates while the others wait. A damaged SQLite
    file raises DamageError, and is left as it is.
    """
    with database.read() as connection:
        if is_current(read_revision(connection)):
            return
    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})"))
        if not is_copy and is_outdated(database):
            _back_up(database)
        migrate(connection)


def _back_up(database: Database) -> None:
    try:
        with (
            new_backup(database, "before-upgrade") as file,
            snapshot(database, file) as copy,
            copy.read() as connection,
        ):
            check_structure(connection)
    except UserError as error:
        raise UserError(
            f"The database was not upgraded, because it must first be backed up. {error}"
        ) from None
