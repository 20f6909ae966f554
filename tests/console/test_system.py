import re

import pytest

from facematch.demo.studies import has_real_data
from facematch.studies.access import accounts
from facematch.studies.access.audit import read_log
from facematch.studies.access.membership import list_members
from tests.support.accessibility import serious_violations
from tests.support.console import Experimenter, csrf_token, member_link
from tests.support.http import Bot, prolific_link
from tests.support.maintenance import another_lab, sign_in
from tests.support.server import Server

PASSWORD = "a long enough password"


@pytest.fixture
def ada(any_lab, any_client):
    accounts.add_user(any_lab.database, "ada", PASSWORD)
    return Experimenter(any_client, any_lab, "ada")


def admins(lab):
    return [account.name for account in accounts.list_accounts(lab.database) if account.is_admin]


def link_in(page):
    return re.search(r"/console/welcome/[\w-]+", page.text)[0]


def choose(client, link, password=PASSWORD, again=None):
    form = {"csrf_token": csrf_token(client.get(link)), "password": password, "again": again or password}
    return client.post(link, data=form, follow_redirects=True)


def test_only_the_first_real_account_runs_the_installation(any_lab, any_client):
    study, demo = any_lab.short_study(), Experimenter(any_client, any_lab, "demo")
    accounts.invite(any_lab.database, "ada")
    accounts.add_user(any_lab.database, "bo", PASSWORD)
    assert admins(any_lab) == list_members(any_lab.database, "study", study.name) == ["ada"]
    assert "cannot be an administrator" in any_lab.run("user", "admin", "demo", fails=True).output
    assert (demo.get("/system").status_code, "System" in demo.get("/").text) == (404, False)


def test_the_demo_keeps_out_of_a_server_whose_owner_has_yet_to_choose_a_password(any_lab):
    accounts.invite(any_lab.database, "ada")
    assert has_real_data(any_lab.database)


def test_an_invitation_survives_being_opened_and_sets_one_password(ada, any_client):
    link = link_in(ada.post("/system/invite", name=" Bo "))
    assert "already" in ada.post("/system/invite", name="bo").text
    assert sign_in(any_client.application, "bo", "invited") is None
    scanner = any_client.application.test_client()
    token = csrf_token(scanner.get(link))
    assert scanner.get("/console/").status_code == 303
    assert choose(any_client, link, again="something else").status_code == 422
    assert choose(any_client, link, "short").status_code == 422

    assert choose(any_client, link).request.path == "/console/"
    assert any_client.get("/console/system").status_code == 404
    late = {"csrf_token": token, "password": PASSWORD * 2, "again": PASSWORD * 2}
    assert scanner.post(link, data=late, follow_redirects=True).status_code == 401
    assert sign_in(any_client.application, "bo", PASSWORD)


def test_a_reset_ends_the_password_the_logins_and_earlier_links(ada, any_lab, any_client, wait):
    accounts.add_user(any_lab.database, "bo", PASSWORD)
    bo = Experimenter(any_client, any_lab, "bo")
    first, second = (link_in(ada.post("/system/account?name=bo", action="reset")) for _ in range(2))
    assert (bo.get("/").status_code, sign_in(any_client.application, "bo", PASSWORD)) == (303, None)
    assert [any_client.get(link).status_code for link in (first, second)] == [401, 200]
    wait(hours=25)
    assert any_client.get(second).status_code == 401


def test_administrators_change_each_other_but_leave_nothing_without_an_owner(ada, any_lab, any_client):
    study = any_lab.short_study()
    bo = Experimenter(any_client, any_lab, "bo", [study])
    bo.post(f"/studies/{study.name}/members", remove="ada")
    assert ada.post("/system/account?name=ada", action="demote").status_code == 404
    for action, status in (("promote", 200), ("demote", 404)):
        ada.post("/system/account?name=bo", action=action)
        assert bo.get("/system").status_code == status
    assert f"only member of {study.name}" in ada.post("/system/account?name=bo", action="remove").text
    bo.post(f"/studies/{study.name}/members", user="ada")
    assert "bo is removed" in ada.post("/system/account?name=bo", action="remove").text


def test_a_downloaded_backup_restores_and_is_in_each_studys_log(ada, any_lab, any_client, request, tmp_path):
    study = any_lab.short_study()
    for person in ("stays", "leaves"):
        Bot(any_client, prolific_link(study, person)).answer()
    with ada.post("/system/backup") as download:
        (backup := tmp_path / "download").write_bytes(download.data)
    assert "downloaded a backup" in read_log(any_lab.database, "study", study.name)[0].action
    any_lab.run("erase", study.name, "leaves", "--yes")
    (ledger := tmp_path / "ledger").write_bytes(ada.get("/system/erased-codes.txt").data)
    with another_lab(request, "sqlite") as new:
        assert "1 participant; 1 erased again" in new.run("restore", backup, "--ledger", ledger).output
        assert admins(new) == ["ada"]


def test_a_restore_does_not_turn_back_who_runs_the_installation(ada, any_lab):
    accounts.add_user(any_lab.database, "bo", PASSWORD)
    any_lab.run("backup", backup := any_lab.folder / "backup.sqlite3")
    any_lab.run("user", "admin", "bo")
    any_lab.run("user", "admin", "ada", "--undo")
    any_lab.run("restore", backup, "--replace")
    assert admins(any_lab) == ["bo"]


@pytest.fixture
def server(any_lab):
    with Server(any_lab) as running:
        yield running


def test_the_system_pages_work_in_a_browser_on_a_phone(ada, server, visit):
    page = visit(server.url + member_link(server.lab), viewport={"width": 360, "height": 700}).page

    def check():
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.get_by_role("link", name="System").click()
    page.get_by_label("A new colleague").fill("newcomer")
    check()
    page.get_by_role("button", name="Invite").click()
    invitation = page.get_by_role("textbox").input_value()
    page.get_by_role("link", name="Back to System").click()
    page.get_by_role("link", name="newcomer").click()
    page.get_by_role("button", name="Make a new link").wait_for()
    check()
    page.goto(invitation)
    for label in ("Password, of", "The same again"):
        page.get_by_label(label).fill(PASSWORD)
    check()
    page.get_by_role("button", name="Save and sign in").click()
    page.get_by_role("link", name="newcomer").wait_for()
