import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from facematch.errors import UserError
from facematch.store.automatic_backups import KEPT_DAYS, list_backups
from facematch.store.damage import verify_checksum
from facematch.store.database import Database, sqlite_url
from facematch.store.upgrade import is_outdated, upgrade
from facematch.studies.access.accounts import list_accounts
from tests.conftest import DATABASES
from tests.store.test_releases import upgraded
from tests.support.http import Bot, prolific_link
from tests.support.maintenance import another_lab, overwrite, unpack


def rows_of(file):
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as raw:
        tables = raw.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        )
        return {name: set(raw.execute(f"SELECT * FROM {name}")) for [name] in tables.fetchall()}


@pytest.fixture
def released(tmp_path):
    return unpack("6a47377", "facematch.sqlite3", tmp_path)


@pytest.mark.parametrize("kind", DATABASES)
def test_a_migration_follows_a_whole_backup_which_erasure_reaches(request, released, kind):
    before = rows_of(released)
    with upgraded(request, released, kind) as lab:
        [(_, backup)] = list_backups(lab.folder)
        assert verify_checksum(backup)
        assert rows_of(backup) == before

        with lab.database.read() as connection:
            query = (
                "SELECT name, code FROM participants JOIN studies s ON s.id = study_id WHERE source = 'live'"
            )
            study, code = connection.exec_driver_sql(query).first()
        assert "No automatic backup holds them" in lab.run("erase", study, code, "--yes").output
    assert code.encode() not in backup.read_bytes()
    assert rows_of(backup)["alembic_version"] == before["alembic_version"]
    with another_lab(request, "sqlite") as new:
        assert f"{len(before['participants']) - 1} participants" in new.run("restore", backup).output
        assert list_backups(new.folder) == []


def test_servers_that_start_together_make_one_backup(released):
    def start(_):
        with closing(Database(sqlite_url(released), released.parent)) as database:
            upgrade(database)

    with ThreadPoolExecutor() as servers:
        list(servers.map(start, range(3)))
    [(_, backup)] = list_backups(released.parent)
    assert rows_of(backup)["alembic_version"] == {("0001",)}


def test_without_room_for_a_backup_nothing_is_migrated(released, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    with closing(Database(sqlite_url(released), released.parent)) as database:
        with pytest.raises(UserError, match=r"not upgraded.* too full: free \d+ MB more"):
            upgrade(database)
        assert is_outdated(database)


@pytest.mark.parametrize("kind", DATABASES)
@pytest.mark.parametrize(
    ("change", "admins"),
    [
        ("", ["owner"]),
        ("INSERT INTO users VALUES ('demo', 'a hash')", ["owner"]),
        ("INSERT INTO users VALUES ('colleague', 'a hash')", []),
        ("DELETE FROM members WHERE name = 'battery'", []),
        ("UPDATE users SET name = 'demo'; UPDATE members SET user_name = 'demo'", []),
    ],
)
def test_an_upgrade_makes_an_administrator_only_of_a_sole_account_that_sees_everything(
    request, released, kind, change, admins
):
    with closing(sqlite3.connect(released)) as raw:
        alone = "DELETE FROM {} WHERE {} <> 'owner';"
        tables = (("users", "name"), ("members", "user_name"), ("logins", "user_name"))
        raw.executescript("".join(alone.format(*table) for table in tables) + f"DELETE FROM logins; {change}")
    with upgraded(request, released, kind) as lab:
        assert [each.name for each in list_accounts(lab.database) if each.is_admin] == admins


def test_daily_backups_expire_but_never_for_a_damaged_one(any_lab, wait):
    any_lab.short_study()
    (any_lab.folder / "prolific-tokens").mkdir()
    (any_lab.folder / "prolific-tokens/ada").write_text("a-private-token")
    made = []
    for days in (0, KEPT_DAYS - 1, 2):
        wait(days=days)
        any_lab.run("backup", "--daily")
        made.append(list_backups(any_lab.folder)[-1])
    assert list_backups(any_lab.folder) == made[1:]
    assert b"a-private-token" not in made[-1].file.read_bytes()

    with any_lab.database.write() as connection:
        connection.exec_driver_sql("UPDATE materials SET hash = 'changed'")
    wait(days=2 * KEPT_DAYS)
    assert "damaged" in any_lab.run("backup", "--daily", fails=True).output
    assert sorted(any_lab.folder.glob("backups/[!.]*")) == [backup.file for backup in made[1:]]


def test_erasure_reaches_every_daily_backup_or_says_that_it_did_not(any_lab, any_client, wait, monkeypatch):
    study = any_lab.short_study()
    for person in ("stays", "leaves-first", "leaves-second"):
        Bot(any_client, prolific_link(study, person)).answer()
    for _ in range(3):
        wait(days=1)
        any_lab.run("backup", "--daily")
    damaged, *sound = (backup.file for backup in list_backups(any_lab.folder))
    overwrite(damaged, damaged.stat().st_size - 4, b"oops")

    def full_disk(*_):
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", full_disk)
        assert "could not be rewritten" in any_lab.run("erase", study.name, "leaves-first", "--yes").output
    assert "No automatic backup" in any_lab.run("erase", study.name, "leaves-second", "--yes").output
    assert sorted(any_lab.folder.glob("backups/[!.]*")) == sound
    for file in sound:
        assert (verify_checksum(file), file.stat().st_mode & 0o077) == (True, 0)
        assert (b"stays" in file.read_bytes(), b"leaves-" in file.read_bytes()) == (True, False)
