import fcntl
import os

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from facematch.errors import UserError
from facematch.store.schema import metadata
from facematch.store.upgrade import upgrade
from facematch.studies.maintenance.erasure import add_to_ledger, ledger_file


def test_the_migrations_build_the_schema_that_the_code_expects(lab):
    with lab.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_database_from_a_newer_release_is_left_alone(lab):
    with lab.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(UserError, match="newer facematch"):
        upgrade(lab.database)


def test_sqlite_commits_durably_on_macos_too(sqlite_lab):
    pragmas = ("journal_mode", "synchronous", "fullfsync")
    with sqlite_lab.database.read() as connection:
        assert [connection.exec_driver_sql(f"PRAGMA {p}").scalar() for p in pragmas] == ["wal", 2, 1]


def test_backups_and_the_ledger_are_flushed_from_the_drives_cache_on_macos(sqlite_lab, monkeypatch):
    flushed = set()
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda file, command: flushed.add((os.fstat(file).st_ino, command)))
    sqlite_lab.short_study()
    sqlite_lab.run("backup", backup := sqlite_lab.folder / "backup.sqlite3")
    add_to_ledger(sqlite_lab.database, ["PBBBBBBBBB"])
    assert flushed == {(file.stat().st_ino, 51) for file in (backup, ledger_file(sqlite_lab.database))}
