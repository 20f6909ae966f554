import os

import pytest
from playwright.sync_api import expect

from facematch.demo.studies import install_demo
from tests.support.accessibility import serious_violations
from tests.support.browser import IMPATIENT, NO_STORAGE, PHONE, stored_column
from tests.support.designs import entry
from tests.support.lab import pairs
from tests.support.running import OWN_QUESTIONS, memory

ELIGIBLE = ("yes", "yes", "no")


def answers(site, study):
    return [row["answer"] for row in site.lab.export(study)["answers"]]


def test_the_demo_runs_from_link_to_completion(site, enter):
    install_demo(site.lab.database)
    visitor = enter("demo", link=site.link("demo"), bypass_csp=True)
    page, checked = visitor.page, set()
    visitor.fill_in(*ELIGIBLE).fill_in("34", "female")
    while screen := visitor.await_input():
        look = page.evaluate(
            "document.querySelector('.controls, .question')?.className + document.images.length"
        )
        if look not in checked:
            checked.add(look)
            assert serious_violations(page) == []
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/demo-{len(checked)}.png")
        if screen == "pause":
            visitor.proceed()
        elif screen == "form":
            visitor.fill_in(*"2" * 10)
        elif page.query_selector(".picks"):
            page.keyboard.press("2")
        else:
            visitor.choose("same")

    visitor.sees("100 of 200 correct")
    page.click("#leave")
    visitor.sees("Pretend recruiter")
    [row] = site.lab.export("demo")["participants"]
    scores = (
        "completed",
        "age",
        "ofmt_long_correct",
        "ofmt_short_outcome",
        "cfmt_total",
        "pi20_total",
        "aq50_total",
    )
    assert [row[name] for name in scores] == ["true", "34", "100", "below range", "24", "50", "24"]


@pytest.mark.parametrize("pictures", [3, 1])
def test_a_face_is_picked_by_click_or_key_and_a_reload_buys_no_study_time_unnoticed(site, visit, pictures):
    settings = {"fixation_ms": 100, "view_ms": 600_000}
    study = site.lab.open_study(
        [entry(site.lab, "cfmt", memory(pictures), f"cfmt{pictures}", settings=settings)]
    )
    visitor = visit().open(site.link(study), IMPATIENT).agree().proceed().await_faces()
    page = visitor.page
    page.reload()
    visitor.sees("Paused")
    visitor.proceed()
    for view in range(3):
        page.wait_for_function(f"() => window.shown.length > {view}")
        visitor.await_faces().page.evaluate("document.getAnimations().forEach((each) => each.finish())")
    visitor.await_screen("response")
    box = page.locator(".pictures").bounding_box()
    page.mouse.click(box["x"] + box["width"] * 0.85, box["y"] + box["height"] / 2)
    visitor.await_input()
    page.keyboard.press("1")
    visitor.await_input()
    visitor.await_saved()

    assert stored_column(site, study, "response") == ["", "", "", "3", "1"]
    assert stored_column(site, study, "interruptions") == ["1", "0", "0", "0", "0"]


@pytest.mark.parametrize("scripts", [(), (NO_STORAGE,)], ids=["storage", "no storage"])
def test_a_half_filled_questionnaire_survives_a_reload_and_is_finished_by_keyboard(site, enter, scripts):
    study = site.lab.open_study([entry(site.lab, "pi20")])
    visitor = enter(study, *scripts).fill_in(*"1234512345")
    page = visitor.page
    visitor.sees("Page 2 of 2")
    for position in range(10, 14):
        page.check(f"[name='{position}'][value='4']")
    page.reload()
    expect(page.locator("input:checked")).to_have_count(4)

    page.click("#next")
    expect(page.get_by_text("Please answer this question.")).to_have_count(6)
    for _ in range(6):
        for key in ("Space", "ArrowRight", "Tab"):
            page.keyboard.press(key)
    page.keyboard.press("Enter")
    visitor.sees("DONE1234")
    assert answers(site, study) == list("1234512345" + "4444" + "222222")


def test_own_questions_fit_a_phone_and_refuse_a_number_out_of_range(site, enter):
    study = site.lab.open_study([{"test": "questions", "settings": {"questions": OWN_QUESTIONS}}])
    visitor = enter(study, bypass_csp=True, **PHONE).fill_in("Left", "-1", "25", " <b>fine</b> ", stays=True)
    visitor.sees("Please check this answer. It must be from 0 to 24.")
    assert visitor.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert serious_violations(visitor.page) == []
    visitor.page.fill("[data-number]", ".5")
    visitor.page.tap("#next")
    visitor.sees("DONE1234")
    assert answers(site, study) == ["Left", "-1", "0.5", "<b>fine</b>"]


@pytest.mark.parametrize("kind", ["prolific", "open"])
def test_a_screen_out_survives_reload_back_and_the_link(site, enter, kind):
    recruiter = {"kind": kind, "redirect_after_s": 600}
    study = site.lab.open_study(
        [{"test": "eligibility"}, "pairs"], materials=pairs(2, 0), recruiter=recruiter
    )
    link = site.link(study)
    visitor = enter(study, link=link).fill_in("no", "yes", "no")
    visitor.sees("SCREENED")
    for dodge in (visitor.page.reload, visitor.page.go_back, lambda: visitor.open(link)):
        dodge()
        visitor.sees("SCREENED")
    assert [row["reasons"] for row in site.lab.export(study)["participants"]] == ["ineligible"]


def test_one_browser_takes_two_waves_and_another_study_and_gets_three_right_codes(site, enter):
    def study(code, **more):
        return site.lab.short_study(
            2, recruiter={"exits": {"finished": code}, "redirect_after_s": 600}, **more
        )

    retest = study(
        "FIRST",
        later_waves=[{"after_days": 0, "exits": {"finished": "SECOND"}}, {"exits": {"finished": "X"}}],
    )
    visitor = enter(retest, link=site.link(retest, "abc"), timezone_id="Asia/Tokyo").answer()
    visitor.sees("FIRST")
    visitor.open(f"{site.link(retest, 'abc', 'session2')}&wave=2").agree().answer().sees("SECOND")
    visitor.open(site.link(study("OTHER"), "abc")).agree().answer().sees("OTHER")
    visitor.open(site.link(retest, "abc")).sees("FIRST")

    visitor.open(f"{site.link(retest, 'abc', 'session3')}&wave=3").sees("You are a little early")
    expect(visitor.page.locator("time")).not_to_contain_text("UTC")
    assert [row["wave"] for row in site.lab.export(retest)["participants"]] == ["1", "2"]
