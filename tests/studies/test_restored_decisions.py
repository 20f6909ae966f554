"""A restore turns the data back, but lets nobody in who has been shut out since."""

from types import SimpleNamespace

import pytest

from facematch.studies.access import accounts
from facematch.studies.access.audit import read_log
from facematch.studies.access.membership import add_member, list_members, remove_member
from facematch.studies.design.versions import save_study
from facematch.studies.loading import get_study
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.conftest import DATABASES
from tests.support.http import Bot, prolific_link
from tests.support.maintenance import another_lab, sign_in

OLD, NEW = "the old password", "the new password"
USERS = ("owner", "leaver", "guest")


@pytest.fixture(autouse=True)
def quick_hashes(monkeypatch):
    slow = accounts.generate_password_hash
    monkeypatch.setattr(
        accounts, "generate_password_hash", lambda password: slow(password, "pbkdf2:sha256:1")
    )


def monday(lab):
    """Fill an installation and back it up."""
    study, other = lab.short_study(name="faces"), lab.short_study(name="other")
    for user in USERS:
        accounts.add_user(lab.database, user, OLD)
        add_member(lab.database, "study", "faces", user)
    client = create_app(lab.database, WebConfig()).test_client()
    for person in ("stays", "withdraws", "returns"):
        Bot(client, prolific_link(study, person)).answer()
    lab.run("participant", "withdraw", "faces", "returns")
    under_way = Bot(client, prolific_link(study, "under-way")).answer(2)
    try_out = Bot(client, study.link(preview=True)).answer()
    lab.run("backup", backup := lab.folder / "monday.sqlite3")
    previews = [study.link(preview=True), try_out.address]
    return SimpleNamespace(backup=backup, under_way=under_way, previews=previews, other=other)


def tuesday(lab):
    lab.run("study", "close", "faces")
    lab.run("user", "remove", "leaver")
    remove_member(lab.database, "study", "faces", "guest")
    accounts.set_password(lab.database, "owner", NEW)
    accounts.add_user(lab.database, "newcomer", NEW)
    add_member(lab.database, "study", "faces", "newcomer")
    lab.run("participant", "withdraw", "faces", "withdraws")
    lab.run("participant", "withdraw", "faces", "returns", "--undo")


def state(lab, saved):
    lab.database.close()  # as stopping the server does
    app, export = create_app(lab.database, WebConfig()), lab.export("faces", recruiter_ids=True)
    ids = {row["participant"]: row["prolific_pid"] for row in export["recruiter_ids"]}
    return {
        "open": [name for name in ("faces", "other") if get_study(lab.database, name).is_open],
        "sign in": {user: p for user in (*USERS, "newcomer") for p in (OLD, NEW) if sign_in(app, user, p)},
        "members": list_members(lab.database, "study", "faces"),
        "old previews": [app.test_client().get(link).status_code for link in saved.previews],
        "withdrawn": [
            ids[row["participant"]] for row in export["participants"] if "withdrawn" in row["reasons"]
        ],
    }


MONDAY = {
    "open": ["faces", "other"],
    "sign in": dict.fromkeys(USERS, OLD),
    "members": ["guest", "leaver", "owner"],
    "old previews": [200, 200],
    "withdrawn": ["returns"],
}
TUESDAY = {
    "open": ["other"],
    "sign in": {"owner": NEW, "guest": OLD, "newcomer": NEW},
    "members": ["newcomer", "owner"],
    "old previews": [404, 404],
    "withdrawn": ["withdraws"],
}
SHUT = {"open": [], "sign in": {}, "old previews": [404, 404]}


def test_later_decisions_stand_and_are_named_however_often_a_backup_is_restored(lab):
    saved = monday(lab)
    tuesday(lab)
    preview = get_study(lab.database, "faces").link(preview=True)
    for _ in range(2):
        said = lab.run("restore", saved.backup, "--replace").stdout
        assert state(lab, saved) == TUESDAY
        for words in (
            "the closure of faces",
            "the removal of leaver",
            "the present password of owner",
            "the accounts added since: newcomer",
            "the present members of faces (newcomer, owner)",
            "the revoking of old preview links to faces",
            "1 person withdrawn since",
            "1 person reinstated since",
        ):
            assert f"Kept: {words}" in said
    assert get_study(lab.database, "faces").link(preview=True) == preview
    assert [e.action for e in read_log(lab.database, "study", "faces")].count("removed the member guest") == 1


def test_a_restore_can_be_undone(lab):
    saved = monday(lab)
    tuesday(lab)
    lab.short_study(name="later")
    add_member(lab.database, "study", "later", "guest")
    lab.run("restore", saved.backup, "--replace")
    assert list_members(lab.database, "study", "later") == []
    [replaced] = lab.folder.glob("before-restore-*")
    said = lab.run("restore", replaced, "--replace").stdout
    assert state(lab, saved) == TUESDAY
    assert "Closed: later. To let people in: facematch study open NAME" in said
    assert "Members are as in the backup: later (guest)" in said


def test_access_goes_back_when_asked_but_withdrawals_still_stand(any_lab):
    saved = monday(any_lab)
    tuesday(any_lab)
    said = any_lab.run("restore", saved.backup, "--replace", "--as-saved").stdout
    assert state(any_lab, saved) == MONDAY | {"withdrawn": ["withdraws"]}
    assert "Open: faces, other. Accounts: guest, leaver, owner." in said


def test_a_study_that_goes_back_to_an_earlier_version_is_named(any_lab):
    saved = monday(any_lab)
    save_study(any_lab.database, saved.other.version.toml.replace("DONE1234", "DONE5678"))
    assert (
        "the version has changed: other from 2 to 1"
        in any_lab.run("restore", saved.backup, "--replace").stdout
    )


@pytest.mark.parametrize("onto", DATABASES)
def test_where_nothing_is_known_entry_and_passwords_are_shut_until_asked_for(any_lab, request, onto):
    saved = monday(any_lab)
    tuesday(any_lab)
    saved.previews.append(get_study(any_lab.database, "faces").link(preview=True))
    with another_lab(request, onto) as new:
        said = new.run("restore", saved.backup).stdout
        assert state(new, saved) == MONDAY | SHUT | {"old previews": [404] * 3}
        for words in (
            "Closed: faces, other",
            "No password works for guest, leaver, owner",
            "mark later withdrawals again",
        ):
            assert words in said

        saved.under_way.client = (client := create_app(new.database, WebConfig()).test_client())
        assert "DONE1234" in saved.under_way.answer().page().text
        accounts.add_user(new.database, "stranger", NEW)
        assert "stranger" not in list_members(new.database, "study", "faces")
        client.get(accounts.one_time_link(new.database, "owner"))
        assert client.get("/console/studies/faces").status_code == 200

        new.run("restore", saved.backup, "--replace", "--as-saved")
        saved.previews.pop()
        assert state(new, saved) == MONDAY


def test_an_installation_that_knows_less_than_the_backup_undoes_none_of_its_decisions(any_lab, request):
    saved = monday(any_lab)
    tuesday(any_lab)
    any_lab.run("backup", newer := any_lab.folder / "tuesday.sqlite3")
    with another_lab(request, "sqlite") as new:
        new.run("restore", saved.backup, "--as-saved")
        new.run("participant", "withdraw", "faces", "stays")
        new.run("restore", newer, "--replace")
        # Either side's withdrawals stand. Only "other" and "guest" are as the installation knew them.
        expected = {
            "open": ["other"],
            "sign in": {"guest": OLD},
            "withdrawn": ["stays", "withdraws", "returns"],
        }
        assert state(new, saved) == TUESDAY | expected
        assert "leaver" not in accounts.list_users(new.database)


def test_the_move_to_postgresql_keeps_links_accounts_and_people_under_way(sqlite_lab, request):
    saved = monday(sqlite_lab)
    with another_lab(request, "postgres", sqlite_lab.folder) as moved:
        said = moved.run("restore", saved.backup).stdout
        assert state(moved, saved) == MONDAY
        assert "Open: faces, other. Accounts: guest, leaver, owner." in said
        saved.under_way.client = create_app(moved.database, WebConfig()).test_client()
        assert "DONE1234" in saved.under_way.answer().page().text
        moved.run("backup", later := moved.folder / "later.sqlite3")

    # The SQLite file that was left behind knows nothing of what happened on PostgreSQL.
    with another_lab(request, "postgres", sqlite_lab.folder) as rebuilt:
        rebuilt.run("restore", later)
        assert state(rebuilt, saved) == MONDAY | SHUT
