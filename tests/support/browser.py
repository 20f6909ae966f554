"""A participant's actions in a real browser."""

import re

from playwright.sync_api import expect

from tests.support.lab import picture_number, right_answer

# Notes the colour of each picture that is put on the stage, as someone watching would know it.
WATCH_STAGE = """
window.shown = [];
new MutationObserver((changes) => {
  for (const node of changes.flatMap((change) => [...change.addedNodes])) {
    const images = [...(node.querySelectorAll?.(".faces img") ?? [])];
    if (!images.length) continue;
    window.shown.push(images.map((image) => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d");
      canvas.drawImage(image, 0, 0, 1, 1);
      return [...canvas.getImageData(0, 0, 1, 1).data.slice(0, 3)];
    }));
  }
}).observe(document, { childList: true, subtree: true });
"""
# Waits of the page's own (retries, stalls, warnings) pass ten times as fast.
IMPATIENT = """
const patiently = setTimeout;
window.setTimeout = (act, ms) => patiently(act, ms / 10);
"""
# Timed displays pass within a frame or two, for tests that are not about them.
FAST_DISPLAYS = """
const animate = Element.prototype.animate;
Element.prototype.animate = function (...given) {
  return Object.assign(animate.apply(this, given), { playbackRate: 100 });
};
"""
# A person takes over half a second between presses, and the page takes quicker ones for accidents. To spare
# tests the wait, each press moves the page's clocks on, unless the test asks for TRUE_CLOCKS.
UNHURRIED = """
{
  let skipped = 0;
  const skip = (event) => event.repeat || window.trueClocks || (skipped += 501);
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, skip, true);
  const now = performance.now.bind(performance);
  performance.now = () => now() + skipped;
  for (const [{ prototype }, name] of [[Event, "timeStamp"], [Animation, "startTime"]]) {
    const { get, set } = Object.getOwnPropertyDescriptor(prototype, name);
    Object.defineProperty(prototype, name, { set, get() { return get.call(this) + skipped; } });
  }
}
"""
TRUE_CLOCKS = "window.trueClocks = true;"
NO_STORAGE = """
Object.defineProperty(window, "localStorage", {
  get() { throw new DOMException("Blocked", "SecurityError"); },
});
"""
# Longer than any test, so that the test decides when the faces go.
ENDLESS = {"fixation_ms": 100, "exposure_ms": 600_000}
ELSEWHERE = re.compile(r"^https?://(?!(127\.0\.0\.1|faces\.example\.test)[:/])")
PHONE = {"viewport": {"width": 375, "height": 667}, "is_mobile": True, "has_touch": True}
PHONE_SIDEWAYS = {**PHONE, "viewport": {"width": 667, "height": 331}}
AWAITING_INPUT = (
    "[data-screen=pause] #continue, [data-screen=response] .controls, #next, "
    "[data-screen=viewing] .controls, body:not(:has(#progress)) .card"
)


def click_away(page, selector):
    """Click a button, and wait for its screen to go, though the next may have one just like it."""
    page.locator(selector).evaluate("(button) => button.setAttribute('data-pressed', '')")
    page.click(selector)
    page.wait_for_selector("[data-pressed]", state="detached")


class Visitor:
    def __init__(self, page):
        self.page = page
        self.errors = []
        self.left_for = []
        self.given = []
        page.add_init_script(WATCH_STAGE + UNHURRIED)
        page.on("pageerror", lambda error: self.errors.append(error))
        page.context.route(ELSEWHERE, self._intercept)

    def _intercept(self, route):
        self.left_for.append(route.request.url)
        route.fulfill(content_type="text/html", body="<h1 class=card>The recruiter</h1>")

    def open(self, url, *scripts):
        """Open a link, with scripts that run ahead of every page from now on."""
        for script in scripts:
            self.page.add_init_script(script)
        self.page.goto(url)
        return self

    def agree(self):
        self.page.click("#agree")
        self.page.wait_for_selector("#progress", state="attached")
        return self

    def proceed(self):
        self.page.click("#continue")
        return self

    def await_screen(self, name):
        self.page.wait_for_selector(f"body[data-screen={name}]")

    def await_input(self):
        """Wait until something is asked: "pause", "response" or "form"; None once the tests are over."""
        # A primitive comes back by value, so a redirect cannot take it away.
        asking = f"document.querySelector('{AWAITING_INPUT}') && (document.body.dataset.screen ?? 'over')"
        screen = str(self.page.wait_for_function(f"() => {asking}", timeout=60_000))
        return None if screen == "over" else screen

    def reach_response(self):
        while self.await_input() == "pause":
            self.proceed()
        return self

    def await_faces(self):
        self.page.wait_for_function(
            "() => [...document.querySelectorAll('.faces')].some((f) => getComputedStyle(f).opacity === '1')"
        )
        return self

    def sit_out_display(self):
        """Jump to the end of a display, so that a test can make it too long to end by itself."""
        self.await_faces().page.evaluate("document.getAnimations().forEach((each) => each.finish())")
        self.await_screen("response")
        return self

    def block_thread(self, ms, after_ms=0):
        """Keep the page's main thread busy, without waiting for it."""
        busy = "() => { for (const end = Date.now() + ms; Date.now() < end; ); }"
        self.page.evaluate(f"([ms, after]) => void setTimeout({busy}, after)", [ms, after_ms])
        return self

    def set_hidden(self, hidden):
        """Playwright keeps every page visible, so the page is told what a browser would tell it."""
        self.page.evaluate(
            """(value) => {
              Object.defineProperty(document, "hidden", { value, configurable: true });
              document.dispatchEvent(new Event("visibilitychange", { bubbles: true }));
            }""",
            hidden,
        )

    def block(self, path, how=lambda route: route.abort()):
        """Stand between the page and one of its calls, until `unblock`."""
        self.page.route(re.compile(path), how)
        return self

    def unblock(self):
        self.page.unroute_all(behavior="ignoreErrors")
        return self

    def await_pictures(self, trials):
        """Wait until the first `trials` trials' pictures are in the browser."""
        ends = """performance.getEntriesByType("resource").map(({ name }) => name.split("/"))
          .filter((path) => path.at(-3) === "images")
          .map((path) => Number(path.at(-2)) + Number(path.at(-1)))"""
        self.page.wait_for_function(f"() => Math.max(...{ends}) >= {trials}")
        return self

    def await_saved(self):
        self.page.wait_for_function(
            "() => !Object.keys(localStorage).some((key) => key.includes(':outbox:'))"
        )
        return self

    @property
    def shown(self):
        """The item number of each display since the page loaded."""
        return [picture_number(colours[0]) // 2 for colours in self.page.evaluate("window.shown")]

    def rate(self, share):
        box = self.page.locator(".track").bounding_box()
        self.page.mouse.click(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)

    def choose(self, response, rating_key="7"):
        """Answer the response screen that is showing, with the keyboard."""
        if self.page.query_selector(".slider"):
            self.page.keyboard.press(rating_key)
        self.page.keyboard.press({"same": "f", "different": "j"}[response])

    def answer(self, count=None, decide=right_answer):
        """Go through pauses and `count` trials, or to the end. `given` collects (item, response)."""
        while count != 0 and (screen := self.await_input()):
            if screen == "pause":
                self.proceed()
                continue
            item = picture_number(self.page.evaluate("window.shown.at(-1)[0]")) // 2
            self.given.append((str(item), decide(item)))
            self.choose(self.given[-1][1])
            count = count and count - 1
        return self

    def fill_in(self, *answers, stays=False):
        """Answer the page of questions that is showing, and send it."""
        self.await_screen("form")
        for question, answer in zip(self.page.query_selector_all(".question"), answers, strict=True):
            if option := question.query_selector(f"[type=radio][value='{answer}']"):
                option.check()
            else:
                question.query_selector("input, textarea").fill(answer)
        if stays:
            self.page.click("#next")
        else:
            click_away(self.page, "#next")
        return self

    def sees(self, words):
        expect(self.page.get_by_text(words).first).to_be_visible()


def rate_pairs(page, count, rating="2"):
    """Rate the pairs of a revisable test, from the one that is showing."""
    for _ in range(count):
        page.click(f".options [value='{rating}']")
        click_away(page, "#next-pair")


def stored_answers(site, study):
    """The export's rows, in the shape of `Visitor.given`."""
    return [(row["item"], row["response"]) for row in site.lab.export(study)["trials"]]


def stored_column(site, study, column):
    return [row[column] for row in site.lab.export(study)["trials"]]
