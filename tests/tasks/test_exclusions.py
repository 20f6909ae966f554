from dataclasses import replace
from statistics import mean, stdev

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from facematch.rules.exclusions import Override, SittingRow, apply_rules
from facematch.rules.settings import Rules

SOUND = {"eligible": True, "attention_errors": 0, "cfmt_total": 56, "pi20_total": 40, "aq50_total": 15}
sittings = st.builds(
    SittingRow,
    st.just("anyone"),
    st.fixed_dictionaries(
        {
            "eligible": st.none() | st.booleans(),
            "attention_errors": st.none() | st.integers(0, 3),
            "cfmt_total": st.none() | st.integers(0, 72),
            "pi20_total": st.none() | st.integers(60, 70),
            "aq50_total": st.none() | st.integers(28, 35),
        }
    ),
    group=st.sampled_from(["control", "control", "sr"]),
    outcome=st.sampled_from(["finished", None]),
    withdrawn=st.booleans(),
)


def sound(group="control", **changes):
    return SittingRow("someone", SOUND | changes, group=group)


def judged(row, controls=()):
    apply_rules([row, *(sound(cfmt_total=total) for total in controls)], Rules(), {1: SOUND}, {"dp"})
    return row.inclusion


@given(sittings)
def test_every_reason_is_listed_in_order_and_a_missing_score_is_never_included(row):
    scores = row.scores
    due = {
        "ineligible": scores["eligible"] is False,
        "attention": (scores["attention_errors"] or 0) >= 2,
        "pi20": (scores["pi20_total"] or 0) >= 65,
        "aq50": (scores["aq50_total"] or 0) >= 32,
        "withdrawn": row.withdrawn,
    }
    reasons = tuple(name for name in due if due[name])
    settled = row.outcome and None not in scores.values()
    assert judged(row) == ("excluded" if reasons else "included" if settled else "pending", reasons, "")


@given(st.lists(st.integers(30, 72), min_size=6, max_size=30), st.integers(0, 72))
def test_the_cfmt_cut_off_is_two_sample_sds_below_the_controls(controls, total):
    cutoff = mean(controls) - 2 * stdev(controls)
    assume(abs(total - cutoff) > 1e-9)
    assert bool(judged(sound("sr", cfmt_total=total), controls).reasons) == (total < cutoff)


@given(st.integers(-30, 10))
def test_a_total_exactly_on_the_cut_off_stays(shift):
    controls = [total + shift for total in (44, 50, 53, 53, 56, 59, 59, 62, 62, 62)]  # mean 56, SD 6
    on, below = (judged(sound("sr", cfmt_total=t + shift), controls) for t in (44, 43))
    assert (on.reasons, below.reasons) == ((), ("cfmt",))


@given(st.lists(sittings, max_size=10))
def test_only_sound_finished_controls_set_the_cut_off(others):
    controls = [sound(cfmt_total=total) for total in range(50, 56)]
    unsound = [
        row
        for row in others
        if row.group != "control"
        or row.withdrawn
        or not (row.outcome and row.scores["eligible"] and row.scores["attention_errors"] in (0, 1))
    ]
    assert apply_rules(controls + unsound, Rules(), {1: SOUND}) == apply_rules(controls, Rules(), {1: SOUND})


def test_the_cfmt_rule_waits_for_six_controls():
    assert [judged(sound("sr", cfmt_total=10), range(50, 50 + n)).status for n in (5, 6)] == [
        "included",
        "excluded",
    ]


@given(st.none() | st.integers(0, 72), st.none() | st.integers(20, 100))
def test_an_exempt_group_is_spared_only_the_prosopagnosia_screens(cfmt, pi20):
    assert judged(sound("dp", cfmt_total=cfmt, pi20_total=pi20), range(50, 60)).status == "included"
    assert judged(sound("dp", cfmt_total=cfmt, pi20_total=pi20, aq50_total=32), range(50, 60)).reasons == (
        "aq50",
    )


def test_eligibility_carries_over_and_attention_does_not():
    rows = [
        SittingRow("a", {"eligible": False, "attention_errors": 2}),
        SittingRow("a", {"attention_errors": 0}, 2),
    ]
    apply_rules(rows, Rules(), {row.wave: row.scores for row in rows})
    assert [row.inclusion.reasons for row in rows] == [("ineligible", "attention"), ("ineligible",)]


def mood_rules(**side):
    return Rules(cutoffs=[{"score": "mood_total", "reason": "mood", **side}])


@given(st.integers(-5, 5), st.integers(-5, 5), st.sampled_from(["control", "dp"]))
def test_a_cut_off_excludes_at_its_limit_and_beyond_in_every_group(score, limit, group):
    for side, is_due in (("at_least", score >= limit), ("at_most", score <= limit)):
        row = SittingRow("a", {"mood_total": score}, group=group)
        apply_rules([row], mood_rules(**{side: limit}), {1: {"mood_total"}}, {"dp"})
        assert row.inclusion == (("excluded", ("mood",), "") if is_due else ("included", (), ""))


@pytest.mark.parametrize("collected", [{"mood_total"}, set()])
def test_a_cut_off_whose_score_is_missing_or_yet_to_be_attached_includes_nobody(collected):
    apply_rules([row := SittingRow("a", {})], mood_rules(at_least=3), {1: collected})
    assert row.inclusion.status == "pending"


def test_a_cut_off_reads_its_own_wave_or_else_the_first_and_an_override_carries_with_it():
    rows = [SittingRow("a", {"mood_total": 5}), SittingRow("a", {}, 2), SittingRow("a", {"mood_total": 0}, 3)]
    collected = {row.wave: row.scores for row in rows}
    apply_rules(rows, mood_rules(at_least=3), collected)
    assert [row.inclusion.status for row in rows] == ["excluded", "excluded", "included"]
    rows[0] = replace(rows[0], override=Override("included", "Misread it"))
    apply_rules(rows, mood_rules(at_least=3), collected)
    assert rows[1].inclusion == ("included", ("mood",), "From wave 1: Misread it")


def test_a_cut_off_on_a_later_waves_score_leaves_the_first_alone():
    rows = [SittingRow("a", {}), SittingRow("a", {"mood_total": 5}, 2)]
    apply_rules(rows, mood_rules(at_least=3), {row.wave: row.scores for row in rows})
    assert [row.inclusion.status for row in rows] == ["included", "excluded"]


def test_whoever_was_screened_out_is_ineligible_whichever_test_did_it():
    apply_rules([row := SittingRow("a", {}, outcome="screened_out")], Rules(), {1: ()})
    assert row.inclusion == ("excluded", ("ineligible",), "")
