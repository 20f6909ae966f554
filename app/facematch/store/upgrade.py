"""Bring a database to this release's schema."""

from sqlalchemy import Connection, inspect, text

from facematch.errors import UserError
from facematch.paths import SHIPPED
from facematch.store.database import Database

_MIGRATIONS = SHIPPED / "migrations"
_POSTGRES_LOCK = 0x66616365


def upgrade(database: Database) -> None:
    """Run the pending migrations. Several servers may call it at once: one migrates while the others wait."""
    known = sorted(file.name.partition("_")[0] for file in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
    with database.read() as connection:
        current = _revision(connection)
    if current == known[-1]:
        return
    if current is not None and current not in known:
        raise UserError("This database was written by a newer facematch. Upgrade facematch to open it.")

    from alembic import command
    from alembic.config import Config

    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(text(f"SELECT pg_advisory_xact_lock({_POSTGRES_LOCK})"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision
