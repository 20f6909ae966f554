"""Large studies, made by copying a few people's rows, and a way into their console."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import URL

from benchmarks.support.servers import STUDY_NAME, Server
from facematch.store import schema
from facematch.store.database import Database
from facematch.studies.access.accounts import add_user, one_time_link


@contextmanager
def served_database(manifest: Path) -> Iterator[Database]:
    """The database of `serving_study(manifest)`."""
    folder = manifest.parent / "data"
    with closing(Database(URL.create("sqlite", database=f"{folder}/facematch.sqlite3"), folder)) as database:
        yield database


def multiply(database: Database, copies: int) -> str:
    """Copy everyone's rows under new ids, as live participants. Returns one person's code."""
    tables = [schema.participants, schema.sittings, schema.parts, schema.summaries]
    with database.write() as connection:
        run = connection.exec_driver_sql
        people = run("SELECT max(id) FROM sittings").scalar_one()
        run("UPDATE participants SET source = 'live', recruiter_id = lower(hex(randomblob(12)))")
        for table in [*tables, schema.trials, schema.responses]:
            ids = [name for name in table.c.keys() if name in ("id", "participant_id", "sitting_id")]  # noqa: SIM118
            changed = {name: f"{name} + :shift" for name in ids}
            changed |= {name: f"{name} || '-' || :shift" for name in ("code", "token", "recruiter_id")}
            values = ", ".join(changed.get(column.name, column.name) for column in table.c)
            into = f"{table.name} ({', '.join(table.c.keys())})"
            copy = f"INSERT INTO {into} SELECT {values} FROM {table.name} WHERE {ids[0]} <= {people}"
            run(copy, [{"shift": n * people} for n in range(1, copies)])
        code = str(run("SELECT code FROM participants ORDER BY id").scalar())
    with database.engine.connect() as connection:  # Or the server's next save would do this work.
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return code


def sign_in(server: Server, database: Database) -> str:
    """The cookie of a first user, who becomes a member of every study."""
    add_user(database, "experimenter", secrets.token_hex())
    with server.connect() as connection:
        connection.request("GET", one_time_link(database, "experimenter"))
        return connection.getresponse().headers["Set-Cookie"].partition(";")[0]


CONSOLE_PATH = f"/console/studies/{STUDY_NAME}"
