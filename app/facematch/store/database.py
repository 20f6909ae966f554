"""Connections and transactions, on SQLite or PostgreSQL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar, cast

from platformdirs import user_data_path
from sqlalchemy import URL, Connection, Engine, Row, Table, create_engine, event, make_url, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import SQLAlchemyError

from facematch.errors import UserError
from facematch.store.schema import studies

T = TypeVar("T")
AnyRow = Row[*tuple[Any, ...]]
_Job = tuple[Callable[[Connection], Any], Future[Any]]


class Database:
    def __init__(self, url: str | URL, folder: Path) -> None:
        self.folder = folder  # for the little that is kept outside the database
        url = make_url(url)
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(url) if self.is_sqlite else _postgres_engine(url)
        # SQLite's own waiting polls and is unfair, so this process's writers queue here instead.
        self.write_turn: AbstractContextManager[Any] = threading.Lock() if self.is_sqlite else nullcontext()
        self._waiting: deque[_Job] = deque()
        self._writer = ThreadPoolExecutor(1)
        self._immutables: dict[Hashable, object] = {}

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot, which blocks no writer."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                _begin(connection, "BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, durable when the block ends."""
        with self.write_turn, self.engine.begin() as connection:
            if self.is_sqlite:
                _begin(connection, "BEGIN IMMEDIATE")
            yield connection

    def write_together(self, work: Callable[[Connection], T]) -> T:
        """Returns once `work` is durable. It may be rolled back and run again.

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
        except SQLAlchemyError:
            return False
        return True

    def immutable(self, key: Hashable, load: Callable[[], T]) -> T:
        """Load once what can never change, so that servers need not tell each other anything."""
        if key not in self._immutables:
            self._immutables[key] = load()
        return cast(T, self._immutables[key])

    def close(self) -> None:
        """It can be used again, also after a fork."""
        self._writer.shutdown()
        self._writer = ThreadPoolExecutor(1)
        self.engine.dispose()


def _begin(connection: Connection, statement: str) -> None:
    # Straight to the driver: through SQLAlchemy this would cost a tenth of a save.
    cast(Any, connection.connection.driver_connection).execute(statement)


def _sqlite_engine(url: URL) -> Engine:
    # Opening a connection costs more than most requests, so keep enough for a rush, and reuse the warmest.
    pool = {"pool_size": 64, "max_overflow": -1, "pool_use_lifo": True}
    engine = create_engine(
        url, connect_args={"isolation_level": None, "timeout": 30}, hide_parameters=True, **pool
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres_engine(url: URL) -> Engine:
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise UserError(
            "FACEMATCH_DATABASE_URL must be a PostgreSQL address, such as postgresql://host/name."
        )
    try:
        url = url.set(drivername="postgresql+psycopg")
        return create_engine(url, pool_size=8, pool_pre_ping=True, hide_parameters=True)
    except ImportError:
        raise UserError("PostgreSQL needs the `postgres` extra: install facematch[postgres].") from None


def insert_missing(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    """Store the rows whose key is not there yet."""
    insert = sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert
    if rows:
        connection.execute(insert(table).on_conflict_do_nothing(), rows)


def insert_returning_id(connection: Connection, table: Table, row: dict[str, Any]) -> int:
    return int(cast(Any, connection.execute(table.insert(), row).inserted_primary_key)[0])


def data_folder(chosen: Path | None) -> Path:
    folder = (chosen or Path(os.environ.get("FACEMATCH_DATA") or user_data_path("facematch"))).absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def database_url(folder: Path) -> str | URL:
    if url := os.environ.get("FACEMATCH_DATABASE_URL"):
        return url
    file = folder / "facematch.sqlite3"
    if not file.exists():
        file.touch(mode=0o600)
    return URL.create("sqlite", database=str(file))
