"""Reloads, hidden tabs and other devices lose nothing, and give nobody a silent second look."""

import pytest

from facematch.studies.participation.recording import MOST_UNSENT
from tests.support.browser import ENDLESS, FAST_DISPLAYS, NO_STORAGE, stored_answers, stored_column
from tests.support.designs import entry
from tests.support.lab import EXITS, QUICK, right_answer
from tests.support.running import memory

with_and_without_storage = pytest.mark.parametrize(
    "scripts", [[], [NO_STORAGE]], ids=["storage", "no storage"]
)


@pytest.fixture
def watching(site, visit):
    """Someone in the middle of their first exposure, and their study."""

    def start(*scripts, trials=1):
        study = site.lab.short_study(trials, settings=ENDLESS)
        return visit().open(site.link(study, "ann"), *scripts).agree().proceed().await_faces(), study

    return start


def finish_with(site, study, visitor):
    visitor.choose("same")
    visitor.sees(EXITS["finished"])
    return site.lab.export(study)["trials"][-1]


def test_a_reload_during_the_cross_is_no_interruption(site, visit):
    study = site.lab.short_study(1, settings={"fixation_ms": 10_000, "exposure_ms": 50})
    visitor = visit(site.link(study)).agree().proceed()
    running = "() => document.getAnimations().length === 2"
    visitor.page.wait_for_function(running)
    visitor.page.reload()
    visitor.proceed().page.wait_for_function(running)
    visitor.page.evaluate("document.getAnimations().forEach((each) => each.finish())")
    visitor.await_screen("response")
    assert finish_with(site, study, visitor)["interruptions"] == "0"


@with_and_without_storage
def test_an_exposure_cut_by_a_reload_is_shown_once_more_and_counted(site, watching, scripts):
    visitor, study = watching(*scripts)
    before = visitor.shown
    visitor.page.reload()
    visitor.sees("Paused")
    visitor.proceed().sit_out_display()
    assert visitor.shown == before
    assert finish_with(site, study, visitor)["interruptions"] == "1"


@with_and_without_storage
def test_an_exposure_cut_twice_goes_to_the_response_screen(site, watching, scripts):
    visitor, study = watching(*scripts)
    visitor.page.reload()
    visitor.proceed().await_faces().page.reload()
    assert (visitor.await_input(), visitor.shown) == ("response", [])
    row = finish_with(site, study, visitor)
    assert (row["interruptions"], row["exposure_ms"]) == ("2", "")


def test_a_reload_after_the_exposure_resumes_at_the_response_screen(site, watching):
    visitor, study = watching()
    visitor.sit_out_display().page.reload()
    assert (visitor.await_input(), visitor.shown) == ("response", [])
    row = finish_with(site, study, visitor)
    assert (row["interruptions"], row["rt_ms"], row["face_height_px"]) == ("0", "", "400")


def test_hiding_the_tab_takes_the_faces_away_until_the_person_resumes(site, watching):
    visitor, study = watching()
    for showings in (1, 2):
        visitor.await_faces().set_hidden(True)
        visitor.set_hidden(False)
        visitor.sees("Paused")
        assert (visitor.page.query_selector(".faces"), len(visitor.shown)) == (None, showings)
        visitor.proceed()
    assert visitor.await_input() == "response"
    assert finish_with(site, study, visitor)["interruptions"] == "2"


def test_no_trial_starts_in_a_hidden_tab(site, enter):
    visitor = enter(site.lab.short_study(2)).reach_response()
    visitor.set_hidden(True)
    visitor.answer(1).sees("Paused")
    assert len(visitor.shown) == 1


def test_clearing_the_browser_s_storage_buys_no_silent_look(site, watching):
    visitor, study = watching(trials=2)
    visitor.sit_out_display().answer(1).await_saved().await_faces()
    visitor.page.evaluate("navigator.sendBeacon = () => false")
    visitor.page.add_init_script("localStorage.clear()")
    visitor.page.reload()
    visitor.proceed().sit_out_display()
    assert finish_with(site, study, visitor)["interruptions"] == ""


def test_a_reload_between_the_staircase_s_steps_keeps_its_place(site, enter):
    study = site.lab.open_study(["ofmt-short"])

    def fails_from_bin_13(item):
        return right_answer(item + (item >= 120))

    visitor = enter(study).answer(49, fails_from_bin_13).reach_response()
    visitor.block("/answers").answer(1, fails_from_bin_13).sees("Saving your answers")
    visitor.page.reload()
    visitor.unblock().answer(decide=fails_from_bin_13)

    assert stored_answers(site, study) == visitor.given
    assert {int(item) // 10 + 1 for item, _ in visitor.given[50:60]} == {13}
    assert site.lab.export(study)["participants"][0]["ofmt_short_threshold"] == "11.5"


def test_another_device_carries_on_and_the_first_stops_with_its_queued_answers_counted(site, enter, visit):
    study = site.lab.short_study(5)
    link = site.link(study)
    first = enter(study, link=link).answer(1).await_saved().block("/answers").answer(2)
    second = visit(link)
    second.sees("Paused")
    first.unblock().sees("Continued elsewhere")
    first.await_saved()
    second.page.reload()
    second.answer()
    assert stored_answers(site, study) == first.given + second.given


def test_of_two_devices_answers_to_one_trial_the_first_stands_and_the_older_device_stops(site, enter, visit):
    study = site.lab.short_study(3)
    link = site.link(study)
    first = enter(study, link=link).answer(1).await_saved().reach_response()
    second = visit(link).answer(1).await_saved()
    first.answer(1, lambda item: right_answer(item + 1)).sees("Continued elsewhere")
    first.await_saved()

    assert stored_answers(site, study) == first.given[:1] + second.given
    assert stored_column(site, study, "interruptions") == ["0", ""]
    assert [event["event"] for event in site.lab.export(study)["events"]] == ["set_aside"]


def test_no_pair_answered_offline_is_a_certain_first_look_on_the_next_device(site, enter, visit):
    study = site.lab.short_study(MOST_UNSENT + 4)
    link = site.link(study)
    first = enter(study, link=link).answer(2).await_saved().await_pictures(MOST_UNSENT + 4)
    first.page.context.set_offline(True)
    first.answer(MOST_UNSENT).sees("We cannot reach the server")
    assert len(first.shown) == 2 + MOST_UNSENT

    visit().open(link, FAST_DISPLAYS).answer()
    assert stored_column(site, study, "interruptions") == ["0"] * 2 + [""] * MOST_UNSENT + ["0"] * 2


def test_a_browser_that_has_run_as_far_ahead_as_it_may_goes_on_once_it_has_saved(site, enter):
    study = site.lab.short_study(MOST_UNSENT + 2)
    visitor = enter(study).block("/answers").answer(MOST_UNSENT)
    visitor.sees("We cannot reach the server")
    visitor.unblock().sees("Paused")
    visitor.answer()
    assert stored_answers(site, study) == visitor.given
    assert set(stored_column(site, study, "interruptions")) == {"0"}


def test_a_pair_watched_in_two_browsers_is_no_certain_first_look_in_either(site, enter, visit):
    study = site.lab.short_study(3)
    link = site.link(study)
    first = enter(study, link=link).answer(1).await_saved().reach_response()
    second = visit(link).reach_response()
    assert second.shown == first.shown[1:]
    first.answer(1).sees("Continued elsewhere")
    assert stored_column(site, study, "interruptions") == ["0", ""]


def test_a_face_studied_in_two_browsers_counts_in_the_score_s_interruptions(site, visit):
    settings = {"fixation_ms": 100, "view_ms": 600_000}
    study = site.lab.open_study([entry(site.lab, "cfmt", memory(), settings=settings)])
    first = visit(link := site.link(study)).agree()
    with first.page.expect_response(lambda reply: '"look"' in (reply.request.post_data or "")):
        first.proceed()
    second = visit().open(link, FAST_DISPLAYS).proceed()
    with second.page.expect_response("**/answers"):
        second.await_faces().page.evaluate("document.getAnimations().forEach((each) => each.finish())")
    assert stored_column(site, study, "interruptions") == ["1"]


@with_and_without_storage
def test_a_pair_with_no_time_limit_that_is_seen_again_after_a_reload_says_so(site, enter, scripts):
    study = site.lab.short_study(3, settings={**QUICK, "exposure_ms": 0})
    visitor = enter(study, *scripts).answer(1).reach_response()
    visitor.page.reload()
    visitor.answer()
    assert stored_column(site, study, "interruptions") == ["0", "1", "0"]


def test_a_second_tab_stops_the_first_which_can_take_the_sitting_back(site, enter):
    study = site.lab.short_study(2)
    first = enter(study).reach_response()
    second = first.page.context.new_page()
    second.goto(first.page.url)
    second.wait_for_selector(".controls")
    first.sees("Continued elsewhere")
    first.page.keyboard.type("1f")

    first.page.get_by_role("link", name="Continue here").click()
    second.get_by_text("Continued elsewhere").wait_for()
    assert (first.await_input(), first.shown) == ("response", [])
    first.choose("different")
    first.answer()
    assert stored_column(site, study, "rating") == ["70", "70"]
    assert site.lab.export(study)["events"] == []
