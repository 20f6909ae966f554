"""What each test requires of its pairs. The OFMT has 20 difficulty bins, each of 5 same and 5 different."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from facematch.plugin import BINS, DIFFERENT, INVERTED, SAME, UPRIGHT, Item, Materials

PAIRS_PER_ANSWER = 5


def typical_accuracy(number: int) -> float:
    """Return a bin's accuracy on a curve through the OFMT paper's 91% at bin 1, 39% at 20, 74% overall."""
    return float(0.914 - 0.529 * ((number - 1) / 19) ** 2.08)


def bin_problems(items: Iterable[Item], *, unread: int = 0) -> list[str]:
    """Say why the test pairs are not a binned form; empty if they are one.

    `unread` counts rows already reported as faulty. Gaps that they could fill are not reported again.
    """
    pairs = [item for item in items if item.kind == "test"]
    counts = Counter((item.bin, item.key) for item in pairs if item.bin is not None)
    used = {number for number, _ in counts}
    if not used:
        return ["no pair has a bin; the OFMT needs bins 1 to 20, each of 5 same and 5 different pairs"]
    if 0 in used and BINS[-1] not in used and BINS[-2] in used:
        return ["the bins run from 0 to 19; add 1 to each, so that they run from 1 to 20"]

    strays = [item for item in pairs if item.bin not in BINS]
    problems = [
        f"pair {item.name} has no bin"
        if item.bin is None
        else f"pair {item.name} is in bin {item.bin}; bins run from 1 to 20"
        for item in strays
    ]
    gaps = sum(max(0, PAIRS_PER_ANSWER - counts[number, key]) for number in BINS for key in (SAME, DIFFERENT))
    report_gaps = gaps > unread + len(strays)
    for number in BINS:
        same, different = counts[number, SAME], counts[number, DIFFERENT]
        overfull = max(same, different) > PAIRS_PER_ANSWER
        if number in used and (overfull or (report_gaps and min(same, different) < PAIRS_PER_ANSWER)):
            problems.append(f"bin {number} has {same} same and {different} different pairs; it needs 5 + 5")
    empty = [str(number) for number in BINS if number not in used]
    if empty and report_gaps:
        problems.append(f"no pair is in bin {', '.join(empty)}; each of the 20 bins needs 5 + 5")
    return problems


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


def efct_pairs(materials: Materials) -> list[str]:
    found = Counter(((item.block or "").casefold(), item.key) for item in materials.of_kind("test"))
    if found == {(block, key): 42 for block in (UPRIGHT, INVERTED) for key in (SAME, DIFFERENT)}:
        return []
    return ["it needs 42 same and 42 different pairs in each of the blocks upright and inverted"]
