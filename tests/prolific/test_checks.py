import time

import pytest

from facematch.studies.access.audit import read_log
from facematch.studies.review.overrides import set_withdrawn
from tests.support.http import Bot, agree, heading, prolific_link

REFUSAL = "We could not confirm your place"


def link(project, person, session=""):
    return prolific_link(project.study, person, session)


def test_only_the_persons_own_submission_in_this_study_gets_in(project, prolific):
    study_id = project.publish()
    real, other = prolific.start(study_id), prolific.start(study_id)
    elsewhere = prolific.start(prolific.duplicate(study_id, external_study_url="https://example.org/s/other"))
    for person, session in [
        ("madeup", "madeup"),
        ("madeup", ""),
        (real.person, "madeup"),
        (real.person, other.submission),
        (elsewhere.person, elsewhere.submission),
    ]:
        assert heading(agree(project.client, link(project, person, session))) == REFUSAL
    assert project.people() == []

    project.enter(real)
    Bot(project.client, link(project, other.person.upper()))  # typed in, with no submission id
    assert "2 confirmed, 0 waiting to be checked, 5 turned away" in project.launch()


def test_a_duplicate_or_a_part_of_the_study_on_prolific_counts_and_is_paid(project, prolific):
    study_id = project.publish()
    project.enter(prolific.start(prolific.duplicate(study_id, parent=study_id)))
    project.finish(prolific.duplicate(study_id, reward=500))
    project.finish(study_id)
    assert "Approve 2 and pay £8.00" in project.bill().text

    del prolific.studies[study_id]
    project.press("refresh")
    assert "Approve 1 and pay £5.00" in project.bill().text


def test_previews_simulations_plain_links_and_unconnected_groups_are_not_checked(new_project, prolific):
    project = new_project(groups={"dp": {}}, recruiter={"allow_plain_link": True})
    project.publish()
    study, ids = project.study, "PROLIFIC_PID=p&SESSION_ID=s"
    prolific.calls.clear()
    Bot(project.client, f"{study.link(preview=True)}&{ids}")
    Bot(project.client, f"/s/{study.name}")
    Bot(project.client, f"{study.link(group='dp').partition('&')[0]}&{ids}")
    project.lab.run("simulate", study.name, "-n", 2)
    project.sync()
    assert prolific.calls == []


def test_coming_back_saving_and_closed_entry_make_no_call(project, prolific):
    visit = prolific.start(project.publish())
    first = project.enter(visit)
    prolific.calls.clear()
    assert project.enter(visit).answer().address == first.address
    project.ada.post(f"{project.path}/launch", entry="pause", version=1)
    assert "not open" in agree(project.client, link(project, "late", "late")).text
    assert prolific.calls == []


@pytest.mark.parametrize("how", ["hang", "garbage", 401, 404, 429, 503])
def test_when_prolific_fails_people_get_in_within_two_seconds_and_are_checked_later(project, prolific, how):
    visit = prolific.start(project.publish())
    prolific.fail("*", how)
    began = time.monotonic()
    assert agree(project.client, link(project, visit.person, visit.submission)).status_code == 303
    assert time.monotonic() - began < 2
    assert "DONE1234" in project.enter(visit).answer().page().text
    assert "1 waiting to be checked" in project.launch()

    prolific.recover()
    project.sync()
    assert "1 confirmed, 0 waiting" in project.launch()


def test_launch_says_what_holds_the_checks_up_until_it_is_over(project, prolific):
    visit = prolific.start(project.publish())
    prolific.fail("*", 401)
    project.enter(visit)
    project.sync()
    assert "does not accept the token" in project.launch()
    prolific.recover()
    project.sync()
    assert "does not accept the token" not in project.launch()


def test_who_fails_later_is_stopped_and_shown_and_an_undoing_stands(project_on_each_database, prolific):
    project, lab = project_on_each_database, project_on_each_database.lab
    project.publish()
    prolific.fail("*", 503)
    impostor = Bot(project.client, link(project, "madeup", "madeup")).answer(1)
    lab.run("backup", backup := lab.folder / "backup.sqlite3")
    prolific.recover()
    project.sync()

    assert impostor.save(1).status_code == 410
    [person] = project.people()
    assert (person["status"], person["flags"]) == ("excluded", "unconfirmed")
    assert "1 failed later and marked withdrawn" in project.launch()
    assert "Failed the check with Prolific (1)" in project.bill().text
    assert (
        "had no such submission"
        in project.ada.get(f"{project.path}/participants/{person['participant']}").text
    )
    assert "the Prolific check" in [entry.actor for entry in read_log(lab.database, "study", project.name)]

    set_withdrawn(lab.database, project.name, "madeup", 1, False)
    lab.run("restore", backup, "--replace")
    project.sync()
    assert impostor.save(1).status_code == 200


def test_nobody_is_shut_out_once_the_study_is_deleted_there_or_disconnected(project, prolific):
    project.publish()
    project.press("disconnect")
    Bot(project.client, link(project, "first", "first"))
    project.publish()
    prolific.studies.clear()
    Bot(project.client, link(project, "second", "second"))
    project.sync()
    project.sync()
    assert "was deleted on Prolific" in project.launch()
    project.publish()
    project.sync()
    assert [person["status"] for person in project.people()] == ["pending", "pending"]
