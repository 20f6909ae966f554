import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from facematch.store import schema
from facematch.studies.design.versions import set_open
from facematch.studies.loading import get_study
from facematch.studies.review.search import resume_links
from facematch.web import entry
from facematch.web.app import create_app
from facematch.web.config import WebConfig
from tests.support.http import Bot, agree, heading, prolific_link

SONA = "https://school.sona-systems.com/webstudy_credit.aspx?experiment_id=7&credit_token=abc&survey_code="


def count(lab, table):
    with lab.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))


def at_once(client, requests):
    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(lambda request: request(client.application.test_client()), requests))


def test_nothing_is_stored_before_consent_but_a_count_of_refusals(lab, client):
    study = lab.short_study()
    link = prolific_link(study)
    assert (client.get(link).status_code, client.head(link).status_code) == (200, 200)
    assert "cc=DECLINED" in client.post(link, data={"decision": "decline"}, follow_redirects=True).text
    assert "cc=NODEVICE" in client.post(link, data={"decision": "incompatible"}, follow_redirects=True).text

    assert (count(lab, schema.participants), get_study(lab.database, study.name).refusals) == (0, 1)


def test_ten_entries_at_once_make_one_sitting(lab, client):
    link = prolific_link(lab.short_study())
    replies = at_once(client, [lambda own: agree(own, link)] * 10)

    assert {reply.location for reply in replies} == {client.get(link).location}
    assert count(lab, schema.sittings) == 1


def test_an_open_links_form_sent_twice_makes_one_sitting(lab, client):
    link = f"/s/{lab.short_study(recruiter={'kind': 'open'}).name}"
    first, again, other = (agree(client, link, nonce=nonce * 16).location for nonce in "aab")
    assert first == again != other


def test_thirty_identical_browsers_behind_one_address_all_finish(lab, client):
    study = lab.short_study(recruiter={"kind": "open"})
    at_once(client, [lambda own: Bot(own, f"/s/{study.name}").answer()] * 30)
    assert [row["pairs_correct"] for row in lab.export(study)["participants"]] == ["4"] * 30


def test_entries_past_the_rate_limit_are_asked_to_try_again(lab, client, monkeypatch):
    monkeypatch.setattr(entry, "ENTRY_RATE", "2/minute")
    study = lab.short_study()
    replies = [agree(client, prolific_link(study, person)) for person in "abc"]
    assert [reply.status_code for reply in replies] == [303, 303, 429]
    assert heading(replies[2]) == "Please try again"


@pytest.mark.parametrize(
    "unfilled", ["", "%20", "{{%PROLIFIC_PID%}}", "%7B%7B%25PROLIFIC_PID%25%7D%7D", "a%00b"]
)
def test_an_unfilled_id_is_asked_for(lab, client, unfilled):
    link = prolific_link(lab.short_study(), unfilled)
    assert heading(client.get(link)) == heading(agree(client, link)) == "Your participant ID"
    assert count(lab, schema.sittings) == 0


def test_an_id_alone_reopens_nothing(lab, client):
    study = lab.short_study()
    bot = Bot(client, prolific_link(study, "Abc"))

    assert client.get(prolific_link(study, "abc@email.prolific.com")).location == bot.address
    for session in ("other", "", "{{%SESSION_ID%}}"):
        for reply in (client.get(link := prolific_link(study, "Abc", session)), agree(client, link)):
            assert heading(reply) == "You have already started"
            assert bot.address not in reply.text
    assert resume_links(lab.database, study.name, "ABC") == {1: bot.address}


def test_two_links_without_a_session_do_not_match_each_other(lab, client):
    link = prolific_link(lab.short_study(), session="")
    Bot(client, link)
    assert heading(client.get(link)) == "You have already started"


@pytest.mark.parametrize("pasted", ["XXXX", "%SURVEY_CODE%", "{id}"])
def test_sona_gets_its_survey_code_back_and_the_code_reopens_nothing(lab, client, pasted):
    study = lab.short_study(recruiter={"kind": "sona", "exits": {"finished": SONA + pasted}})
    link = f"/s/{study.name}?id=12345"
    assert "credit_token" not in client.get(link).text
    assert f'{SONA.replace("&", "&amp;")}12345"' in Bot(client, link).answer().page().text
    assert heading(client.get(link)) == "You have already started"


def test_connect_is_sent_to_the_pasted_address_whole(lab, client):
    address = "https://connect.cloudresearch.com/participant/project/AB12/complete"
    study = lab.short_study(recruiter={"kind": "connect", "exits": {"finished": address}})
    assert (
        f'href="{address}"'
        in Bot(client, f"/s/{study.name}?participantId=9F&assignmentId=1").answer().page().text
    )
    [ids] = lab.export(study, recruiter_ids=True)["recruiter_ids"]
    assert (ids["participantid"], ids["assignmentid"]) == ("9F", "1")


def test_a_quota_holds_against_a_rush(lab, client):
    study = lab.short_study(quota=3)
    replies = at_once(client, [lambda own, n=n: agree(own, prolific_link(study, n)) for n in range(10)])
    assert sorted(reply.status_code for reply in replies) == [200] * 7 + [303] * 3
    assert heading(client.get(prolific_link(study, "late"))) == "This study is full"


def test_an_abandoned_place_is_freed_and_its_holder_may_still_finish(lab, client, monkeypatch):
    study = lab.short_study(quota=2)
    Bot(client, prolific_link(study, "done")).answer()
    idle = Bot(client, prolific_link(study, "idle")).answer(1)
    assert [row["status"] for row in lab.export(study)["participants"]] == ["included", "pending"]

    later = time.time() + 2 * 3600 + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert [row["reasons"] for row in lab.export(study)["participants"]] == ["", "incomplete"]
    assert [agree(client, prolific_link(study, person)).status_code for person in "ab"] == [303, 200]
    assert "DONE1234" in idle.answer().page().text
    assert lab.export(study)["participants"][1]["status"] == "included"


def test_closing_stops_new_people_only(lab, client):
    study = lab.short_study()
    inside = Bot(client, prolific_link(study, "inside"))
    set_open(lab.database, study.name, False)

    assert heading(agree(client, prolific_link(study, "new"))) == "This study is not open"
    assert client.get(prolific_link(study, "inside")).location == inside.address
    assert "DONE1234" in inside.answer().page().text


def test_a_preview_needs_its_key_and_is_kept_apart_and_never_reaches_the_recruiter(lab, client):
    study = set_open(lab.database, lab.short_study().name, False)
    assert client.get(f"/s/{study.name}?preview=guess").status_code == 404
    last_page = Bot(client, study.link(preview=True)).answer().page().text

    assert 'href="/pretend-recruiter/' in last_page
    assert [len(lab.export(study, source)["participants"]) for source in ("live", "preview")] == [0, 1]


def test_the_consent_version_is_the_one_that_was_on_screen(lab, client):
    file = lab.study_file()
    study = set_open(lab.database, lab.save(file).name, True)
    lab.save({**file, "consent": "New words."})
    assert "New words." in client.get(prolific_link(study)).text
    agree(client, prolific_link(study, "early"), version=1)
    agree(client, prolific_link(study, "late"), version=2)
    assert [row["consent_version"] for row in lab.export(study)["participants"]] == ["1", "2"]


@pytest.mark.parametrize("path", ["/s/none", "/s/none/token", "/s/a%00b", "/s/a/b%00", "/nothing"])
def test_a_wrong_address_gets_plain_words(client, path):
    reply = client.get(path)
    assert (reply.status_code, heading(reply)) == (404, "This link does not work")


@pytest.mark.parametrize("stripped", [True, False])
def test_links_keep_the_public_addresss_path(any_lab, stripped):
    study = any_lab.short_study()
    client = create_app(any_lab.database, WebConfig("https://example.org/lab/faces")).test_client()
    link = ("" if stripped else "/lab/faces") + prolific_link(study)
    [style] = re.findall(r'"(/lab/faces/static/\w+/participant/style.css)"', client.get(link).text)
    assert client.head(style.removeprefix("/lab/faces") if stripped else style).status_code == 200
    assert agree(client, link).location.startswith(f"/lab/faces/s/{study.name}/")


def test_a_failing_database_shows_no_trace_and_logs_no_token(lab, client, caplog):
    bot = Bot(client, prolific_link(lab.short_study()))
    assert client.get("/healthz").status_code == 200
    with lab.database.write() as connection:
        connection.exec_driver_sql("ALTER TABLE studies RENAME TO gone")

    assert (bot.page().status_code, heading(bot.page())) == (500, "Please try again")
    assert client.get("/healthz").status_code == 503
    assert "Failed in runner.sitting_page" in caplog.text
    assert bot.address.rpartition("/")[2] not in caplog.text
