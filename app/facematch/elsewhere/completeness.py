"""Whether someone's test trials are the whole of a test. Only then do they get a score."""

from collections import Counter
from collections.abc import Sequence

from facematch.tasks.catalogue import Test
from facematch.tasks.contract import Response
from facematch.tasks.items import Materials
from facematch.tasks.matching.bins import BINS, PAIRS_PER_ANSWER, bin_problems
from facematch.tasks.matching.staircase import Staircase, bins_passed, next_bins
from facematch.tasks.memory.three_choice import SCORED_TRIALS, Memory

_BIN_SIZE = 2 * PAIRS_PER_ANSWER
_LENGTHS = {"ofmt-long": len(BINS) * _BIN_SIZE, "gfmt": 40}


class OtherTestError(Exception):
    """The trials are not a part of this test either."""


def is_whole(test: Test, scored: Sequence[Response], longest: int, keyed: bool) -> bool:
    """`longest` is the most that anyone answered; `keyed` says that the right answers are known."""
    if issubclass(test.task, Staircase):
        return _staircase_ended(scored)
    stages = test.task.stages if issubclass(test.task, Memory) else ()
    length = sum(SCORED_TRIALS[stage] for stage in stages) or _LENGTHS.get(test.name, longest)
    if len(scored) > length:
        raise OtherTestError(
            f"there are {len(scored)} test trials, not {length}; "
            "mark any practice trials and checks as such in a column named kind"
        )
    if not scored or len(scored) < length:
        return False
    items = tuple(r.item for r in scored)
    problems = []
    if stages and any(item.block for item in items):
        found = Counter(item.block for item in items)
        wrong = [stage for stage in stages if found[stage] != SCORED_TRIALS[stage]]
        problems = [f"stage {stage} has {found[stage]} trials, not {SCORED_TRIALS[stage]}" for stage in wrong]
    elif keyed and test.name == "ofmt-long":
        same = sum(item.key == "same" for item in items)
        halves = [] if 2 * same == length else [f"{same} of the {length} pairs are same, not half"]
        problems = bin_problems(items) if any(item.bin for item in items) else halves
    elif keyed and test.check_materials:
        problems = test.check_materials(Materials("pairs", items))
    if problems:
        raise OtherTestError(problems[0])
    return True


def _staircase_ended(scored: Sequence[Response]) -> bool:
    sizes = Counter(r.item.bin for r in scored)
    if None in sizes:
        raise OtherTestError("the short form needs each pair's bin, in a column named bin")
    if max(sizes.values(), default=0) > _BIN_SIZE:
        raise OtherTestError(f"a bin has more than {_BIN_SIZE} pairs")
    results = bins_passed(scored)
    passed: dict[int, bool] = {}
    while (due := next_bins(passed)) and all(sizes[n] == _BIN_SIZE for n in due):
        passed |= {n: results[n] for n in due}
    if not due and (extra := sorted(results.keys() - passed.keys())):
        raise OtherTestError(f"the staircase would not have shown bin {extra[0]}")
    return not due
