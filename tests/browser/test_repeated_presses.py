"""Presses that run on from one screen do nothing on the next, and other presses lose no time."""

import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import FAST_DISPLAYS, TRUE_CLOCKS, stored_column
from tests.support.designs import entry
from tests.support.lab import QUICK

UNTIMED = {"fixation_ms": 100, "exposure_ms": 0, "slider": False}


class Hand:
    """Presses with times of its own, so that a slow machine cannot stretch the gaps between them."""

    def __init__(self, page):
        self.devtools = page.context.new_cdp_session(page)

    def drum(self, keys, seconds, gap=0.01):
        start = time.time()
        for count in range(round(seconds / gap)):
            at, key = start + count * gap, keys[count % len(keys)]
            time.sleep(max(0, at - time.time()))
            for kind in ("keyDown", "keyUp"):
                press = {"type": kind, "key": key, "code": key, "timestamp": at}
                self.devtools.send(
                    "Input.dispatchKeyEvent", press | ({"text": "\r"} if key == "Enter" else {})
                )

    def click_twice(self, target, meanwhile):
        """Click, wait for something, and click the same spot as if 0.4 s later, uncounted as by a finger."""
        box = target.bounding_box()
        spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        start = time.time()
        for at, then in ((start, meanwhile), (start + 0.4, lambda: None)):
            time.sleep(max(0, at - time.time()))
            for kind in ("mousePressed", "mouseReleased"):
                press = {"type": kind, **spot, "button": "left", "clickCount": 1, "timestamp": at}
                self.devtools.send("Input.dispatchMouseEvent", press)
            then()


@pytest.fixture
def begin(site, visit):
    def consent(study, hurried=True):
        visitor = visit().open(site.link(study), TRUE_CLOCKS, *[FAST_DISPLAYS] * hurried).agree()
        visitor.await_input()
        return visitor, Hand(visitor.page)

    return consent


@pytest.mark.parametrize(("test", "keys"), [("gfmt", "f"), ("gfmt", "fj"), ("cfmt", "1"), ("lineup", "123")])
def test_drumming_on_keys_gives_one_answer(site, begin, test, keys):
    study = site.lab.open_study([entry(site.lab, test)])
    visitor, hand = begin(study, hurried=test == "cfmt")  # A hurried gallery's cross would last only 5 ms.
    visitor.proceed().await_input()
    hand.drum(keys, 1.5)
    visitor.await_saved()
    assert [response for response in stored_column(site, study, "response") if response] in (["same"], ["1"])


def test_drumming_that_began_before_the_faces_answers_nothing(site, begin):
    study = site.lab.short_study(1, settings={**UNTIMED, "fixation_ms": 800})
    visitor, hand = begin(study)
    visitor.proceed()
    hand.drum("f", 1.5, gap=0.1)
    visitor.await_screen("response")
    visitor.page.keyboard.press("j")
    visitor.sees("DONE1234")
    assert stored_column(site, study, "response") == ["different"]


def test_a_first_press_counts_however_soon_it_comes(site, begin):
    study = site.lab.short_study(1, settings={**QUICK, "slider": False})
    visitor, _ = begin(study)
    visitor.page.evaluate(
        """new MutationObserver(() => {
          if (document.body.dataset.screen === "response")
            dispatchEvent(new KeyboardEvent("keydown", { key: "f" }));
        }).observe(document.body, { attributes: true })"""
    )
    visitor.proceed().sees("DONE1234")
    assert 0 <= float(*stored_column(site, study, "rt_ms")) < 100


def test_a_double_click_answers_one_trial(site, begin):
    study = site.lab.short_study(2, settings=UNTIMED)
    visitor, hand = begin(study)
    visitor.reach_response()
    time.sleep(0.5)
    hand.click_twice(visitor.page.locator("[value=same]"), lambda: visitor.await_screen("response"))
    visitor.page.keyboard.press("j")
    visitor.sees("DONE1234")
    assert stored_column(site, study, "response") == ["same", "different"]


def test_a_double_click_on_next_moves_on_by_one_pair(site, begin):
    visitor, hand = begin(site.lab.open_study([entry(site.lab, "proficiency")]))
    page = visitor.reach_response().page
    current = page.locator(".pages [aria-current]")
    time.sleep(0.5)
    hand.click_twice(page.locator("#next-pair"), lambda: expect(current).to_have_text("2"))
    page.click(".options [value='1']")
    expect(page.locator(".pages .rated")).to_have_text("2")


def test_enter_pressed_twice_skips_no_page_of_optional_questions(site, begin):
    questions = [{"name": f"q{n}", "text": "Any?", "type": "number", "required": False} for n in range(11)]
    visitor, hand = begin(site.lab.open_study([{"test": "questions", "settings": {"questions": questions}}]))
    page = visitor.page
    page.evaluate(
        """new MutationObserver(() => document.querySelector("#next")?.focus())
          .observe(document.querySelector("main"), { childList: true })"""
    )
    page.focus("#next")
    hand.drum(["Enter"], 0.6, gap=0.3)
    page.fill("[data-number]", "7")
    visitor.sees("Page 2 of 2")


def test_the_second_half_of_a_double_click_on_the_page_before_skips_no_instructions(site, visit):
    # With the clock stopped, the screen is new to the second click however slow this machine is.
    stopped = "performance.now = () => 0; Object.defineProperty(Event.prototype, 'timeStamp', { value: 0 })"
    visitor = visit().open(site.link(site.lab.short_study(1)), stopped).agree()
    visitor.page.hover("#continue")
    visitor.page.mouse.down(click_count=2)
    visitor.page.mouse.up(click_count=2)
    assert visitor.page.get_attribute("body", "data-screen") == "pause"
