import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import select

from facematch.store.database import database_url
from facematch.store.schema import metadata
from facematch.studies.taking.simulation import simulate
from facematch.studies.upkeep.backups import back_up
from tests.conftest import open_lab
from tests.support.console import Experimenter
from tests.support.http import Bot, prolific_link

PERSON = "5f00aa11bb22cc33dd44ee55"


@pytest.fixture
def study(lab, client):
    study = lab.short_study(later_waves=[{"after_days": 0, "exits": {"finished": "SECOND"}}])
    for person in ("before", PERSON, "after"):
        bot = Bot(client, prolific_link(study, person, f"session-of-{person}")).answer()
        client.post(f"{bot.address}/events", json={"kind": "error", "message": f"error of {person}"})
    Bot(client, prolific_link(study, PERSON, "second", wave=2)).answer(2)
    lab.run(
        "participant", "override", study.name, PERSON, "excluded", "--wave", 1, "--note", f"About {PERSON}"
    )
    return study


def everything(lab):
    with lab.database.read() as connection:
        return str([connection.execute(select(table)).all() for table in metadata.sorted_tables]).encode()


def test_one_action_removes_a_person_from_every_wave_and_from_the_files_bytes(lab, client, study):
    before = lab.export(study)
    code = before["participants"][1]["participant"]
    receipt = (
        Experimenter(client, lab, studies=[study])
        .post(f"/studies/{study.name}/participants/{code}/erase")
        .text
    )

    assert "6 answers in wave 1, 2" in receipt
    assert "Older backups and exports still hold them" in receipt
    after = lab.export(study)
    for name in ("participants", "trials", "events"):
        assert after[name] == [row for row in before[name] if row["participant"] != code]
    stored = everything(lab) + b"".join(file.read_bytes() for file in lab.folder.glob("facematch.sqlite3*"))
    assert b"session-of-after" in stored
    assert (PERSON.encode() in stored, code.encode() in stored) == (False, False)
    assert (lab.folder / "erased-codes.txt").read_text() == f"{code}\n"


def test_a_restore_brings_back_everything_but_the_erased(lab, client, study, tmp_path):
    lab.run("backup", backup := tmp_path / "backups" / "monday.sqlite3")
    lab.run("erase", study.name, PERSON, input="y\n")
    expected = lab.export(study, recruiter_ids=True)
    Bot(client, prolific_link(study, "tuesday")).answer()

    assert "add --replace" in lab.run("restore", backup, fails=True).stderr
    assert "2 participants; 1 erased again" in lab.run("restore", backup, "--replace").stdout
    assert lab.export(study, recruiter_ids=True) == expected
    assert "DONE1234" in Bot(client, prolific_link(study, "wednesday")).answer().page().text
    [kept] = lab.folder.glob("before-restore-*")
    assert b"tuesday" in kept.read_bytes()


@pytest.mark.parametrize("onto", ["sqlite", "postgres"])
def test_a_backup_moves_an_installation_to_either_database(lab, study, tmp_path, request, onto):
    lab.run("backup", backup := tmp_path / "all.sqlite3")
    lab.run("erase", study.name, PERSON, "--yes")
    (folder := tmp_path / "new").mkdir()
    url = (
        request.getfixturevalue("postgres").create_database() if onto == "postgres" else database_url(folder)
    )
    for new in open_lab(url, folder):
        new.run("restore", backup, "--ledger", lab.folder / "erased-codes.txt")
        assert new.export(study, recruiter_ids=True) == lab.export(study, recruiter_ids=True)
        assert len(list(simulate(new.database, study.name, 2, seed=1))) == 2


def test_a_damaged_backup_changes_nothing(any_lab, tmp_path):
    any_lab.short_study()
    back_up(any_lab.database, whole := tmp_path / "whole.sqlite3")
    before = everything(any_lab)
    for content in (b"", b"not a database" * 100, whole.read_bytes()[:20_000]):
        (bad := tmp_path / "bad.sqlite3").write_bytes(content)
        assert "not a facematch backup" in any_lab.run("restore", bad, "--replace", fails=True).stderr
    assert everything(any_lab) == before


def test_a_backup_taken_while_people_answer_is_consistent(lab, client, tmp_path):
    study = lab.short_study(60)
    bots = [Bot(client.application.test_client(), prolific_link(study, n)) for n in range(3)]
    partial = 0
    with ThreadPoolExecutor() as pool:
        running = [pool.submit(bot.answer) for bot in bots]
        while not all(future.done() for future in running):
            back_up(lab.database, file := tmp_path / "during" / "backup.sqlite3")
            with closing(sqlite3.connect(file)) as copy:
                counts = "SELECT sum(answered), (SELECT count(*) FROM responses) FROM sittings"
                answered, stored = copy.execute(counts).fetchone()
            assert answered == stored
            partial += 0 < stored < 180
            shutil.rmtree(file.parent)
    assert partial
    assert [len(future.result().given) for future in running] == [60] * 3
