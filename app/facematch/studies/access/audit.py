"""The audit log, and the user who is acting. An entry names people by participant code only."""

import time
from contextvars import ContextVar
from typing import Literal

from sqlalchemy import Connection, insert, select

from facematch.store.database import AnyRow, Database
from facematch.store.schema import audit_log

Subject = Literal["study", "materials", "user"]

# The signed-in user. None is the command line, whose user has the database itself.
actor: ContextVar[str | None] = ContextVar("actor", default=None)


def log(connection: Connection, kind: Subject, name: str, action: str, by: str = "") -> None:
    """Add an entry to the audit log, inside the transaction that makes the change."""
    entry = {"actor": by or actor.get() or "command line", "kind": kind, "name": name, "action": action}
    connection.execute(insert(audit_log), {**entry, "done_at": time.time()})


def log_now(database: Database, kind: Subject, name: str, action: str) -> None:
    """Add an entry in a transaction of its own, for an action that only reads, such as an export."""
    with database.write() as connection:
        log(connection, kind, name, action)


def read_log(database: Database, kind: Subject, name: str, skip: int = 0, count: int = 200) -> list[AnyRow]:
    query = select(audit_log).where(audit_log.c.kind == kind, audit_log.c.name == name)
    with database.read() as connection:
        return list(connection.execute(query.order_by(audit_log.c.id.desc()).offset(skip).limit(count)))
