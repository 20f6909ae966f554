"""Faces fit any window, are never silently too small, and have their size recorded."""

import html
import json
import os
import re
from itertools import product

import pytest
from playwright.sync_api import expect

from tests.support.browser import ENDLESS, PHONE, PHONE_SIDEWAYS, rate_pairs, stored_column
from tests.support.designs import entry
from tests.support.lab import EXITS, QUICK, pairs
from tests.support.running import lineups, memory

LAPTOP = {"viewport": {"width": 1366, "height": 650}}
TABLET = {**PHONE, "viewport": {"width": 820, "height": 1100}}
WINDOWED = {"fullscreen": False}
# Safari keeps devicePixelRatio and the window's outer size when it zooms.
AS_SAFARI = """
Object.defineProperty(navigator, "vendor", { value: "Apple Computer, Inc." });
Object.defineProperty(window, "outerWidth", { value: 1280 });
"""
BOXES = "(nodes) => nodes.map((node) => node.getBoundingClientRect().toJSON())"
BROKEN_WORDS = """() => [...document.querySelectorAll(".options bdi")].flatMap(({ firstChild: label }) =>
  [...label.data.matchAll(/\\p{L}+/gu)].filter(({ 0: word, index }) => {
    const range = new Range();
    range.setStart(label, index);
    range.setEnd(label, index + word.length);
    const [line, ...more] = range.getClientRects();
    const button = label.parentElement.closest("button").getBoundingClientRect();
    const sticksOut = line.left < Math.max(button.left, 0) || line.right > Math.min(button.right, innerWidth);
    return more.length || sticksOut;
  }).map(([word]) => word))"""


def resize(page, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_function(f"() => innerWidth === {width}")
    page.evaluate("new Promise(requestAnimationFrame)")


def face_height(page):
    return page.locator(".faces img").first.bounding_box()["height"]


def keep_screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}-{page.viewport_size['width']}.png")


@pytest.mark.parametrize("exposure_ms", [0, 600_000], ids=["untimed", "timed"])
def test_a_window_shrunk_in_a_trial_is_refitted_and_recorded_and_holds_up_the_next(site, visit, exposure_ms):
    settings = {**QUICK, "exposure_ms": exposure_ms, "slider": False}
    study = site.lab.short_study(2, settings=settings, display=WINDOWED)
    visitor = visit(site.link(study)).agree().proceed().await_faces()
    page = visitor.page

    def answer():
        (visitor.sit_out_display() if exposure_ms else visitor.await_faces()).choose("same")

    resize(page, 246, 720)
    assert face_height(page) == 135
    resize(page, 260, 720)
    answer()
    visitor.sees("The window is too small")
    visitor.proceed().sees("The window is too small")
    assert len(visitor.shown) == 1
    resize(page, 1280, 720)
    visitor.proceed()
    answer()
    visitor.sees(EXITS["finished"])
    assert stored_column(site, study, "face_height_px") == ["135", "400"]
    assert stored_column(site, study, "resizes") == ["2", "0"]


def test_leaving_full_screen_is_recorded_on_that_trial(site, enter):
    study = site.lab.short_study(3)
    visitor = enter(study).answer(1).reach_response()
    visitor.page.evaluate("document.exitFullscreen()")
    visitor.answer()
    assert stored_column(site, study, "resizes") == ["0", "1", "0"]


def test_a_review_records_each_pair_s_least_size(site, enter):
    study = site.lab.open_study([entry(site.lab, "proficiency")], display=WINDOWED | {"face_height_px": 300})
    visitor = enter(study).reach_response()
    page = visitor.page
    page.click(".options [value='1']")
    resize(page, 400, 720)
    least = face_height(page)
    assert least < 300
    resize(page, 1280, 720)
    rate_pairs(page, 20, "1")
    visitor.proceed().await_screen("form")
    assert stored_column(site, study, "face_height_px") == [f"{least:.0f}", *["300"] * 19]
    assert stored_column(site, study, "resizes") == ["2", *["0"] * 19]


@pytest.mark.parametrize("safari", [False, True], ids=["pixel ratio", "safari"])
def test_after_a_zoom_millimetres_are_unknown_until_the_card_is_measured_again(site, visit, safari):
    display = WINDOWED | {"calibrate": True, "face_height_mm": 60}
    study = site.lab.short_study(3, settings={**QUICK, "exposure_ms": 0, "slider": False}, display=display)
    visitor = (
        visit(screen={"width": 1280, "height": 720}).open(site.link(study), *[AS_SAFARI] * safari).agree()
    )
    page = visitor.page
    page.fill("#card-width", "270")
    visitor.answer(1).reach_response()
    zoomed = {"width": 1024, "height": 576, "screenWidth": 1280, "screenHeight": 720, "mobile": False}
    page.context.new_cdp_session(page).send(
        "Emulation.setDeviceMetricsOverride", zoomed | {"deviceScaleFactor": 1 if safari else 1.25}
    )
    page.wait_for_function("() => innerWidth === 1024")
    page.evaluate("new Promise(requestAnimationFrame)")
    visitor.answer(1).page.fill("#card-width", "216")
    visitor.answer()
    assert stored_column(site, study, "face_height_px") == ["300", "300", "240"]
    assert stored_column(site, study, "face_height_mm") == ["60.0", "", "60.0"]


@pytest.mark.parametrize(
    ("test", "device", "admitted"),
    [
        ("candidate-list", PHONE, False),
        ("candidate-list", PHONE_SIDEWAYS, False),
        ("candidate-list", TABLET, True),
        ("candidate-list", LAPTOP, True),
        ("cfmt", PHONE, False),
        ("cfmt", LAPTOP, True),
        ("gfmt", PHONE, True),
        ("gfmt", PHONE_SIDEWAYS, True),
        ("efct", PHONE, True),
        ("efct", PHONE_SIDEWAYS, True),
        ("proficiency", PHONE, True),
        ("proficiency", PHONE_SIDEWAYS, True),
    ],
)
def test_a_device_is_let_in_only_if_the_test_s_own_layout_fits_it(site, visit, test, device, admitted):
    study = site.lab.open_study([entry(site.lab, test)], display=WINDOWED)
    visitor = visit(site.link(study), **device)
    if not admitted:
        visitor.sees("The window is too small")
        expect(visitor.page.locator("#agree")).to_be_disabled()
        return
    visitor.agree().proceed().await_faces()
    keep_screenshot(visitor.page, test)
    assert face_height(visitor.page) >= 150
    for picture in visitor.page.locator(".faces img").all():
        expect(picture).to_be_in_viewport(ratio=0.99)


def test_the_check_goes_by_the_wave_s_own_tests_and_real_shapes_and_holds_nothing_of_a_trial(lab, client):
    tests = [
        entry(lab, "cfmt", memory(), waves=[1]),
        entry(lab, "lineup", lineups(4), waves=[2]),
        {"test": "demographics"},
    ]
    study = lab.open_study(tests, later_waves=[{"after_days": 0}])

    def layouts(query):
        page = client.get(study.link(preview=True) + query).text
        return json.loads(html.unescape(re.search(r"data-display='(.*?)'", page)[1]))["layouts"]

    assert sorted(layout["shapes"] for layout in layouts("")) == [[0.75] * count for count in (1, 3, 6)]
    assert {key for layout in layouts("") for key in layout} == {"display", "control", "shapes"}
    assert layouts("&only=2") == []


def test_a_timed_gallery_refits_when_the_phone_is_turned_and_no_number_covers_a_face(site, visit):
    display = WINDOWED | {"smallest_face_px": 50}
    study = site.lab.open_study(["lineup"], materials=lineups(1), settings=ENDLESS, display=display)
    visitor = visit(site.link(study), **PHONE).agree().proceed().await_faces()
    page, heights = visitor.page, []
    for window in (PHONE, PHONE_SIDEWAYS):
        resize(page, **window["viewport"])
        keep_screenshot(page, "gallery")
        heights.append(face_height(page))
        faces, others = (
            page.locator(s).evaluate_all(BOXES) for s in (".faces img", ".picks span, .controls")
        )
        assert max(box["bottom"] for box in faces + others) <= window["viewport"]["height"]
        for a, b in product(faces, others):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) <= 0.5
    page.tap("button[value='7']")
    visitor.sees(EXITS["finished"])
    assert heights[0] > heights[1] == int(*stored_column(site, study, "face_height_px"))


@pytest.mark.parametrize(("test", "points"), [("rated-pairs", 5), ("rated-pairs", 11), ("pairs", 0)])
def test_long_words_on_buttons_are_never_broken_or_cut_off(site, enter, test, points):
    text = {f"scale_{points}_{n + 1}": "Wahrscheinlich unterschiedliche Personen" for n in range(points)} or {
        "answer_same": "Personenübereinstimmung",
        "answer_different": "Personenverschiedenheit",
    }
    settings = {"points": points, "passes_ms": [0]} if points else {"exposure_ms": 0, "slider": False}
    study = site.lab.open_study(
        [test], materials=pairs(2, 0), settings=settings, text=text, language="de", display=WINDOWED
    )
    page = enter(study, **PHONE).reach_response().page
    for width, height in ((375, 667), (320, 568), (667, 331), (768, 1024)):
        resize(page, width, height)
        keep_screenshot(page, f"german-{points}")
        assert page.evaluate(BROKEN_WORDS) == [], width
