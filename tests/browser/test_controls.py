"""Answering by mouse, keyboard or touch, once a trial."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import ENDLESS, FAST_DISPLAYS, PHONE, PHONE_SIDEWAYS, stored_column
from tests.support.lab import EXITS, QUICK

UNTIMED = {**QUICK, "exposure_ms": 0}


def point_on_slider(page, share):
    box = page.locator(".track").bounding_box()
    return box["x"] + box["width"] * share, box["y"] + box["height"] / 2


def test_an_untouched_slider_has_no_thumb_and_gives_no_answer(site, enter):
    study = site.lab.short_study(1)
    visitor = enter(study).reach_response()
    visitor.page.click("button[value=same]")
    visitor.page.keyboard.press("f")
    visitor.sees("Please rate the similarity first")
    expect(visitor.page.locator(".thumb")).to_be_hidden()
    assert visitor.page.get_by_role("slider").get_attribute("aria-valuenow") is None

    visitor.page.mouse.move(*point_on_slider(visitor.page, 0.1))
    visitor.page.mouse.down()
    visitor.page.mouse.move(*point_on_slider(visitor.page, 0.795))
    visitor.page.mouse.up()
    visitor.page.mouse.move(*point_on_slider(visitor.page, 0.3))
    visitor.page.click("button[value=different]")
    visitor.sees(EXITS["finished"])
    [row] = site.lab.export(study)["trials"]
    assert (row["response"], row["rating"]) == ("different", "80")


@pytest.mark.parametrize(
    ("device", "settings"),
    [({}, QUICK), (PHONE, QUICK), (PHONE_SIDEWAYS, QUICK), (PHONE_SIDEWAYS, UNTIMED)],
    ids=["mouse", "touch", "touch sideways", "touch sideways untimed"],
)
def test_a_pointer_alone_finishes_without_scrolling_and_rates_1_50_and_100_in_one_action(
    site, visit, device, settings
):
    study = site.lab.short_study(3, settings=settings)
    visitor = visit(**device).open(site.link(study), FAST_DISPLAYS)
    page = visitor.page
    press, press_at = (page.tap, page.touchscreen.tap) if device else (page.click, page.mouse.click)
    press("#agree")
    press("#continue")
    for share in (-0.01, 0.5, 1.01):
        visitor.await_screen("response")
        expect(page.locator("button[value=different]")).to_be_in_viewport(ratio=1)
        press_at(*point_on_slider(page, share))
        press("button[value=different]")
    visitor.sees(EXITS["finished"])
    assert stored_column(site, study, "rating") == ["1", "50", "100"]


def test_a_keyboard_alone_finishes_and_rates_1_50_and_100_in_one_action(site, visit):
    study = site.lab.short_study(4)
    visitor = visit().open(site.link(study), FAST_DISPLAYS)
    keyboard = visitor.page.keyboard
    keyboard.press("Tab")
    keyboard.press("Enter")
    visitor.await_screen("pause")
    keyboard.press("Space")
    for keys in ("Home f", "5 J", "End Tab Enter", "ArrowLeft ArrowRight PageUp Tab Tab Space"):
        visitor.await_screen("response")
        for key in keys.split():
            keyboard.press(key)
    visitor.sees(EXITS["finished"])
    assert stored_column(site, study, "rating") == ["1", "50", "100", "61"]
    assert stored_column(site, study, "response") == ["same", "different", "same", "different"]


def test_the_digit_keys_of_a_french_keyboard_rate_without_shift(site, enter):
    study = site.lab.short_study(3)
    visitor = enter(study)
    keyboard = visitor.page.context.new_cdp_session(visitor.page)
    for key, code in (("&", "Digit1"), ("è", "Digit7"), ("à", "Digit0")):
        visitor.reach_response()
        keyboard.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": key, "code": code})
        visitor.page.keyboard.press("f")
    visitor.sees(EXITS["finished"])
    assert stored_column(site, study, "rating") == ["10", "70", "100"]


def test_a_held_key_gives_one_answer_and_passes_no_rest(site, enter):
    study = site.lab.short_study(4, settings={**QUICK, "slider": False, "rests": 1})
    visitor = enter(study).reach_response()
    keyboard = visitor.page.keyboard
    keyboard.down("f")
    visitor.await_screen("response")
    keyboard.down("f")
    keyboard.up("f")
    visitor.page.focus("button[value=different]")
    keyboard.down("Enter")
    visitor.sees("Take a short rest")
    keyboard.down("Enter")
    keyboard.up("Enter")
    visitor.await_saved().sees("Take a short rest")
    assert stored_column(site, study, "response") == ["same", "different"]


def test_input_during_the_exposure_is_ignored(site, visit):
    study = site.lab.short_study(1, settings=ENDLESS)
    visitor = visit(site.link(study)).agree().proceed().await_faces()
    visitor.page.keyboard.type("3f")
    visitor.page.mouse.dblclick(640, 360)
    visitor.page.keyboard.down("3")
    visitor.sit_out_display().page.keyboard.down("3")
    expect(visitor.page.locator(".thumb")).to_be_hidden()
    visitor.choose("different")
    visitor.sees(EXITS["finished"])
    assert stored_column(site, study, "response") == ["different"]


@pytest.mark.parametrize("wanted", [True, False])
def test_full_screen_is_the_study_s_choice(site, enter, wanted):
    visitor = enter(site.lab.short_study(1, display={"fullscreen": wanted})).reach_response()
    assert visitor.page.evaluate("Boolean(document.fullscreenElement)") == wanted


@pytest.mark.parametrize(
    "stand_in",
    ["undefined", "() => Promise.reject(new TypeError('Refused'))", "() => new Promise(() => {})"],
    ids=["missing", "refused", "unanswered"],
)
def test_full_screen_that_is_not_to_be_had_traps_nobody(site, enter, stand_in):
    visitor = enter(site.lab.short_study(1), f"Element.prototype.requestFullscreen = {stand_in}")
    visitor.answer().sees(EXITS["finished"])
