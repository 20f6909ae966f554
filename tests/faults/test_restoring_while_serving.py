"""A restore and a server never use one database at the same time."""

import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import pytest
from sqlalchemy import text

from facematch.store.database import Database
from facematch.store.locking import LockedError
from facematch.studies.design.versions import save_study
from facematch.studies.loading import get_study
from tests.support.lab import Lab
from tests.support.maintenance import another_lab, everything
from tests.support.server import Server

IN_USE = "A facematch server or command is using this database"
RESTORING = "A backup is being restored"
# The real command, held up just before it commits.
STALLING = """
import time
from facematch.cli import main
from facematch.studies.maintenance import restoring

replace_rows = restoring.replace_rows
restoring.replace_rows = lambda *both: (replace_rows(*both), print(flush=True), time.sleep(200))
main()
"""


def back_up(lab):
    lab.short_study(name="faces")
    lab.run("backup", backup := lab.folder / "backup.sqlite3")
    return backup


def elsewhere(lab):
    """On PostgreSQL, the installation as another machine sees it, with a data folder of its own."""
    if lab.database.is_sqlite:
        return lab
    (folder := lab.folder / "another-machine").mkdir()
    return Lab(lab.database, folder)


@contextmanager
def restore_under_way(lab, backup):
    command = [sys.executable, "-c", STALLING, "restore", backup, "--replace"]
    with subprocess.Popen(command, env=os.environ | lab.environment, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


def end_sessions(lab):
    """End every other connection, as a restart of PostgreSQL does."""
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    with lab.database.write() as connection:
        connection.execute(
            text(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        )


def test_a_restore_is_refused_while_a_server_runs_and_not_after_it_is_killed(lab):
    backup = back_up(lab)
    lab.short_study(name="later")
    before = everything(lab)
    with Server(elsewhere(lab)):
        assert IN_USE in lab.run("restore", backup, "--replace", fails=True).stderr
        assert everything(lab) == before
        lab.run("backup", lab.folder / "while-serving.sqlite3")
    assert "Restored 1 study" in lab.run("restore", backup, "--replace").stdout


def test_nothing_starts_in_the_middle_of_a_restore_and_killing_it_changes_nothing(lab):
    backup, other = back_up(lab), elsewhere(lab)
    lab.short_study(name="later")
    before = everything(lab)
    with restore_under_way(lab, backup):
        with pytest.raises(AssertionError, match=RESTORING):
            (server := Server(other)).start()
        server.kill()
        assert RESTORING in other.run("study", "close", "faces", fails=True).stderr
        assert IN_USE in other.run("restore", backup, "--replace", fails=True).stderr

    assert everything(lab) == before
    lab.run("restore", backup, "--replace")
    assert list(lab.folder.glob("restoring-*")) == []  # The killed one's copy held everyone's data.


def test_an_idle_server_takes_the_lock_again_after_postgresql_restarts(request):
    this = "SELECT oid FROM pg_database WHERE datname = current_database()"
    locks = text(f"SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND database = ({this})")
    with another_lab(request, "postgres") as lab:
        backup = back_up(lab)
        with Server(elsewhere(lab)):
            end_sessions(lab)
            deadline = time.monotonic() + 20
            with lab.database.engine.connect() as connection:
                while not connection.scalar(locks) and time.monotonic() < deadline:
                    time.sleep(0.05)
            assert IN_USE in lab.run("restore", backup, "--replace", fails=True).stderr


def test_a_server_that_was_cut_off_during_a_restore_forgets_what_it_had_cached(request):
    def save_code(code):
        save_study(lab.database, get_study(lab.database, "faces").version.toml.replace("DONE1234", code))

    with (
        another_lab(request, "postgres") as lab,
        closing(Database(lab.database.engine.url, lab.folder, "shared")) as served,
    ):
        backup = back_up(lab)
        save_code("DISCARDED")
        assert get_study(served, "faces").file.exits(1)["finished"] == "DISCARDED"
        end_sessions(lab)
        with restore_under_way(lab, backup), pytest.raises(LockedError):
            get_study(served, "faces")
        lab.run("restore", backup, "--replace")
        lab.database.close()
        save_code("CURRENT")
        assert get_study(served, "faces").file.exits(1)["finished"] == "CURRENT"
