"""Read a database's revision, and run Alembic's migrations on it."""

from sqlalchemy import Connection, inspect, text

from facematch.errors import UserError
from facematch.paths import SHIPPED

_MIGRATIONS = SHIPPED / "migrations"


def _known_revisions() -> list[str]:
    return sorted(file.name.partition("_")[0] for file in (_MIGRATIONS / "versions").glob("[0-9]*.py"))


def read_revision(connection: Connection) -> str | None:
    """Return the revision of a database's schema, or None if it is empty."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def is_current(revision: str | None) -> bool:
    """Tell whether a revision is this release's, and refuse a later release's."""
    known = _known_revisions()
    if revision is not None and revision not in known:
        raise UserError("This database was written by a newer facematch. Upgrade facematch to open it.")
    return revision == known[-1]


def migrate(connection: Connection, revision: str = "head") -> None:
    """Run the migrations up to a revision, inside the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
