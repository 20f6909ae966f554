"""A walk through every page and screen that a participant can meet, by selectors alone."""

from facematch.studies.design.versions import set_open
from tests.support.browser import ENDLESS
from tests.support.lab import pairs

# The page's long waits are left to the tour, which ends them when it wants to see their messages.
HELD_TIMERS = """
const timers = new Map();
const { setTimeout: start, clearTimeout: stop } = window;
window.setTimeout = (act, ms) => {
  if (ms !== 6000) return start(act, ms / 10);
  const id = start(() => {});
  timers.set(id, act);
  return id;
};
window.clearTimeout = (id) => timers.delete(id) || stop(id);
window.waitLong = () => timers.forEach((act) => act());
"""
NEWER_TAB = """
dispatchEvent(new StorageEvent("storage", { key: `facematch:tab:${location.pathname}`, newValue: "1" }))
"""


def tour(site, visitor, **options):
    """Yields each stop's name while it is showing. `options` go into the study's file."""
    study = site.lab.open_study(
        ["pairs"],
        materials=pairs(2, 0, practice=1, status="demo"),
        settings={**ENDLESS, "rests": 1},
        display={"calibrate": True, "fullscreen": False},
        recruiter={"redirect_after_s": 600},
        quota=1,
        **options,
    )
    page = visitor.page
    visitor.open(f"{site.url}{study.link()}&typed=1", HELD_TIMERS)
    yield "asking for the id"
    window = page.viewport_size
    page.set_viewport_size({"width": 240, "height": 600})
    visitor.open(site.link(study, "ann"))
    yield "device check"
    page.click("#unsuitable button")
    page.wait_for_selector("#leave")
    page.set_viewport_size(window)
    yield "incompatible"
    visitor.open(site.link(study, "ann"))
    yield "consent"
    page.click("[value=decline]")
    page.wait_for_selector("#leave")
    yield "declined"
    visitor.block("/images/").open(site.link(study, "ann")).agree()
    yield from _trials(visitor)
    page.wait_for_selector("#completion-code")
    yield "finished"
    visitor.open(site.link(study, "bob"))
    yield "full"
    page.evaluate("localStorage.clear()")
    visitor.open(site.link(study, "ann", session="another"))
    yield "already started"
    set_open(site.lab.database, study.name, False)
    visitor.open(site.link(study, "bob"))
    yield "closed"
    visitor.open(f"{site.url}/s/{study.name}?preview=wrong")
    yield "bad link"


def _trials(visitor):
    page = visitor.page
    visitor.await_screen("pause")
    page.fill("#card-width", "340")
    yield "calibration"
    visitor.proceed().await_screen("pause")
    yield "instructions"
    visitor.proceed().await_screen("wait")
    page.evaluate("waitLong()")
    yield "slow loading"
    visitor.unblock().await_screen("pause")
    yield "paused"
    visitor.proceed().await_faces()
    yield "exposure"
    visitor.sit_out_display().page.click("button[value=same]")
    yield "unrated"
    visitor.rate(0.7)
    yield "rated"
    page.evaluate(NEWER_TAB)
    yield "continued elsewhere"
    page.click("a.button")
    visitor.await_screen("response")
    visitor.block("/answers")
    for rest in ("end of practice", "rest"):
        visitor.rate(0.3)
        page.click("button[value=same]")
        visitor.await_screen("pause")
        yield rest
        visitor.proceed().sit_out_display()
    visitor.rate(0.3)
    page.click("button[value=different]")
    visitor.await_screen("wait")
    page.evaluate("waitLong()")
    yield "slow saving"
    visitor.unblock()
