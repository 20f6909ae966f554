"""No answer is lost or doubled, whatever the network does."""

import json

from tests.support.browser import NO_STORAGE, stored_answers, stored_column
from tests.support.lab import EXITS


def status(code, body="<h1>Not the server</h1>"):
    return lambda route: route.fulfill(status=code, content_type="text/html", body=body)


def lose_reply(route):
    route.fetch()
    route.abort()


def acknowledge_falsely(route):
    route.fulfill(json={"saved": route.request.post_data_json["position"], "tab": 1})


def spoil(route):
    route.continue_(post_data=json.dumps({**route.request.post_data_json, "response": "neither"}))


def first_save_meets(faults):
    """Each position's fault strikes once, and is then removed from `faults`."""

    def handle(route):
        faults.pop(route.request.post_data_json["position"], lambda r: r.continue_())(route)

    return handle


def test_each_passing_failure_is_retried_and_the_answer_stored_once(site, enter):
    failures = [*map(status, (408, 429, 500, 502, 503, 200, 404)), lose_reply, lambda route: route.abort()]
    faults = dict(enumerate(failures))
    study = site.lab.short_study(len(faults))
    visitor = enter(study).block("/answers", first_save_meets(faults)).answer()

    assert not faults
    assert stored_answers(site, study) == visitor.given
    assert site.lab.export(study)["events"] == []


def test_a_server_that_stays_too_busy_is_never_taken_to_have_refused(site, enter):
    study = site.lab.short_study(1)
    faults = [status(408), status(429)] * 3
    visitor = enter(study).block("/answers", lambda r: faults.pop()(r) if faults else r.continue_()).answer()
    assert not faults
    assert stored_answers(site, study) == visitor.given


def test_a_save_that_is_never_answered_is_sent_again(site, enter):
    study = site.lab.short_study(2)
    hurry = "const { timeout } = AbortSignal; AbortSignal.timeout = (ms) => timeout(ms / 10);"
    hung = []
    faults = {0: hung.append}
    visitor = enter(study, hurry).block("/answers", first_save_meets(faults)).answer()
    hung.pop().abort()
    assert stored_answers(site, study) == visitor.given


def test_falsely_acknowledged_saves_are_repaired_without_asking_again(site, enter):
    study = site.lab.short_study(4)
    faults = {1: acknowledge_falsely, 3: acknowledge_falsely}
    visitor = enter(study).block("/answers", first_save_meets(faults)).answer()
    assert not faults
    assert len(visitor.given) == 4
    assert stored_answers(site, study) == visitor.given


def test_answers_that_neither_side_has_are_asked_again_and_marked(site, enter):
    study = site.lab.short_study(5)
    visitor = enter(study).block("/answers", acknowledge_falsely).answer(3).reach_response().await_saved()
    visitor.unblock().page.reload()
    visitor.answer()
    assert stored_answers(site, study) == visitor.given[3:]
    assert stored_column(site, study, "interruptions") == ["1", "1", "1", "1", "0"]


def test_a_refused_answer_is_set_aside_and_reported_and_jams_nothing(site, enter):
    study = site.lab.short_study(4)
    visitor = enter(study).block("/answers", first_save_meets({1: spoil})).answer()

    visitor.sees(EXITS["finished"])
    [event] = site.lab.export(study)["events"]
    assert (event["event"], event["sitting_position"]) == ("set_aside", "2")
    assert json.loads(event["answer"])["response"] == visitor.given[1][1]
    assert stored_answers(site, study) == list(dict.fromkeys(visitor.given))
    assert stored_column(site, study, "interruptions") == ["0", "1", "0", "0"]


def test_a_page_whose_every_answer_is_refused_stops_and_reports_why(site, enter):
    study = site.lab.short_study(1)
    visitor = enter(study).block("/answers", spoil)
    with visitor.page.expect_response(lambda reply: '"error"' in (reply.request.post_data or "")):
        visitor.answer(3)
    visitor.sees("Something went wrong")
    assert "refuses" not in visitor.page.inner_text("body")
    events = site.lab.export(study)["events"]
    assert "the response must be one of" in json.dumps(events[-1])
    assert events[-1]["event"] == "error"


def test_a_portal_that_refuses_everything_for_a_long_time_sets_nothing_aside(site, enter):
    study = site.lab.short_study(3)
    visitor = enter(study).await_pictures(3)
    visitor.block("/s/", status(403)).answer(3)
    for _ in range(6):
        visitor.page.wait_for_event("response")
    visitor.unblock().answer()

    assert len(visitor.given) == 3
    assert stored_answers(site, study) == visitor.given
    assert site.lab.export(study)["events"] == []


def test_a_firewall_that_refuses_one_answer_jams_nothing(site, enter):
    study = site.lab.short_study(2)
    visitor = enter(study).reach_response()
    visitor.block(
        "/answers", lambda r: status(403)(r) if r.request.post_data_json["rating"] == 10 else r.continue_()
    )
    visitor.choose("same", rating_key="1")
    visitor.answer()
    assert [event["message"] for event in site.lab.export(study)["events"]] == ["HTTP 403"]
    assert stored_column(site, study, "rating") == ["70", "70"]


def test_offline_the_held_trials_run_and_the_code_waits_until_all_are_stored(site, enter):
    study = site.lab.short_study(5)
    visitor = enter(study).await_pictures(5)
    visitor.page.context.set_offline(True)
    visitor.answer(5).sees("We cannot reach the server")

    assert stored_answers(site, study) == []
    assert EXITS["finished"] not in visitor.page.content()
    visitor.page.context.set_offline(False)
    visitor.sees(EXITS["finished"])
    assert stored_answers(site, study) == visitor.given


def test_answers_that_a_portal_swallows_outlive_a_reload_and_are_not_asked_again(site, enter):
    study = site.lab.short_study(4)
    visitor = enter(study).block("/answers", status(200)).answer(2).reach_response()
    item = visitor.shown[-1]
    visitor.page.reload()
    assert visitor.await_input() == "response"
    visitor.choose("same")
    visitor.given.append((str(item), "same"))
    visitor.unblock().answer()
    assert stored_answers(site, study) == visitor.given


def test_after_a_long_wait_for_the_server_no_trial_starts_unasked(site, enter):
    visitor = enter(site.lab.short_study(1), NO_STORAGE).block("/events").proceed()
    visitor.sees("We cannot reach the server")
    visitor.unblock()
    assert (visitor.await_input(), visitor.shown) == ("pause", [])


def test_a_sitting_that_will_not_open_gets_a_message_and_a_button(site, enter):
    study = site.lab.short_study(1)
    visitor = enter(study).block("/open", status(403))
    visitor.page.reload()
    visitor.sees("Something went wrong")
    visitor.unblock().page.get_by_role("link", name="Try again").click()
    visitor.answer().sees(EXITS["finished"])
    assert [event["event"] for event in site.lab.export(study)["events"]] == ["error"]


def test_with_storage_blocked_each_answer_is_saved_before_the_next_trial(site, enter):
    study = site.lab.short_study(3)
    visitor = enter(study, NO_STORAGE).answer(1).reach_response()
    assert len(stored_answers(site, study)) == 1
    visitor.block("/answers").answer(1).sees("We cannot reach the server")
    assert len(visitor.shown) == 2
    visitor.unblock().answer()
    assert stored_answers(site, study) == visitor.given


def test_pictures_that_hang_or_fail_are_retried_with_progress_and_a_way_out(site, enter):
    study = site.lab.short_study(4)
    hung = []
    faults = [hung.append, status(500), status(200), status(404), lambda route: route.abort()]
    visitor = enter(study).block("/images/", status(503))
    visitor.page.reload()
    visitor.proceed().sees("The pictures are slow to arrive")
    assert visitor.page.get_by_role("progressbar", name="Loading the pictures").is_visible()
    assert visitor.page.get_by_role("link", name="Try again").is_visible()

    visitor.block("/images/", lambda route: faults.pop(0)(route) if faults else route.continue_())
    assert visitor.await_input() == "pause"
    assert (faults, visitor.shown) == ([], [])
    hung.pop().abort()
    visitor.answer()
    assert stored_answers(site, study) == visitor.given
