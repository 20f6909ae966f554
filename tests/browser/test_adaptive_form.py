from tests.support.browser import ENDLESS, stored_answers
from tests.support.lab import QUICK, pairs


def test_the_next_pair_loads_while_this_one_shows(site, enter):
    study = site.lab.open_study(["ofmt-adaptive"], settings={**ENDLESS, "length": 6})
    visitor = enter(study).proceed()
    for trial in range(5):
        visitor.await_pictures(trial + 2).sit_out_display().choose("same")
        visitor.page.wait_for_function(f"() => window.shown.length > {trial + 1}")
    assert len(set(visitor.shown)) == 6


def test_a_run_with_practice_checks_and_a_reload_stores_each_answer_once(site, enter):
    settings = {**QUICK, "length": 12, "checks": True}
    study = site.lab.open_study(["ofmt-adaptive"], materials=pairs(200, 2, 2), settings=settings)
    visitor = enter(study).answer(6).reach_response()
    item = visitor.shown[-1]
    visitor.page.reload()
    visitor.reach_response().choose("same")
    visitor.given.append((str(item), "same"))
    visitor.answer()
    assert stored_answers(site, study) == visitor.given
    assert len({item for item, _ in visitor.given}) == 16
    assert site.lab.export(study)["participants"][0]["ofmt_adaptive_trials"] == "12"


def test_only_practice_pairs_are_called_practice_though_later_pairs_arrive_one_by_one(site, enter):
    settings = {**ENDLESS, "length": 4}
    study = site.lab.open_study(["ofmt-adaptive"], materials=pairs(200, 0, 1), settings=settings)
    visitor, captions = enter(study).proceed(), []
    for trial in range(5):
        if trial == 1:
            visitor.proceed()
        visitor.await_pictures(min(trial + 2, 5)).await_faces()
        captions.append(visitor.page.inner_text(".caption"))
        visitor.sit_out_display().choose("same")
    assert captions == ["Practice", "", "", "", ""]
