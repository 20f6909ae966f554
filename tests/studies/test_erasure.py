import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from facematch.studies.maintenance.backups import back_up, has_data
from facematch.studies.maintenance.erasure import LARGEST_LEDGER, add_to_ledger, read_ledger
from facematch.studies.participation.consent import _CODE_LETTERS
from facematch.studies.participation.simulation import simulate
from tests.support.console import Experimenter
from tests.support.http import Bot, prolific_link
from tests.support.maintenance import another_lab, everything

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


def test_one_action_removes_a_person_from_every_wave_and_from_the_files_bytes(lab, client, study):
    before = lab.export(study)
    code = before["participants"][1]["participant"]
    receipt = (
        Experimenter(client, lab, studies=[study])
        .post(f"/studies/{study.name}/participants/{code}/erase")
        .text
    )

    assert "6 answers in wave 1, 2" in receipt
    assert "Backups and exports that someone took still hold them" in receipt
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
    with another_lab(request, onto) as new:
        new.run("restore", backup, "--ledger", lab.folder / "erased-codes.txt")
        assert new.export(study, recruiter_ids=True) == lab.export(study, recruiter_ids=True)
        assert len(list(simulate(new.database, study.name, 2, seed=1))) == 2


@pytest.fixture
def erased(any_lab, any_client):
    """A backup that holds two people, and their codes. Both have since been erased."""
    study = any_lab.short_study()
    for person in ("first", "second"):
        Bot(any_client, prolific_link(study, person))
    any_lab.run("backup", backup := any_lab.folder / "backup.sqlite3")
    for person in ("first", "second"):
        any_lab.run("erase", study.name, person, "--yes")
    return backup, (any_lab.folder / "erased-codes.txt").read_text().split()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_ledger_is_read_however_an_editor_saved_it(erased, request, tmp_path, encoding):
    backup, [first, second] = erased
    (ledger := tmp_path / "copy.txt").write_text(f"{first.lower()} \r\n\r\n{second}", encoding)
    with another_lab(request, "sqlite") as new:
        assert "0 participants; 2 erased again" in new.run("restore", backup, "--ledger", ledger).stdout
        # So they stay erased even if this installation's database is lost in its turn.
        assert read_ledger(new.folder / "erased-codes.txt") == {first, second}


def test_a_file_that_is_no_ledger_is_refused(erased, request, tmp_path):
    backup, [code, _] = erased
    with another_lab(request, "sqlite") as new:
        for content, cause in [
            (f"participant,wave\n{code},1\n".encode(), "line 1 is not a participant code"),
            (f"{code}\n{code[:-1]}\n".encode(), "line 2 is not a participant code"),
            (PERSON.encode(), "line 1 is not a participant code"),
            (backup.read_bytes(), "line 1 is not a participant code"),
            (b"", "it holds no participant code"),
            (bytes(LARGEST_LEDGER + 1), "it is larger than"),
        ]:
            (wrong := tmp_path / "wrong.txt").write_bytes(content)
            refusal = new.run("restore", backup, "--ledger", wrong, fails=True).stderr
            assert f"wrong.txt is not an erasure ledger: {cause}" in refusal
        assert not has_data(new.database)


@settings(max_examples=50, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    codes=st.lists(st.text(_CODE_LETTERS, min_size=9, max_size=9).map("P".__add__), min_size=2, max_size=5),
    encoding=st.sampled_from(["ascii", "utf-8-sig", "utf-16", "utf-16-be"]),
    ending=st.sampled_from(["", "\n", "\r\n"]),
)
def test_a_ledger_that_an_editor_saved_can_be_added_to(sqlite_lab, codes, encoding, ending):
    (ledger := sqlite_lab.folder / "erased-codes.txt").write_text("\n".join(codes[1:]) + ending, encoding)
    add_to_ledger(sqlite_lab.database, codes[:1])
    assert read_ledger(ledger) == set(codes)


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
