import os

import pytest
from playwright.sync_api import expect

from facematch.demo.studies import install_demo
from facematch.studies.participation.recording import MOST_UNSENT
from tests.support.accessibility import serious_violations
from tests.support.browser import IMPATIENT, NO_STORAGE, PHONE, rate_pairs, stored_column
from tests.support.designs import entry
from tests.support.lab import pairs

ANY_OPTION = ":is(.options, .picks) button"


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name
    assert serious_violations(page) == [], name
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}-{page.viewport_size['width']}.png")


def drag(page, pixels):
    box = page.locator(".pictures").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + pixels, y, steps=3)
    page.mouse.up()


@pytest.mark.parametrize("device", [{}, PHONE], ids=["laptop", "phone"])
def test_demo_experts_shows_each_way_of_answering(site, enter, device):
    install_demo(site.lab.database)
    visitor = enter("demo-experts", **device)
    page = visitor.page

    def answer(count, name, act):
        for number in range(count):
            visitor.reach_response()
            if number == count - 1:
                look(page, name)
            act(number)

    answer(8, "rated", lambda n: page.keyboard.press(str(n % 5 + 1)))
    answer(4, "lineup", lambda n: page.click("button[value=absent]"))
    answer(4, "old-new", lambda n: page.keyboard.press("sn"[n % 2]))
    sorts = [
        lambda: (drag(page, 20), drag(page, -90)),
        lambda: drag(page, 90),
        lambda: page.keyboard.press("ArrowRight"),
        lambda: page.click("button[value=other]"),
    ]
    answer(4, "sorting", lambda n: sorts[n]())
    visitor.reach_response()
    page.fill("#zoom", "2")
    look(page, "proficiency")
    rate_pairs(page, 20)
    visitor.proceed().fill_in("12").sees("DEMODONE")

    export = site.lab.export("demo-experts")
    person = export["participants"][-1]
    trials = [row for row in export["trials"] if row["participant"] == person["participant"]]
    assert [row["rating"] for row in trials[:8]] == ["-2", "-1", "0", "1", "2", "-2", "-1", "0"]
    scores = (
        "lineup_correct",
        "recognition_sorting_correct",
        "proficiency_correct",
        "proficiency_minutes_spent",
    )
    assert [person[name] for name in scores] == ["2", "4", "13", "12.0"]


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("models", "Same person"),
        ("primates", "Same animal"),
        ("fingerprints", "Same finger"),
        ("efct", "Do not know"),
        ("pict", "Do not know"),
        ("candidate-list", "Not there"),
        ("mfft", "Not there"),
        ("unsw", "Seen before"),
    ],
)
def test_each_test_runs(site, enter, test, words):
    study = site.lab.open_study([entry(site.lab, test)])
    visitor = enter(study).reach_response()
    visitor.sees(words)
    visitor.page.locator(ANY_OPTION).last.click()
    visitor.reach_response().await_saved()
    [row] = [row for row in site.lab.export(study)["trials"] if row["kind"] == "test"]
    assert row["response"] == {"efct": "same", "pict": "same", "unsw": "new"}.get(
        test, "absent" if "Not there" in words else "different"
    )


def test_an_inverted_pair_is_upside_down_and_can_be_answered_while_it_shows(site, visit):
    install_demo(site.lab.database)
    tests = [
        {
            "test": "rated-pairs",
            "materials": "demo-rated",
            "settings": {"passes_ms": [600_000], "fixation_ms": 100},
        }
    ]
    visitor = visit().open(site.link(site.lab.open_study(tests)), IMPATIENT).agree()
    turns = []
    for _ in range(4):
        visitor.reach_response()
        turns.append(visitor.page.evaluate("getComputedStyle(document.images[0]).rotate"))
        visitor.page.keyboard.press("5")
    assert turns == ["none", "none", "180deg", "180deg"]


@pytest.mark.parametrize("scripts", [(), (NO_STORAGE,)], ids=["storage", "no storage"])
def test_every_revision_is_kept_and_the_last_one_counts_across_devices(site, enter, visit, scripts):
    study = site.lab.open_study([entry(site.lab, "proficiency")])
    link = site.link(study)
    first = enter(study, *scripts, link=link).reach_response()
    first.sees("Years between the photos: 2 to 8")
    if not scripts:
        first.block("/events")
    first.page.click(".options [value='-5']")
    rate_pairs(first.page, 2, "4")
    if not scripts:
        first.page.reload()
        first.reach_response().unblock().await_saved()

    second = visit(link).reach_response()
    page = second.page
    expect(page.locator(".pages .rated")).to_have_count(2)
    page.click("[aria-label='Pair 20, not answered']")
    page.get_by_role("button", name="Finish").click()
    expect(page.locator(".pages [aria-current]")).to_have_text("3")
    expect(page.get_by_role("alert")).to_contain_text("Still open: 3, 4, 5,")
    look(page, "gaps")
    rate_pairs(page, 18, "0")
    page.click("#go-back")
    page.click("[aria-label='Pair 1, answered']")
    expect(page.locator("[aria-pressed=true]")).to_have_attribute("value", "4")
    before = page.locator(".window img").first.bounding_box()["height"]
    page.fill("#zoom", "3")
    assert page.locator(".window img").first.bounding_box()["height"] == pytest.approx(3 * before)
    page.click(".options [value='-1']")
    page.click("[aria-label='Pair 20, answered']")
    page.get_by_role("button", name="Finish").click()
    second.proceed().fill_in("").sees("DONE1234")

    export = site.lab.export(study)
    assert [row["rating"] for row in export["trials"]] == ["-1", "4", *["0"] * 18, ""]
    assert [row["answer"] for row in export["events"] if row["sitting_position"] == "1"] == ["-5", "4", "-1"]


def submit_ratings(visitor):
    visitor.page.click("[aria-label='Pair 20, answered']")
    visitor.page.get_by_role("button", name="Finish").click()
    visitor.page.get_by_role("button", name="Submit").click()


@pytest.mark.parametrize("way_back", ["stays online", "reconnects", "reloads"])
def test_a_tab_left_open_cannot_overrule_ratings_changed_on_another_computer(site, enter, visit, way_back):
    study = site.lab.open_study([entry(site.lab, "proficiency")])
    link = site.link(study)
    old = enter(study, link=link).reach_response()
    rate_pairs(old.page, 20, "2")
    old.page.click("#go-back")
    old.await_saved()
    if way_back != "stays online":
        old.block("/(events|answers)")
        old.page.click("[aria-label='Pair 1, answered']")
        old.page.click(".options [value='5']")
        submit_ratings(old)
        old.sees("Saving your answers")

    new = visit(link).reach_response()
    rate_pairs(new.page, 2, "-3")
    new.await_saved()
    if way_back == "stays online":
        old.page.click("[aria-label='Pair 1, answered']")
    elif way_back == "reconnects":
        old.unblock()
    else:
        old.page.reload()
        old.unblock()
    if way_back != "reloads":
        old.sees("Continued elsewhere")
        old.await_saved().page.get_by_role("link", name="Continue here").click()
    old.reach_response().await_saved()
    assert site.lab.export(study)["trials"] == []

    submit_ratings(old)
    old.fill_in("").sees("DONE1234")
    assert stored_column(site, study, "rating") == ["-3", "-3", *["2"] * 18, ""]


def test_every_pair_of_a_long_review_may_have_been_seen_in_the_other_browser(site, enter, visit):
    settings = {"revisable": True, "passes_ms": [0]}
    study = site.lab.open_study(["rated-pairs"], materials=pairs(MOST_UNSENT + 2, 0), settings=settings)
    link = site.link(study)
    first = enter(study, link=link).reach_response()
    rate_pairs(first.page, MOST_UNSENT + 1)
    first.await_saved()
    second = visit(link, viewport={"width": 500, "height": 800}).reach_response()
    rate_pairs(second.page, 1)
    second.proceed().await_screen("form")

    assert set(stored_column(site, study, "interruptions")) == {""}
    *earlier, last = map(int, stored_column(site, study, "face_height_px"))
    assert (set(earlier), last) == ({400}, 296)
