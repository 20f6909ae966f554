"""Connections and transactions, on SQLite or PostgreSQL."""

import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar, cast

from sqlalchemy import URL, Connection, Engine, Row, Table, create_engine, event, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from facematch.errors import UserError
from facematch.store.folders import setting, sqlite_file
from facematch.store.locking import LockedError, LockMode, RestoreLock
from facematch.store.schema import studies

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
_Job = tuple[Callable[[Connection], Any], Future[Any]]


# PostgreSQL allows 100 unless told otherwise, so this leaves room for four servers and their downloads.
CONNECTIONS_PER_SERVER = 20


class Database:
    """One installation's database, with its data folder and a cache of what cannot change."""

    def __init__(self, url: str | URL, folder: Path, lock: LockMode | None = None, workers: int = 1) -> None:
        """Connect on first use. `workers` is how many processes share one server's connections."""
        self.folder = folder  # for the little that is kept outside the database
        url = make_url(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(url) if self.is_sqlite else _postgres_engine(url, workers)
        self._lock = lock and RestoreLock(self.engine, folder, lock)
        # SQLite's own waiting polls and is unfair, so this process's writers queue here instead.
        self.write_turn: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        self._waiting: deque[_Job] = deque()
        self._writer = ThreadPoolExecutor(1)
        self._immutables: dict[Hashable, object] = {}
        if not self.is_sqlite:
            # The lock ends with the connections, so there may have been a restore since they were lost.
            event.listen(self.engine, "connect", lambda *_: self._immutables.clear())

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open one consistent snapshot, which blocks no writer."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                _begin(connection, "BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open one transaction, which is durable when the block ends."""
        with self.write_turn, self.engine.begin() as connection:
            if self.is_sqlite:
                _begin(connection, "BEGIN IMMEDIATE")
            yield connection

    def group_commit(self, work: Callable[[Connection], T]) -> T:
        """Run `work` in a commit shared with other waiting writers, and return once it is durable.

        It may be rolled back and run again.

        SQLite waits for the disk at each commit, so whatever queues up meanwhile shares the next one.
        """
        done: Future[T] = Future()
        if not self.is_sqlite:
            self._commit([(work, done)])
            return done.result()
        self._waiting.append((work, done))
        self._writer.submit(self._commit_waiting)
        return done.result()

    def _commit_waiting(self) -> None:
        if jobs := [self._waiting.popleft() for _ in range(len(self._waiting))]:
            self._commit(jobs)

    def _commit(self, jobs: list[_Job]) -> None:
        try:
            with self.write() as connection:
                results = [work(connection) for work, _ in jobs]
        except BaseException as error:
            if len(jobs) == 1:
                jobs[0][1].set_exception(error)
                return
        else:
            for (_, done), result in zip(jobs, results, strict=True):
                done.set_result(result)
            return
        for job in jobs:  # One's failure must not be the others'.
            self._commit([job])

    def is_reachable(self) -> bool:
        try:
            with self.read() as connection:
                connection.execute(select(studies.c.id).limit(1))
        except (SQLAlchemyError, LockedError):
            return False
        return True

    def stay_connected(self) -> None:
        """Keep a connection, and so the lock, while this process lives, even through a database restart."""

        def reconnect() -> None:
            while not (self.is_reachable() and self.is_sqlite):
                time.sleep(1)

        threading.Thread(target=reconnect, daemon=True).start()

    def immutable(self, key: Hashable, load: Callable[[], T]) -> T:
        """Load once what can never change, so that servers need not tell each other anything."""
        if (value := self._immutables.get(key)) is None:
            value = self._immutables[key] = load()
        return cast(T, value)

    def close(self) -> None:
        """Give up every connection and the lock. It can be used again, also after a fork."""
        self._writer.shutdown()
        self._writer = ThreadPoolExecutor(1)
        self.engine.dispose()
        self._immutables.clear()
        if self._lock:
            self._lock.release()


def _begin(connection: Connection, statement: str) -> None:
    # Straight to the driver: through SQLAlchemy this would cost a tenth of a save.
    cast(Any, connection.connection.driver_connection).execute(statement)


def _sqlite_engine(url: URL) -> Engine:
    # Opening a connection costs more than most requests, so keep enough for a rush, and reuse the warmest.
    pool = {"pool_size": 64, "max_overflow": -1, "pool_use_lifo": True}
    engine = create_engine(
        url, connect_args={"isolation_level": None, "timeout": 30}, hide_parameters=True, **pool
    )

    event.listen(engine, "connect", lambda connection, _: configure_sqlite(connection))
    return engine


def configure_sqlite(connection: sqlite3.Connection) -> None:
    """Make a connection's commits durable. Without fullfsync, macOS leaves them in the drive's cache."""
    durable = ("fullfsync=ON", "synchronous=FULL", "journal_mode=WAL")
    for pragma in (*durable, "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _postgres_engine(url: URL, workers: int) -> Engine:
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError(
            "FACEMATCH_DATABASE_URL must be a PostgreSQL address, such as postgresql://host/name."
        )
    try:
        url = url.set(drivername="postgresql+psycopg")
        pool = {"pool_size": max(2, CONNECTIONS_PER_SERVER // workers), "max_overflow": 0}
        return create_engine(url, pool_pre_ping=True, hide_parameters=True, **pool)
    except ImportError:
        raise UserError("PostgreSQL needs the `postgres` extra: install facematch[postgres].") from None


def insert_missing(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Store the rows whose key is not there yet."""
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    if rows:
        connection.execute(insert(table).on_conflict_do_nothing(), rows)


def insert_returning_id(connection: Connection, table: Table, row: dict[str, Any]) -> int:
    return int(cast(Any, connection.execute(table.insert(), row).inserted_primary_key)[0])


def database_url(folder: Path) -> str | URL:
    """Return the address of a data folder's database, making an empty SQLite file if it needs one."""
    if url := setting(folder, "FACEMATCH_DATABASE_URL"):
        return url
    return sqlite_url(sqlite_file(folder))


def sqlite_url(file: Path) -> URL:
    """Return a SQLite file's address, first making the file, as a private one, if it is missing."""
    if not file.exists():
        file.touch(mode=0o600)
    return URL.create("sqlite", database=str(file))
