"""What a browser keeps, whom it talks to, and what it can learn."""

import re

from playwright.sync_api import expect

from tests.support.browser import FAST_DISPLAYS, stored_answers, stored_column
from tests.support.lab import EXITS, right_answer, wrong_answer

OWN_SECRETS = re.compile(r"[0-9a-f]{32}|\bP[A-Z2-9]{9}\b")  # the token and the participant code, both random


def test_nothing_is_stored_before_consent_or_on_declining(site, visit):
    study = site.lab.short_study(1, recruiter={"redirect_after_s": 600})
    visitor = visit(site.link(study))
    visitor.page.get_by_text("I do not agree").click()
    visitor.sees(EXITS["no_consent"])
    assert visitor.page.context.storage_state() == {"cookies": [], "origins": []}
    assert site.lab.export(study)["participants"] == []


def test_a_run_needs_no_cookie_and_no_third_party_and_tells_the_recruiter_no_address(site, visit):
    consent = "![A picture](https://pictures.example.org/logo.png)"
    study = site.lab.short_study(2, consent=consent, recruiter={"redirect_after_s": 0})
    visitor, requests = visit(), []
    visitor.page.context.new_cdp_session(visitor.page).send(
        "Emulation.setDocumentCookieDisabled", {"disabled": True}
    )
    visitor.page.on("request", lambda request: requests.append(request))
    visitor.open(site.link(study), FAST_DISPLAYS).agree().answer().sees("The recruiter")

    [outside] = [r for r in requests if not r.url.removeprefix("blob:").startswith(site.url)]
    assert outside.url.endswith(EXITS["finished"])
    assert "referer" not in outside.all_headers()
    assert visitor.page.context.cookies() == []


def overhear_a_run(site, visit, study, decide):
    """Every reply below the sitting's address until the last trial, without the sitting's own secrets."""
    heard = set()

    def overhear(route):
        reply = route.fetch()
        body = "" if "/images/" in route.request.url else reply.text()
        heard.add(OWN_SECRETS.sub("", f"{route.request.url} {body}"))
        route.fulfill(response=reply)

    visitor = visit().block("/[0-9a-f]{32}", overhear).open(site.link(study), FAST_DISPLAYS).agree()
    visitor.answer(9, decide).await_saved().reach_response().unblock()
    return visitor.shown, heard | {OWN_SECRETS.sub("", visitor.page.locator("#settings").inner_html())}


def test_what_a_browser_is_told_depends_on_no_key_order_or_answer_and_holds_no_code(site, visit):
    study = site.lab.short_study(8, checks=2)
    first_order, first_heard = overhear_a_run(site, visit, study, right_answer)
    second_order, second_heard = overhear_a_run(site, visit, study, wrong_answer)
    assert first_order != second_order
    assert first_heard == second_heard
    assert any("/open" in reply for reply in first_heard)
    assert not any(EXITS["finished"] in reply for reply in first_heard)


def test_an_id_alone_reopens_a_sitting_only_in_the_browser_that_began_it(site, visit, enter):
    study = site.lab.short_study(2, recruiter={"kind": "connect"})
    link = f"{site.url}/s/{study.name}?participantId=AB12"
    owner = enter(study, link=link).answer(1).await_saved()
    address = owner.page.url

    stranger = visit(link)
    stranger.sees("You have already started")
    assert address.rpartition("/")[2] not in stranger.page.content()
    owner.page.goto(link, wait_until="commit")
    expect(owner.page).to_have_url(address)


def test_on_a_lab_computer_the_next_person_starts_afresh_and_unsent_answers_stay_their_owner_s(site, visit):
    study = site.lab.short_study(3, recruiter={"kind": "lab", "exits": {}})
    link = f"{site.url}/s/{study.name}"
    computer = visit().open(link, FAST_DISPLAYS).block("/answers")

    def begin(code):
        expect(computer.page.get_by_label("ID")).to_be_empty()
        computer.page.get_by_label("ID").fill(code)
        computer.page.keyboard.press("Enter")
        computer.agree().sees("Instructions")

    begin("ann")
    computer.answer(2)
    token = computer.page.url.rpartition("/")[2]
    computer.open(link)
    begin("bob")
    assert token not in computer.page.content() + computer.page.url
    computer.unblock().answer().await_saved()

    assert stored_answers(site, study) == computer.given
    owners = stored_column(site, study, "participant")
    assert [owners.count(owner) for owner in dict.fromkeys(owners)] == [2, 3]
