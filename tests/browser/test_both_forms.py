"""The whole OFMT on the demo's real faces. FULL_LENGTH=1 takes the true durations: about 11 minutes."""

import statistics
from random import Random

import pytest

from facematch.demo.orl import demo_pairs
from facematch.studies.design.versions import set_open
from facematch.studies.library import import_materials
from tests.support.browser import FAST_DISPLAYS
from tests.support.lab import EXITS, FULL_LENGTH, QUICK
from tests.support.server import Server

LONG_TRIALS, SHORT_TRIALS = 210, 70
HARDEST_BIN_SOLVED = 12
RELOADS = (20, LONG_TRIALS + 55)
OFFLINE = range(60, 75)  # 15 trials of over 2 s each
SERVER_DEAD = range(120, 124)
OPPOSITE = {"same": "different", "different": "same"}

# The hashes of the pictures last put on the stage, which name the item without asking the server.
WATCH_FILES = """
const files = new Map();
const createObjectURL = URL.createObjectURL;
URL.createObjectURL = (blob) => {
  const url = createObjectURL(blob);
  files.set(url, blob);
  return url;
};
const hash = async (blob) => {
  const bytes = new Uint8Array(await crypto.subtle.digest("SHA-256", await blob.arrayBuffer()));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
};
new MutationObserver(() => {
  const images = [...document.querySelectorAll(".faces img")];
  if (images.length) window.lastShown = Promise.all(images.map((image) => hash(files.get(image.src))));
}).observe(document, { childList: true, subtree: true });
"""


def take_both_forms(visitor, server, materials):
    items = {item.images: item for item in materials.items}
    rng, given = Random(1), []
    for trial in range(LONG_TRIALS + SHORT_TRIALS):
        visitor.reach_response()
        item = items[tuple(visitor.page.evaluate("window.lastShown"))]
        if trial in RELOADS:
            visitor.page.reload()
            assert visitor.await_input() == "response"
        if trial in (OFFLINE.start, OFFLINE.stop):
            visitor.page.context.set_offline(trial in OFFLINE)
        if trial in (SERVER_DEAD.start, SERVER_DEAD.stop):
            server.kill() if trial in SERVER_DEAD else server.start()
        response = item.key if (item.bin or 0) <= HARDEST_BIN_SOLVED else OPPOSITE[item.key]
        tens = rng.randint(1, 9)
        visitor.choose(response, str(tens))
        test, rating = ("ofmt-long", f"{tens}0") if trial < LONG_TRIALS else ("ofmt-short", "")
        given.append((test, item.name, response, rating))
    return given


@pytest.mark.timeout(1800)
def test_both_forms_survive_reloads_a_spell_offline_and_a_killed_server(any_lab, visit):
    faces = demo_pairs()
    import_materials(any_lab.database, "demo-pairs", faces)
    with Server(any_lab) as server:
        settings = {} if FULL_LENGTH else QUICK
        tests = [
            {"test": t, "materials": "demo-pairs", "settings": settings} for t in ("ofmt-long", "ofmt-short")
        ]
        study = any_lab.save(any_lab.study_file(tests, recruiter={"redirect_after_s": 1}))
        set_open(any_lab.database, study.name, True)
        scripts = [WATCH_FILES] if FULL_LENGTH else [WATCH_FILES, FAST_DISPLAYS]
        visitor = visit().open(server.link(study), *scripts).agree()
        given = take_both_forms(visitor, server, faces.materials)
        visitor.sees("The recruiter")

    assert visitor.left_for == [f"https://app.prolific.com/submissions/complete?cc={EXITS['finished']}"]
    export = any_lab.export(study)
    assert [(r["test"], r["item"], r["response"], r["rating"]) for r in export["trials"]] == given
    assert {row["interruptions"] for row in export["trials"]} == {"0"}
    [person] = export["participants"]
    scores = (person["ofmt_long_correct"], person["ofmt_short_threshold"], person["attention_errors"])
    assert scores == ("120", "11.5", "0")
    if FULL_LENGTH:
        times = [float(row["exposure_ms"]) for row in export["trials"]]
        print(
            f"\nexposure_ms of {len(times)} trials: median {statistics.median(times)}, "
            f"SD {statistics.stdev(times):.1f}, from {min(times)} to {max(times)}"
        )
