"""A page stops on hearing that its sitting is withdrawn or gone, and loses nothing by a mistake."""

from contextlib import contextmanager

import pytest
from sqlalchemy import update

from facematch.store.schema import sittings
from tests.support.browser import stored_answers, stored_column
from tests.support.designs import entry
from tests.support.lab import EXITS

SLOW_CROSS = {"fixation_ms": 10_000, "exposure_ms": 50}
UNSENT = "Object.keys(localStorage).filter((key) => key.includes(':outbox:')).length"


@contextmanager
def withdrawn(site, study, visitor):
    site.lab.run("participant", "withdraw", study.name, "ann")
    yield "You have been withdrawn"
    site.lab.run("participant", "withdraw", study.name, "ann", "--undo")


@contextmanager
def gone(site, study, visitor):
    """As when the server is put on another database for a while."""

    def change(token, to):
        with site.lab.database.write() as connection:
            connection.execute(update(sittings).where(sittings.c.token == token).values(token=to))

    token = visitor.page.url.rpartition("/")[2]
    change(token, token[::-1])
    yield "This link does not work"
    change(token[::-1], token)


either_way = pytest.mark.parametrize("stopped", [withdrawn, gone])


@either_way
def test_the_next_answer_ends_the_test_and_is_delivered_if_the_sitting_comes_back(site, enter, stopped):
    study = site.lab.short_study(4)
    visitor = enter(study, link=site.link(study, "ann")).answer(1).await_saved().reach_response()
    loads = []
    visitor.page.on("load", loads.append)
    with stopped(site, study, visitor) as notice:
        visitor.answer(1).sees(notice)
        visitor.page.wait_for_load_state("networkidle")
        assert (len(loads), visitor.page.evaluate(UNSENT)) == (1, 1)

    visitor.page.reload()
    visitor.await_saved()
    assert stored_answers(site, study) == visitor.given
    assert stored_column(site, study, "interruptions") == ["0", "0"]


@either_way
def test_unsent_answers_go_after_a_day_and_their_trials_are_then_second_looks(site, enter, stopped):
    study = site.lab.short_study(2)
    visitor = enter(study, link=site.link(study, "ann")).reach_response()
    with stopped(site, study, visitor) as notice:
        visitor.answer(1).sees(notice)
        visitor.page.wait_for_load_state("networkidle")
        visitor.page.add_init_script("const { now } = Date; Date.now = () => now() + 25 * 3600_000;")
        visitor.page.reload()
        visitor.await_saved()

    visitor.page.reload()
    visitor.answer().sees(EXITS["finished"])
    assert stored_column(site, study, "interruptions")[0] == "1"


@either_way
def test_someone_stopped_during_a_pause_is_told_before_the_next_faces(site, visit, stopped):
    study = site.lab.short_study(2, settings=SLOW_CROSS)
    visitor = visit(site.link(study, "ann")).agree().await_pictures(2)
    with stopped(site, study, visitor) as notice:
        visitor.proceed().page.get_by_text(notice).wait_for(timeout=SLOW_CROSS["fixation_ms"])


def test_someone_withdrawn_cannot_go_on_browsing_the_pairs_of_a_review(site, enter):
    study = site.lab.open_study([entry(site.lab, "proficiency")])
    visitor = enter(study, link=site.link(study, "ann")).await_pictures(20).reach_response()
    visitor.page.wait_for_load_state("networkidle")
    with withdrawn(site, study, visitor) as notice:
        visitor.page.click("#next-pair")
        visitor.sees(notice)


def test_servers_that_disagree_about_a_sitting_cause_one_reload_and_no_more(site, enter):
    visitor = enter(site.lab.short_study(1))
    visitor.await_input()
    refusals = []
    visitor.block(
        "/open", lambda route: refusals.append(route.fulfill(status=404, json={"refused": "unknown"}))
    )
    visitor.page.reload(wait_until="commit")
    visitor.sees("Something went wrong")
    assert len(refusals) == 2
    visitor.unblock().page.get_by_role("link", name="Try again").click()
    visitor.answer().sees(EXITS["finished"])
