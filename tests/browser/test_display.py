"""What is on the screen, for how long and at what size."""

import base64
import io
import time
from dataclasses import replace
from itertools import groupby

import pytest
from PIL import Image

from facematch.materials.manifest import Loaded
from tests.support.browser import ENDLESS, PHONE, PHONE_SIDEWAYS, TRUE_CLOCKS, stored_column
from tests.support.lab import EXITS, pairs

# Plays one exposure on a screen of each rate in turn, by stepping the real animation frame by frame.
COUNT_FRAMES = """async (rates) => {
  let waiting = [];
  let now = 1e7;
  window.requestAnimationFrame = (callback) => waiting.push(callback);
  window.cancelAnimationFrame = () => (waiting = []);
  const { expose } = await import(new URL("../runner/exposure.js", document.scripts[0].src));
  const faces = document.body.appendChild(document.createElement("div"));
  faces.style.opacity = "0";
  const frame = async (hz) => {
    now += 1000 / hz;
    for (const animation of faces.getAnimations()) {
      animation.playbackRate = 1e-9;
      animation.currentTime += 1000 / hz;
      if (animation.currentTime >= animation.effect.getTiming().duration) animation.finish();
    }
    // Browsers round their timestamps, some to a whole millisecond.
    for (const callback of waiting.splice(0)) callback(Math.round(now));
    await null;
  };
  const results = [];
  for (const hz of rates) {
    for (let i = 0; i < hz * 2; i++) await frame(hz);
    let account, frames = 0;
    const layers = { faces, cross: document.createElement("div") };
    expose(layers, { fixation_ms: 450, duration_ms: 1600 }, () => {}).then((timing) => (account = timing));
    while (!account) {
      await frame(hz);
      frames += Number(getComputedStyle(faces).opacity);
    }
    results.push({ hz, frames, ...account });
  }
  return results;
}"""


def look_at(screenshot):
    """The box around all that is not the stage's grey, below the progress bar; None for an empty stage."""
    image = Image.open(io.BytesIO(base64.b64decode(screenshot))).convert("RGB")
    stage = image.crop((0, 20, image.width, image.height))
    return stage.point(lambda value: 255 * (abs(value - 128) > 2)).getbbox()


def test_the_screen_goes_from_cross_to_both_faces_to_the_question_and_nothing_moves(site, visit):
    study = site.lab.short_study(
        2, settings={"fixation_ms": 400, "exposure_ms": 600}, display={"face_height_px": 200}
    )
    visitor = visit(site.link(study), viewport={"width": 640, "height": 480}).agree().reach_response()
    recorder, frames = visitor.page.context.new_cdp_session(visitor.page), []

    def keep(frame):
        frames.append(frame)
        recorder.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    recorder.on("Page.screencastFrame", keep)
    recorder.send("Page.startScreencast", {"format": "png"})
    visitor.answer(1).await_screen("response")
    visitor.page.screenshot()
    recorder.send("Page.stopScreencast")

    frames.sort(key=lambda frame: frame["metadata"]["timestamp"])
    boxes = [box for box, _ in groupby(filter(None, (look_at(frame["data"]) for frame in frames)))]
    sizes = [(right - left, bottom - top) for left, top, right, bottom in boxes]
    cross, both_faces = (28, 28), (150 + 16 + 150, 200)
    at = sizes.index(cross)
    assert sizes[at : at + 2] == [cross, both_faces]
    assert all(width > 500 for width, _ in sizes[:at] + sizes[at + 2 :]), "only response screens around them"
    centres = {(left + right, top + bottom) for left, top, right, bottom in boxes[at : at + 2]}
    assert len(centres) == 1


def test_1600_ms_is_within_a_frame_from_30_to_240_hz_as_the_rate_changes(site, visit):
    rates = [60, 144, 30, 240, 59.94, 75, 120, 165, 50]
    results = visit(f"{site.url}/").page.evaluate(COUNT_FRAMES, rates)
    assert [result["hz"] for result in results] == rates
    for result in results:
        frame_ms = 1000 / result["hz"]
        assert result["frames"] * frame_ms == pytest.approx(1600, abs=frame_ms), result
        assert result["exposure_ms"] == pytest.approx(result["frames"] * frame_ms, abs=1), result
        assert result["frame_ms"] == pytest.approx(frame_ms, rel=0.01), result


def test_a_blocked_page_records_its_longest_stall(site, visit):
    study = site.lab.short_study(2, settings={"fixation_ms": 100, "exposure_ms": 1200})
    visitor = visit().open(site.link(study), TRUE_CLOCKS).agree().proceed().await_faces()
    visitor.block_thread(1500).answer()
    blocked, idle = map(float, stored_column(site, study, "longest_stall_ms"))
    assert 1480 <= blocked < 2500
    assert idle < 700


def test_an_answer_given_while_the_page_is_blocked_is_timed_from_the_faces_onset(site, visit):
    settings = {"fixation_ms": 1000, "passes_ms": [30_000]}
    study = site.lab.open_study(["rated-pairs"], materials=pairs(2, 0), settings=settings)
    visitor = visit().open(site.link(study), TRUE_CLOCKS).agree().proceed()
    page = visitor.page
    keyboard = page.context.new_cdp_session(page)
    started = "() => document.getAnimations().length === 3 && !document.getAnimations()[0].pending"
    page.wait_for_function(started)
    cross_at = page.evaluate("performance.timeOrigin + document.getAnimations()[0].startTime") / 1000
    visitor.block_thread(2500)
    time.sleep(max(0, cross_at + 1.6 - time.time()))
    press = {"type": "keyDown", "key": "5", "code": "Digit5", "timestamp": cross_at + 1.6}
    with page.expect_response("**/answers"):
        keyboard.send("Input.dispatchKeyEvent", press)

    [row] = site.lab.export(study)["trials"]
    assert float(row["rt_ms"]) == pytest.approx(600, abs=30)
    assert float(row["exposure_ms"]) >= 1480, "the faces stayed until the page was free"
    assert float(row["longest_stall_ms"]) >= 2480


def test_a_high_contrast_theme_changes_no_pixel_of_a_trial(site, visit):
    study = site.lab.short_study(1, settings={"fixation_ms": 10_000, "exposure_ms": 10_000})
    visitor = visit(site.link(study)).agree().proceed()
    page = visitor.page

    def compare():
        pictures = []
        for colours in ("none", "active"):
            page.emulate_media(forced_colors=colours, color_scheme="dark")
            pictures.append(page.screenshot())
        assert pictures[0] == pictures[1]

    page.wait_for_function("() => document.getAnimations().length === 2")
    for ms in (0, 15_000):
        page.evaluate(
            "(ms) => document.getAnimations().forEach((a) => { a.pause(); a.currentTime = ms; })", ms
        )
        compare()
    visitor.sit_out_display().rate(0.7)
    compare()


def test_no_display_starts_before_its_pictures_are_decoded(site, enter):
    slow_decoding = """
    const { decode } = Image.prototype;
    const allowed = new Promise((resolve) => (window.allowDecoding = resolve));
    Image.prototype.decode = function () { return allowed.then(() => decode.call(this)); };
    """
    visitor = enter(site.lab.short_study(1), slow_decoding).proceed()
    visitor.sees("Loading the pictures")
    assert visitor.shown == []
    visitor.page.evaluate("allowDecoding()")
    visitor.answer().sees(EXITS["finished"])


def with_pictures_of_two_shapes():
    loaded = pairs(1, 0)
    images = {}
    for digest, size in zip(loaded.materials.items[0].images, [(300, 400), (60, 50)], strict=True):
        jpeg = io.BytesIO()
        Image.new("RGB", size).save(jpeg, "JPEG")
        images[digest[::-1]] = jpeg.getvalue()
    item = replace(loaded.materials.items[0], images=tuple(images))
    return Loaded(replace(loaded.materials, items=(item,)), images)


@pytest.mark.parametrize("device", [{}, PHONE, PHONE_SIDEWAYS], ids=["laptop", "phone", "phone sideways"])
def test_faces_fit_the_window_unstretched_and_their_height_is_recorded(site, visit, device):
    study = site.lab.open_study(["pairs"], materials=with_pictures_of_two_shapes(), settings=ENDLESS)
    visitor = visit(site.link(study), **device).agree().proceed().await_faces()
    left, right = (image.bounding_box() for image in visitor.page.locator(".faces img").all())
    window = visitor.page.viewport_size
    assert [box["width"] / box["height"] for box in (left, right)] == pytest.approx([0.75, 1.2], abs=0.005)
    assert 0 <= left["x"] < left["x"] + left["width"] < right["x"] <= window["width"] - right["width"]
    assert 0 <= left["y"] == right["y"] <= window["height"] - left["height"]

    visitor.sit_out_display().choose("same")
    visitor.sees(EXITS["finished"])
    [row] = site.lab.export(study)["trials"]
    assert (float(row["face_height_px"]), row["face_height_mm"]) == (left["height"], "")
    assert device or left["height"] == 400


def test_a_bank_card_sets_the_faces_size_in_millimetres_once_a_sitting(site, enter):
    study = site.lab.short_study(2, display={"calibrate": True, "face_height_mm": 60})
    visitor = enter(study)
    assert visitor.page.locator("#continue").is_disabled()
    visitor.page.fill("#card-width", "270")
    assert visitor.page.locator(".bank-card").bounding_box()["width"] == 270
    visitor.answer(1).reach_response().page.reload()
    assert visitor.await_input() == "response"
    visitor.choose("same")
    visitor.sees(EXITS["finished"])
    assert stored_column(site, study, "face_height_px") == ["300", "300"]
    assert stored_column(site, study, "face_height_mm") == ["60.0", "60.0"]
