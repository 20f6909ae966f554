"""Tell a damaged SQLite file from a sound one, by a backup's checksum and by what SQLite itself finds."""

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

# Places in the header, as https://www.sqlite.org/fileformat.html gives them. The last two are left to
# applications, so a backup with a checksum is still an ordinary SQLite file.
_JOURNAL_MODE, _USER_VERSION, _APPLICATION_ID = slice(18, 20), slice(60, 64), slice(68, 72)
_HEADER_SIZE = 100
_WAL, _MARK, _BLANK = b"\2\2", b"FMBK", bytes(4)


class DamageError(Exception):
    """A database is damaged; the message says where."""


def _checksum(file: BinaryIO) -> bytes:
    """Return the CRC-32 of every byte but those that store it."""
    file.seek(0)
    checksum = zlib.crc32(file.read(_USER_VERSION.start))
    file.seek(_USER_VERSION.stop)
    while chunk := file.read(1 << 20):
        checksum = zlib.crc32(chunk, checksum)
    return checksum.to_bytes(4)


def add_checksum(path: Path) -> None:
    """Store the checksum of a closed SQLite file in its header."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = DELETE")
    with path.open("rb+") as file:
        file.seek(_APPLICATION_ID.start)
        file.write(_MARK)
        checksum = _checksum(file)
        file.seek(_USER_VERSION.start)
        file.write(checksum)


def verify_checksum(path: Path) -> bool:
    """Raise DamageError if the checksum is wrong. Return whether the file has one."""
    with path.open("rb") as file:
        header = file.read(_HEADER_SIZE)
        # A backup that was put to use as a database has turned to WAL, and has rightly changed since.
        if header[_JOURNAL_MODE] == _WAL or header[_USER_VERSION] == header[_APPLICATION_ID] == _BLANK:
            return False
        if not header.startswith(b"SQLite format 3\0"):
            raise DamageError("it is not a SQLite file")
        if header[_USER_VERSION] != _checksum(file):
            raise DamageError("its checksum is wrong")
    return True


def check_structure(connection: Connection) -> None:
    """Raise DamageError unless a SQLite file's pages, indexes and foreign keys are sound."""
    if connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
        raise DamageError("its pages or indexes are inconsistent")
    if orphan := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise DamageError(f"a row of {orphan[0]} belongs to no row of {orphan[2]}")


def is_corrupt(error: DBAPIError) -> bool:
    """Tell whether SQLite failed because its file is malformed."""
    return _sqlite_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_caused_by_content(error: DBAPIError) -> bool:
    """Tell whether SQLite failed on what its file holds, and not on, say, a full disk."""
    # Python's own complaints, such as of text that is not UTF-8, have no code.
    codes = (0, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
    return isinstance(error.orig, sqlite3.Error) and (is_corrupt(error) or _sqlite_code(error) in codes)


def _sqlite_code(error: DBAPIError) -> int:
    return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
