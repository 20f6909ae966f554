"""What each published test needs of its materials, as the problems that a set has."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from facematch.tasks.items import DIFFERENT, INVERTED, SAME, UPRIGHT, Materials
from facematch.tasks.matching.bins import bin_problems
from facematch.tasks.matching.lineup import candidates
from facematch.tasks.memory.recognition import MEMORY, SORTING

MaterialsCheck = Callable[[Materials], list[str]]


def twenty_bins(materials: Materials) -> list[str]:
    return bin_problems(materials.items)


@dataclass(frozen=True)
class PairCounts:
    same: int
    different: int

    def __call__(self, materials: Materials) -> list[str]:
        found = Counter(item.key for item in materials.of_kind("test"))
        same, different = found[SAME], found[DIFFERENT]
        if (same, different) == (self.same, self.different):
            return []
        return [f"it needs {self.same} same and {self.different} different pairs, not {same} and {different}"]


@dataclass(frozen=True)
class Galleries:
    trials: int
    size: int  # candidates in each

    def __call__(self, materials: Materials) -> list[str]:
        tests = materials.of_kind("test")
        trials, size = len(tests), candidates(tests[0])
        if (trials, size) == (self.trials, self.size):
            return []
        return [f"it needs {self.trials} galleries of {self.size}, not {trials} of {size}"]


def efct_pairs(materials: Materials) -> list[str]:
    found = Counter(((item.block or "").casefold(), item.key) for item in materials.of_kind("test"))
    if found == {(block, key): 42 for block in (UPRIGHT, INVERTED) for key in (SAME, DIFFERENT)}:
        return []
    return ["it needs 42 same and 42 different pairs in each of the blocks upright and inverted"]


def unsw_sequence(materials: Materials) -> list[str]:
    memory = [item for item in materials.items if item.block == MEMORY]
    sorting = [item for item in materials.items if item.block == SORTING]
    problems = []
    if [item.kind for item in memory] != ["study"] * 20 + ["test"] * 40:
        problems.append("stage memory needs 20 study rows and then 40 test rows")
    elif sum(item.key == "old" for item in memory) != 20:
        problems.append("stage memory needs 20 old and 20 new faces")
    if [item.kind for item in sorting] != ["study", *["practice"] * 4] * 2 + ["study", *["test"] * 4] * 20:
        problems.append("stage sorting needs 2 practice and 20 test piles, each one study row and 4 photos")
    return problems
