import pytest

from facematch.studies.maintenance.erasure import erase
from facematch.studies.prolific import syncing
from facematch.studies.review.overrides import override, set_withdrawn
from tests.support.maintenance import everything


@pytest.fixture
def retest(new_project):
    return new_project(later_waves=[{"after_days": 0.1, "window_days": 0.1}])


def test_the_list_gains_people_as_they_fall_due_and_loses_those_who_may_not_come(retest, prolific, wait):
    first, database = retest.publish(), retest.lab.database
    for person in ("back", "absent", "withdrawn", "erased"):
        retest.finish(first, person)
    retest.enter(prolific.start(first, "unfinished"))
    retest.lab.run("simulate", retest.name, "-n", 1)
    second = retest.publish("wave=2")
    assert prolific.allowlist(second) == set()
    wait(hours=1)
    retest.finish(first, "later")

    wait(hours=2)
    retest.sync()
    assert prolific.allowlist(second) == {"back", "absent", "withdrawn", "erased"}
    retest.finish(second, "back", wave=2)
    set_withdrawn(database, retest.name, "withdrawn", None, True)
    erase(database, retest.name, "erased")
    prolific.page_size = 1
    retest.sync()
    assert prolific.allowlist(second) == {"back", "absent"}
    assert b"'erased'" not in everything(retest.lab)

    wait(hours=2)
    retest.sync()
    assert prolific.allowlist(second) == {"back", "later"}
    assert "On the allow-list: 2." in retest.launch()
    assert "Approve 1 and pay" in retest.bill(wave=2).text
    assert retest.study.file.exits(2)["finished"] != retest.study.file.exits(1)["finished"]


def test_the_excluded_can_be_left_out_and_an_unknown_id_holds_up_nobody(retest, prolific, wait):
    first = retest.publish()
    for person in ("a", "b", "excluded", "unknown"):
        retest.finish(first, person)
    override(retest.lab.database, retest.name, "excluded", 1, "excluded", "A reason.")
    prolific.unknown_people.add("unknown")
    wait(hours=3)
    assert prolific.allowlist(retest.publish("wave=2", skips_excluded="yes")) == {"a", "b"}
    assert "On the allow-list: 2, without 1 that Prolific refused" in retest.launch()


def test_a_failed_update_is_shown_and_made_good_and_an_unchanged_list_costs_no_call(retest, prolific, wait):
    retest.finish(retest.publish(), "a")
    second = retest.publish("wave=2")
    wait(hours=3)
    prolific.fail("POST participant-groups/{id}/participants", 500, times=1)
    retest.sync()
    assert "failed, with status 500" in retest.launch()
    retest.sync()
    assert prolific.allowlist(second) == {"a"}
    prolific.calls.clear()
    retest.sync()
    assert prolific.calls == []


def test_a_second_try_at_the_draft_makes_no_second_group(retest, prolific):
    prolific.fail("POST participant-groups", "drop", times=1, takes_effect=True)
    assert retest.create("wave=2").status_code == 422
    retest.publish("wave=2")
    assert len(prolific.groups) == 1


def test_of_several_workers_one_does_each_round(retest, prolific, wait, monkeypatch):
    monkeypatch.setattr(syncing, "ROUND_S", 30)
    retest.publish("wave=2")
    wait(hours=1)
    prolific.calls.clear()
    prolific.fail("*", 401)
    for _ in range(3):
        retest.sync()
    assert len(prolific.calls) == 1


def test_changes_made_on_prolific_are_undone_or_shown_and_its_lists_of_people_are_not_kept(retest, prolific):
    second = retest.publish("wave=2")
    [group] = prolific.groups.values()
    group["members"].add("uninvited")
    assert "no longer agrees" not in retest.press("refresh", "wave=2")
    assert prolific.allowlist(second) == set()
    prolific.studies[second]["filters"] = [{"filter_id": "custom_blocklist", "selected_values": ["blocked"]}]
    assert "screen it by the participant group" in retest.press("refresh", "wave=2")
    assert b"blocked" not in everything(retest.lab)
