"""A page that a release served, and that is left open across the upgrade, loses no answer."""

import mimetypes
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest

from tests.support.browser import FAST_DISPLAYS, IMPATIENT, rate_pairs, stored_answers, stored_column
from tests.support.designs import entry
from tests.support.lab import EXITS, pairs
from tests.support.maintenance import RELEASES

PAGES = {file.parent.name: file for file in RELEASES.glob("*/page.zip")}
QUESTIONS = [
    {"name": "hand", "type": "choice", "text": "Hand?", "options": ["Left", "Right"]},
    {"name": "sleep", "type": "number", "text": "Hours?"},
]


@pytest.fixture(params=PAGES)
def enter_old_page(request, site, visit):
    """`enter_old_page(study)` consents, and gets the release's page once. Any later load gets today's."""
    with ZipFile(PAGES[request.param]) as archive:
        files = {f"/{name}": archive.read(name) for name in archive.namelist()}
    page = files.pop("/page.html")

    def send_file(route):
        path = urlsplit(route.request.url).path
        route.fulfill(body=files[path], content_type=mimetypes.guess_type(path)[0])

    def enter(study):
        visitor = visit()
        form = {"decision": "agree", "version": 1, "nonce": "a" * 32}
        address = visitor.page.request.post(site.link(study), form=form).url
        visitor.page.route(address, lambda route: route.fulfill(body=page, content_type="text/html"), times=1)
        visitor.page.route(lambda url: urlsplit(url).path in files, send_file)
        visitor.open(address, FAST_DISPLAYS, IMPATIENT)
        assert visitor.page.locator("script[type=module]").get_attribute("src") in files
        return visitor

    return enter


def test_an_old_page_finishes_on_the_new_server(site, enter_old_page):
    tests = ["pairs", {"test": "questions", "settings": {"questions": QUESTIONS}}]
    study = site.lab.open_study(tests, materials=pairs(3, 0))
    visitor = enter_old_page(study).answer(3)
    visitor.fill_in("Left", "7.5").sees(EXITS["finished"])

    export = site.lab.export(study)
    assert stored_answers(site, study) == visitor.given
    assert [(row["questions_hand"], row["questions_sleep"]) for row in export["participants"]] == [
        ("Left", "7.5")
    ]
    assert export["events"] == []


def test_new_scripts_send_the_answers_that_an_old_page_left_and_ask_none_again(site, enter_old_page):
    study = site.lab.short_study(4)
    visitor = enter_old_page(study).block("/answers").answer(3).reach_response()
    unanswered = visitor.shown[-1]
    assert stored_answers(site, study) == []

    visitor.page.reload()
    assert visitor.unblock().await_input() == "response"
    visitor.choose("same")
    visitor.sees(EXITS["finished"])
    assert stored_answers(site, study) == [*visitor.given, (str(unanswered), "same")]
    assert stored_column(site, study, "rating") == ["70"] * 4
    assert site.lab.export(study)["events"] == []


def test_new_scripts_send_the_revisions_that_an_old_page_left(site, enter_old_page, visit):
    study = site.lab.open_study([entry(site.lab, "proficiency")])
    visitor = enter_old_page(study).reach_response().block("/events")
    rate_pairs(visitor.page, 2, "4")
    visitor.page.reload()
    visitor.reach_response().unblock().await_saved()

    elsewhere = visit(visitor.page.url).reach_response()
    assert elsewhere.page.locator(".pages .rated").count() == 2
