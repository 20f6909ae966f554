from concurrent.futures import ThreadPoolExecutor

import pytest

from facematch.studies.prolific import api
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.support.console import Experimenter

NO_CODES = {"exits": {"finished": "DONE1234"}}


def codes(draft):
    return {e["code_type"]: (e["code"], e["actions"][0]["action"]) for e in draft["completion_codes"]}


def test_the_cost_comes_first_and_then_the_draft_has_the_link_codes_and_terms(new_project, prolific):
    project = new_project(recruiter=NO_CODES, quota=10, display={"devices": ["computer", "tablet"]})
    priced = project.words(project.price(reward="3,5"))
    assert "Total, with fees and VAT £49.00 Hourly rate £10.50" in priced
    assert (prolific.studies, project.study.version.number) == ({}, 1)

    assert "10 places at £3.50 for 20 min" in project.words(
        project.create(reward="3.5", description="a<b\n\nc")
    )
    [draft], exits = prolific.studies.values(), project.study.file.exits(1)
    assert draft["external_study_url"] == f"https://lab.example.org{project.study.link()}"
    assert codes(draft) == {
        "COMPLETED": ("DONE1234", "MANUALLY_REVIEW"),
        "NO_CONSENT": (exits["no_consent"], "REQUEST_RETURN"),
        "INCOMPATIBLE_DEVICE": (exits["incompatible"], "REQUEST_RETURN"),
        "OTHER": (exits["full"], "REQUEST_RETURN"),
    }
    wanted = ("status", "reward", "total_available_places", "device_compatibility", "description")
    assert [draft[key] for key in wanted] == [
        "UNPUBLISHED",
        350,
        10,
        ["desktop", "tablet"],
        "<p>a&lt;b</p><p>c</p>",
    ]


@pytest.mark.parametrize(
    ("currency", "shown", "least"),
    [("GBP", "£42.00", "£2.00"), ("USD", "US$42.00", "US$2.67"), (None, "42.00 in your Prolific", "2.00 in")],
)
def test_amounts_and_the_least_pay_follow_the_accounts_currency(
    new_project, prolific, currency, shown, least
):
    prolific.currency = currency
    project = new_project()
    assert shown in project.words(project.price())
    assert f"Pay {least}" in project.words(project.create(reward="1.99"))
    assert prolific.studies == {}


def test_faulty_terms_are_named_and_stay_in_the_form(new_project, prolific):
    project = new_project(quota=10)
    for terms, said in [
        ({"places": "11"}, "The quota is 10"),
        ({"places": "0"}, "places must be a whole number"),
        ({"minutes": "soon"}, "minutes must be a whole number"),
        ({"reward": "1,000"}, "such as 4.50"),
        ({"project": "lab/gone"}, "project: No such project"),
    ]:
        page = project.create(description="Mine.", **terms)
        assert (page.status_code, said in page.text, ">Mine.</textarea>" in page.text) == (422, True, True), (
            said
        )
    assert prolific.studies == {}
    project.publish()


def test_no_draft_is_made_with_a_link_that_participants_cannot_reach(project, prolific):
    ada = Experimenter(create_app(project.lab.database, WebConfig()).test_client(), project.lab)
    assert "cannot reach this link. This server has no public address" in project.launch(ada)
    assert "No draft can be made yet" in project.create(by=ada).text
    assert prolific.studies == {}


def test_no_draft_is_made_for_a_pretend_or_another_recruiter(new_project, prolific):
    assert "pretend recruiter" in new_project(recruiter={"pretend": True}).create().text
    assert "no such link" in new_project(recruiter={"kind": "open"}).create().text
    assert prolific.studies == {}


def test_an_account_with_no_project_is_told_so(project, prolific):
    prolific.has_projects = False
    assert "has no project" in project.ada.get(f"{project.path}/launch/prolific").text


def test_clicks_at_once_by_two_members_make_one_draft(project_on_each_database, prolific):
    project = project_on_each_database
    members = [project.ada, project.member("ada"), project.member("bo", prolific.add_user())]
    with ThreadPoolExecutor(3) as pool:
        pages = list(pool.map(lambda member: project.create(by=member).text, members))
    assert all("The draft is on Prolific" in page for page in pages)
    assert "no other was made" in project.create(reward="9").text
    assert prolific.count("POST studies") == 1


@pytest.mark.parametrize("how", ["drop", "hang", "garbage", 502])
def test_a_draft_whose_reply_was_lost_is_found_among_many(project, prolific, monkeypatch, how):
    monkeypatch.setattr(api, "CALL_S", 1)
    prolific.page_size = 1
    prolific.studies["old"] = {"id": "old", "name": "Old", "internal_name": None, "project": "lab-faces"}
    prolific.fail("POST studies", how, takes_effect=True)
    assert "The draft is on Prolific" in project.create().text
    assert prolific.count("POST studies") == 1


def test_a_draft_that_appears_late_is_used_and_none_is_sent_meanwhile(project, prolific):
    prolific.fail("POST studies", "drop", times=1)
    assert ["reply was lost" in project.words(project.create()) for _ in range(2)] == [True, True]
    [sent] = [call.body for call in prolific.calls if call.route == "POST studies"]
    prolific.studies["late"] = {**sent, "id": "late", "status": "UNPUBLISHED"}
    project.sync()
    assert "Publish it on Prolific" in project.launch()
    assert "reply was lost" not in project.launch()


def test_a_draft_that_never_appears_can_be_sent_again_later(project, prolific, wait):
    prolific.fail("POST studies", 500, times=1)
    project.create()
    wait(minutes=4)
    project.publish()
    assert len(prolific.studies) == 1


@pytest.mark.parametrize("status", [401, 429])
def test_a_refused_draft_can_be_sent_again_at_once(project, prolific, status):
    prolific.fail("POST studies", status, times=1)
    assert project.create().status_code == 422
    assert prolific.count("POST studies") == 1
    project.publish()


def test_after_a_restore_to_before_the_draft_it_is_found_with_the_same_codes(new_project, prolific):
    project = new_project(recruiter=NO_CODES)
    project.lab.run("backup", backup := project.lab.folder / "backup.sqlite3")
    project.publish()
    project.lab.run("restore", backup, "--replace")
    project.lab.database.close()
    assert "no longer agrees" not in project.create(by=project.member("ada")).text
    assert len(prolific.studies) == 1
    assert project.study.file.exits(1)["no_consent"] == codes(*prolific.studies.values())["NO_CONSENT"][0]


def test_a_draft_deleted_on_prolific_is_shown_and_can_be_made_again(project, prolific):
    project.create()
    prolific.studies.clear()
    assert "was deleted on Prolific" in project.press("refresh")
    project.publish()
    prolific.studies.clear()
    project.publish()  # before any round has noticed
    assert len(prolific.studies) == 1


def test_edits_after_the_draft_are_shown_and_sent_without_undoing_what_was_set_there(project, prolific):
    project.create()
    [draft] = prolific.studies.values()
    draft["completion_codes"][0]["actions"] = [{"action": "AUTOMATICALLY_APPROVE"}]
    recruiter = {"kind": "prolific", "exits": {"finished": "NEWCODE1"}}
    project.lab.edit(project.study, quota=4, recruiter=recruiter, display={"devices": ["computer"]})
    for said in ("Finished code, NEWCODE1", "10 places, but the quota is 4", "turns away: mobile, tablet"):
        assert said in project.launch()

    assert "no longer agrees" not in project.press("update")
    assert codes(draft)["COMPLETED"] == ("NEWCODE1", "AUTOMATICALLY_APPROVE")
    project.lab.edit(project.study, quota=50)
    assert "The quota is 50; places are added on Prolific" in project.press("update")
    assert (draft["total_available_places"], draft["device_compatibility"]) == (4, ["desktop"])


def test_once_published_it_is_the_codes_here_that_give_way(project):
    project.publish()
    project.lab.edit(project.study, recruiter={"kind": "prolific", "exits": {"finished": "NEWCODE1"}})
    assert "has been published" in project.press("update")
    assert "no longer agrees" not in project.press("adopt")
    assert project.study.file.exits(1)["finished"] == "DONE1234"


def test_each_group_gets_a_draft_with_its_own_link_and_quota(new_project, prolific):
    project = new_project(groups={"dp": {"quota": 3}})
    project.publish()
    assert "The quota is 3" in project.create("group=dp").text
    project.finish(project.publish("group=dp", places=3))
    assert [person["group"] for person in project.people()] == ["dp"]
    assert "Approve 1 and pay" in project.bill().text
    assert len(prolific.studies) == 2


def test_a_makers_dead_token_does_not_stop_another_member(project, prolific, wait):
    bo = project.member("bo", prolific.add_user())
    prolific.fail("POST studies", 500, times=1)
    project.create()
    del prolific.users[prolific.token]
    wait(minutes=4)
    assert "The draft is on Prolific" in project.create(by=bo).text
