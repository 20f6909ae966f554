"""Whether someone's test trials are the whole of a test. Only then do they get a score."""

from collections import Counter
from collections.abc import Sequence

from facematch.tasks import needs
from facematch.tasks.catalogue import Test
from facematch.tasks.contract import Response
from facematch.tasks.items import SAME, Item, Materials
from facematch.tasks.matching.bins import BINS, PAIRS_PER_ANSWER
from facematch.tasks.matching.staircase import Staircase, bins_passed, next_bins
from facematch.tasks.memory.three_choice import SCORED_TRIALS, Memory

_BIN_SIZE = 2 * PAIRS_PER_ANSWER


class OtherTestError(Exception):
    """The trials are not a part of this test either."""


def has_open_length(test: Test) -> bool:
    return _published_length(test) is None


def _published_length(test: Test) -> int | None:
    if issubclass(test.task, Memory):
        return sum(SCORED_TRIALS[stage] for stage in test.task.stages)
    if isinstance(test.check_materials, needs.PairCounts):
        return test.check_materials.same + test.check_materials.different
    return len(BINS) * _BIN_SIZE if test.check_materials is needs.twenty_bins else None


def is_whole(test: Test, scored: Sequence[Response], longest: int, keyed: bool) -> bool:
    """`longest` is the most that anyone answered; `keyed` says that the right answers are known."""
    if issubclass(test.task, Staircase):
        return _staircase_ended(scored)
    length = _published_length(test) or longest
    if len(scored) > length:
        raise OtherTestError(
            f"there are {len(scored)} test trials, not {length}; "
            "mark any practice trials and checks as such in a column named kind"
        )
    if not scored or len(scored) < length:
        return False
    if problems := _misfits(test, tuple(r.item for r in scored), keyed):
        raise OtherTestError(problems[0])
    return True


def _misfits(test: Test, items: tuple[Item, ...], keyed: bool) -> list[str]:
    """Why the right number of trials are still not this test's, as far as the file tells."""
    if issubclass(test.task, Memory) and any(item.block for item in items):
        found = Counter(item.block for item in items)
        wrong = [stage for stage in test.task.stages if found[stage] != SCORED_TRIALS[stage]]
        return [f"stage {stage} has {found[stage]} trials, not {SCORED_TRIALS[stage]}" for stage in wrong]
    if not keyed or not test.check_materials:
        return []
    if test.check_materials is needs.twenty_bins and not any(item.bin for item in items):
        same = sum(item.key == SAME for item in items)
        return [] if 2 * same == len(items) else [f"{same} of the {len(items)} pairs are same, not half"]
    return test.check_materials(Materials(test.task.format, items))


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
