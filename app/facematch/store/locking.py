"""The lock that keeps a restore apart from every server and command that uses the same database.

The operating system or PostgreSQL ends it with its process, so a crash leaves none behind.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

from sqlalchemy import Engine, event

from facematch.errors import UserError

LockMode = Literal["shared", "exclusive"]

_POSTGRES_KEY = 0x66616366
# A server that was stopped a moment ago may not have let go yet.
_WAIT_S = {"shared": 0, "exclusive": 2}
_REFUSALS = {
    "shared": "A backup is being restored into this database. Try again when that has finished.",
    "exclusive": "A facematch server or command is using this database, here or on another machine. "
    "Stop every one, and try again. Nothing was changed.",
}
# Or PostgreSQL would keep for two hours the lock of a machine that has lost power.
_NOTICE_LOST_MACHINES = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3; "
    "SET tcp_user_timeout = '60s'"
)


class LockedError(UserError):
    pass


class RestoreLock:
    """The lock against a restore.

    It is taken whenever the engine connects, so that no connection is ever without it.
    """

    def __init__(self, engine: Engine, folder: Path, mode: LockMode) -> None:
        self._mode = mode
        self._file = folder / "restore.lock"
        self._holder: sqlite3.Connection | None = None
        self._turn = threading.Lock()
        if engine.dialect.name == "sqlite":
            event.listen(engine, "do_connect", lambda *_: self._acquire(self._try_file))
        else:
            event.listen(engine, "connect", lambda new, _: self._acquire(partial(self._try_session, new)))

    def release(self) -> None:
        """Let go of SQLite's lock. PostgreSQL's ends with the engine's connections."""
        with self._turn:
            if self._holder:
                self._holder.close()
                self._holder = None

    def _acquire(self, attempt: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _WAIT_S[self._mode]
        while not attempt():
            if time.monotonic() >= deadline:
                raise LockedError(_REFUSALS[self._mode])
            time.sleep(0.05)

    def _try_file(self) -> bool:
        """Hold a transaction on an empty SQLite file, which gives a shared lock on Windows too."""
        with self._turn:
            if self._holder:
                return True
            holder = sqlite3.connect(self._file, timeout=0, isolation_level=None, check_same_thread=False)
            try:
                holder.execute("PRAGMA journal_mode = OFF")
                holder.execute("BEGIN EXCLUSIVE" if self._mode == "exclusive" else "BEGIN")
                holder.execute("SELECT * FROM sqlite_master").fetchall()
            except sqlite3.Error as error:
                holder.close()
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    return False
                raise UserError(f"{self._file} cannot be locked: {error}.") from None
            self._holder = holder
            return True

    def _try_session(self, connection: Any) -> bool:
        function = "pg_try_advisory_lock" if self._mode == "exclusive" else "pg_try_advisory_lock_shared"
        connection.execute(_NOTICE_LOST_MACHINES)
        [is_held] = connection.execute(f"SELECT {function}({_POSTGRES_KEY})").fetchone()
        connection.commit()
        return bool(is_held)
