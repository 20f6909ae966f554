"""Safari's engine, at true durations."""

import time
from dataclasses import replace
from io import BytesIO

import pytest

from benchmarks.support.materials import bright_card
from benchmarks.support.screen import observe
from facematch.materials.manifest import Loaded
from tests.support.designs import entry
from tests.support.lab import EXITS, pairs, picture_number, right_answer
from tests.support.running import OWN_QUESTIONS, lineups
from tests.support.webkit import open_webkit

FIRST_PICTURE = """((canvas) => {
  canvas.drawImage(document.querySelector(".faces img"), 0, 0, 1, 1);
  return [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)];
})(document.createElement("canvas").getContext("2d"))"""
# From 400 ms before the offset of a 1600 ms display that follows a 450 ms cross.
BLOCK_ACROSS_OFFSET = """void new MutationObserver(() => {
  const block = () => { for (const end = Date.now() + 3000; Date.now() < end; ); };
  if (document.querySelector(".cross")) setTimeout(block, 1650);
}).observe(document.querySelector("main"), { childList: true })"""
WINDOWED = {"fullscreen": False}  # The virtual screen has no window manager to grant it.


@pytest.fixture
def webkit():
    with open_webkit() as browser:
        yield browser


def test_a_study_is_taken_from_the_recruiter_s_link_to_an_exact_export(site, webkit):
    tests = [
        {"test": "questions", "settings": {"questions": OWN_QUESTIONS[2:3]}},
        entry(site.lab, "pairs", pairs(3, 0), "webkit-pairs", settings={"rests": 0}),
        entry(site.lab, "lineup", lineups(1), "webkit-lineup", settings={"rests": 0}),
    ]
    display = WINDOWED | {"smallest_face_px": 100}
    study = site.lab.open_study(tests, display=display, recruiter={"redirect_after_s": 600})
    webkit.open(site.link(study, "ann"))
    webkit.click("#agree:enabled")
    webkit.click("[data-number]")
    webkit.type("7,5")
    webkit.click("#next")
    webkit.wait_for("#continue")
    time.sleep(0.5)  # Or the next click might be the second half of a double one.
    webkit.click("#continue")
    given = []
    for trial in range(3):
        webkit.wait_for(".faces img")
        item = picture_number(webkit.evaluate(FIRST_PICTURE)) // 2
        given.append(("pairs", str(item), right_answer(item), f"{trial + 1}0"))
        webkit.wait_for(".slider")
        if trial == 1:
            webkit.reload()
            webkit.wait_for(".slider")
        webkit.type(str(trial + 1))
        webkit.click(f"[value={right_answer(item)}]")
    webkit.wait_for("#continue")
    webkit.type(" ")
    webkit.wait_for("[data-screen=viewing]")
    assert webkit.evaluate("getComputedStyle(document.querySelector('.trial')).webkitUserSelect") == "none"
    time.sleep(0.3)
    webkit.click("[value='6']")
    webkit.wait_for("#completion-code")
    assert EXITS["finished"] in webkit.evaluate("document.body.innerText")

    export = site.lab.export(study)
    *timed, gallery = rows = export["trials"]
    assert [(row["test"], row["item"], row["response"], row["rating"]) for row in rows] == [
        *given,
        ("lineup", "0", "6", ""),
    ]
    assert {(row["interruptions"], row["face_height_px"]) for row in timed} == {("0", "400")}
    assert [row["rt_ms"] == "" for row in timed] == [False, True, False]
    for row in timed:
        assert float(row["exposure_ms"]) == pytest.approx(1600, abs=float(row["frame_ms"]))
    assert 250 < float(gallery["rt_ms"]) <= float(gallery["exposure_ms"]) < 18_000
    assert [row["answer"] for row in export["answers"]] == ["7.5"]
    [person] = export["participants"]
    assert (person["completed"], person["pairs_correct"], export["events"]) == ("true", "3", [])


def test_the_faces_go_while_the_page_is_blocked(site, webkit):
    card = BytesIO()
    bright_card(0).save(card, "JPEG", quality=95)
    materials = pairs(1, 0).materials
    items = (replace(materials.items[0], images=("card", "card")),)
    cards = Loaded(replace(materials, items=items), {"card": card.getvalue()})
    recruiter = {"redirect_after_s": 600}
    study = site.lab.open_study(
        ["pairs"], materials=cards, settings={}, display=WINDOWED, recruiter=recruiter
    )
    webkit.open(site.link(study))
    webkit.click("#agree:enabled")
    webkit.wait_for("#continue")
    webkit.evaluate(BLOCK_ACROSS_OFFSET)
    with observe(webkit.screen) as exposures:
        webkit.click("#continue")
        seen = next(exposures)
    webkit.wait_for(".slider")
    webkit.type("5f")
    webkit.wait_for("#completion-code")

    # Held up, they would stay for 4200 ms. The benchmark, on an idle machine, holds them to a frame.
    assert seen.duration_ms < 2600
    assert float(site.lab.export(study)["trials"][0]["longest_stall_ms"]) >= 2980
