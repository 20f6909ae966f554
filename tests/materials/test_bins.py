from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from facematch.plugins.matching.requirements import bin_problems
from facematch.tasks.items import DIFFERENT, SAME, Item

FORM = [Item(f"p{n}", key=(SAME, DIFFERENT)[n % 2], bin=n // 10 + 1) for n in range(200)]


def test_checks_and_practice_do_not_count():
    assert bin_problems([*FORM, Item("c", "check", key=SAME), Item("p", "practice", key=SAME, bin=1)]) == []


@settings(derandomize=True, deadline=None, database=None)
@given(st.sets(st.sampled_from(FORM), min_size=1, max_size=9))
def test_each_bin_that_lacks_a_pair_is_named_unless_faulty_rows_explain_it(dropped):
    rest = [item for item in FORM if item not in dropped]
    assert {int(problem.split()[1]) for problem in bin_problems(rest)} == {item.bin for item in dropped}
    assert bin_problems(rest, unread=len(dropped)) == []
    assert bin_problems(rest, unread=len(dropped) - 1)


def test_empty_bins_are_one_problem():
    assert bin_problems(FORM[:180]) == ["no pair is in bin 19, 20; each of the 20 bins needs 5 + 5"]


def test_unbinned_pairs_are_no_form():
    [problem] = bin_problems([replace(item, bin=None) for item in FORM])
    assert "no pair has a bin" in problem
