from dataclasses import replace
from statistics import mean, stdev

from hypothesis import assume, given
from hypothesis import strategies as st

from facematch.rules.exclusions import REASONS, Case, Rules, judge
from facematch.rules.judging import Record, judge_waves

cases = st.builds(
    Case,
    group=st.sampled_from(["control", "control", "sr"]),
    finished=st.booleans(),
    withdrawn=st.booleans(),
    eligible=st.none() | st.booleans(),
    attention_errors=st.none() | st.integers(0, 3),
    cfmt_total=st.none() | st.integers(0, 72),
    pi20_total=st.none() | st.integers(60, 70),
    aq50_total=st.none() | st.integers(28, 35),
)
SOUND = Case(eligible=True, attention_errors=0, cfmt_total=56, pi20_total=40, aq50_total=15)


def verdict(case, controls=()):
    others = [replace(SOUND, cfmt_total=total) for total in controls]
    return judge([case, *others], Rules(), REASONS).verdicts[0]


@given(cases)
def test_every_reason_is_listed_in_order_and_a_missing_score_is_never_included(case):
    due = {
        "ineligible": case.eligible is False,
        "attention": (case.attention_errors or 0) >= 2,
        "pi20": (case.pi20_total or 0) >= 65,
        "aq50": (case.aq50_total or 0) >= 32,
        "withdrawn": case.withdrawn,
    }
    reasons = tuple(name for name in due if due[name])
    scores = (case.eligible, case.attention_errors, case.cfmt_total, case.pi20_total, case.aq50_total)
    settled = case.finished and None not in scores
    assert verdict(case) == ("excluded" if reasons else "included" if settled else "pending", reasons)


@given(st.lists(st.integers(30, 72), min_size=6, max_size=30), st.integers(0, 72))
def test_the_cfmt_cut_off_is_two_sample_sds_below_the_controls(controls, total):
    cutoff = mean(controls) - 2 * stdev(controls)
    assume(abs(total - cutoff) > 1e-9)
    assert bool(verdict(replace(SOUND, group="sr", cfmt_total=total), controls).reasons) == (total < cutoff)


@given(st.integers(-30, 10))
def test_a_total_exactly_on_the_cut_off_stays(shift):
    controls = [total + shift for total in (44, 50, 53, 53, 56, 59, 59, 62, 62, 62)]  # mean 56, SD 6
    on, below = (verdict(replace(SOUND, group="sr", cfmt_total=t + shift), controls) for t in (44, 43))
    assert (on.reasons, below.reasons) == ((), ("cfmt",))


@given(st.lists(cases, max_size=10))
def test_only_sound_finished_controls_set_the_cut_off(others):
    controls = [replace(SOUND, cfmt_total=total) for total in range(50, 56)]
    unsound = [
        c
        for c in others
        if c.group != "control"
        or c.withdrawn
        or not (c.finished and c.eligible and c.attention_errors in (0, 1))
    ]
    assert judge(controls + unsound, Rules(), REASONS).notes == judge(controls, Rules(), REASONS).notes


def test_the_cfmt_rule_waits_for_six_controls():
    poor = replace(SOUND, group="sr", cfmt_total=10)
    assert [verdict(poor, range(50, 50 + n)).status for n in (5, 6)] == ["included", "excluded"]


@given(st.none() | st.integers(0, 72), st.none() | st.integers(20, 100))
def test_an_exempt_group_is_spared_only_the_prosopagnosia_screens(cfmt, pi20):
    case = replace(SOUND, group="dp", exempt=True, cfmt_total=cfmt, pi20_total=pi20)
    assert verdict(case, range(50, 60)).status == "included"
    assert verdict(replace(case, aq50_total=32), range(50, 60)).reasons == ("aq50",)


def test_eligibility_carries_over_and_attention_does_not():
    records = [
        Record("a", {"eligible": False, "attention_errors": 2}),
        Record("a", {"attention_errors": 0}, 2),
    ]
    judgement = judge_waves(records, Rules(), {r.wave: r.scores for r in records}, ())
    assert [v.reasons for v in judgement.verdicts] == [("ineligible", "attention"), ("ineligible",)]
