import os

from tests.support.accessibility import serious_violations
from tests.support.browser import ENDLESS, IMPATIENT
from tests.support.lab import picture_number
from tests.support.running import lineups


def test_a_gallery_is_answered_while_it_shows_or_after_it_has_gone(site, visit):
    study = site.lab.open_study(["lineup"], materials=lineups(4), settings={**ENDLESS, "rests": 0})
    visitor = visit().open(site.link(study), IMPATIENT).agree().proceed()
    page, expected = visitor.page, []
    for number in range(4):
        page.wait_for_function(
            f"() => window.shown.length > {number} && document.body.dataset.screen === 'viewing'"
        )
        target, *gallery = map(picture_number, page.evaluate("window.shown.at(-1)"))
        expected.append(str(gallery.index(target + 1) + 1) if target + 1 in gallery else "absent")
        if number == 3:
            places = [button.bounding_box() for button in page.locator("button").all()]
            visitor.sit_out_display()
            assert not page.query_selector("img")
            assert [button.bounding_box() for button in page.locator("button").all()] == places
        if number in (0, 3):
            assert serious_violations(page) == []
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(path=f"{folder}/gallery-{number}.png")
        if number == 1:
            page.keyboard.press(expected[-1][0])
        else:
            page.click(f"button[value='{expected[-1]}']")
    visitor.sees("DONE1234")

    trials = site.lab.export(study)["trials"]
    assert [(row["response"], row["correct"]) for row in trials] == [(answer, "true") for answer in expected]
    assert [float(row["exposure_ms"]) > 500_000 for row in trials] == [False, False, False, True]
