import logging
import stat

import pytest

from facematch.studies.access.accounts import add_user, remove_user, reset_password
from facematch.studies.access.membership import remove_member
from facematch.studies.prolific.tokens import find_account
from tests.support.maintenance import everything


def token_files(lab):
    return list((lab.folder / "prolific-tokens").iterdir())


def test_a_token_is_in_one_private_file_and_no_page_log_export_or_backup(new_project, prolific, caplog):
    caplog.set_level(logging.DEBUG)
    project = new_project()
    visit = project.finish(project.publish())
    lab, token = project.lab, prolific.token
    lab.run("backup", lab.folder / "backup.sqlite3")
    lab.run("export", project.name, "--recruiter-ids", "--out", lab.folder / "export")

    [file] = token_files(lab)
    assert [stat.S_IMODE(each.stat().st_mode) for each in (file, file.parent)] == [0o600, 0o700]
    assert [f for f in lab.folder.rglob("*") if f.is_file() and token.encode() in f.read_bytes()] == [file]
    paths = ("/account", "/account/prolific", f"{project.path}/launch", f"{project.path}/launch/prolific")
    shown = [project.ada.get(path).text for path in paths]
    assert token not in str([shown, caplog.text, everything(lab), find_account(lab.database, "ada")])
    assert visit.submission not in caplog.text


@pytest.mark.parametrize(
    ("token", "said"), [("x" * 40, "does not accept"), ("two words, or more", "not a Prolific token")]
)
def test_a_refused_token_is_not_shown_and_leaves_the_old_one(project, prolific, token, said):
    page = project.ada.post("/account/prolific", token=token).text
    assert said in page
    assert token not in page
    assert find_account(project.lab.database, "ada").token == prolific.token


def test_replacing_or_removing_a_token_deletes_its_file(project, prolific):
    project.ada.post("/account/prolific", token=f" {(second := prolific.add_user())}\n")
    assert [file.read_text() for file in token_files(project.lab)] == [second]
    project.ada.post("/account/prolific", remove="yes")
    assert (token_files(project.lab), find_account(project.lab.database, "ada")) == ([], None)


def test_a_token_goes_with_its_account_and_a_namesake_does_not_inherit_it(project_on_each_database):
    project, database = project_on_each_database, project_on_each_database.lab.database
    project.publish()
    bo = project.member("bo")
    remove_user(database, "ada")
    assert token_files(project.lab) == []
    add_user(database, "ada", None)
    assert find_account(database, "ada") is None
    assert "Use my token" in project.launch(bo)


def test_whoever_resets_a_password_cannot_spend_with_that_accounts_token(project):
    reset_password(project.lab.database, "ada")
    assert (token_files(project.lab), find_account(project.lab.database, "ada")) == ([], None)


def test_a_restore_does_not_bring_back_a_removed_token(project):
    lab = project.lab
    lab.run("backup", lab.folder / "backup.sqlite3")
    project.ada.post("/account/prolific", remove="yes")
    lab.run("restore", lab.folder / "backup.sqlite3", "--replace")
    assert find_account(lab.database, "ada") is None


def test_a_former_members_token_is_no_longer_used(project, prolific):
    study_id, bo = project.publish(), project.member("bo")
    remove_member(project.lab.database, "study", project.name, "ada")
    prolific.calls.clear()
    project.enter(prolific.start(study_id))
    project.sync()
    assert prolific.calls == []
    assert "1 waiting to be checked" in project.launch(bo)

    stranger = project.member("cy", prolific.add_user("another"))
    assert "does not let this token" in project.press("take_over", by=stranger)
    assert "1 confirmed" in project.press("take_over", by=project.member("bo", prolific.add_user()))
