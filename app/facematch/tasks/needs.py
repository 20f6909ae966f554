"""What each published test needs of its materials, as the problems that a set has."""

from collections import Counter
from collections.abc import Callable

from facematch.tasks.items import DIFFERENT, SAME, Materials
from facematch.tasks.matching.bins import bin_problems
from facematch.tasks.matching.lineup import candidates
from facematch.tasks.matching.rated_pairs import INVERTED, UPRIGHT
from facematch.tasks.memory.recognition import unsw_problems

MaterialsCheck = Callable[[Materials], list[str]]


def twenty_bins(materials: Materials) -> list[str]:
    return bin_problems(materials.items)


def pair_counts(same: int, different: int) -> MaterialsCheck:
    def check(materials: Materials) -> list[str]:
        found = Counter(item.key for item in materials.of_kind("test"))
        if (found[SAME], found[DIFFERENT]) == (same, different):
            return []
        return [
            f"it needs {same} same and {different} different pairs, not {found[SAME]} and {found[DIFFERENT]}"
        ]

    return check


def galleries(trials: int, size: int) -> MaterialsCheck:
    def check(materials: Materials) -> list[str]:
        tests = materials.of_kind("test")
        if (len(tests), candidates(tests[0])) == (trials, size):
            return []
        return [f"it needs {trials} galleries of {size}, not {len(tests)} of {candidates(tests[0])}"]

    return check


def efct_pairs(materials: Materials) -> list[str]:
    found = Counter(((item.block or "").casefold(), item.key) for item in materials.of_kind("test"))
    if found == {(block, key): 42 for block in (UPRIGHT, INVERTED) for key in (SAME, DIFFERENT)}:
        return []
    return ["it needs 42 same and 42 different pairs in each of the blocks upright and inverted"]


def unsw_sequence(materials: Materials) -> list[str]:
    return unsw_problems(materials.items)
