"""How long every fusion takes at the size of Towler et al. (2023)."""

import sys
import time

import numpy as np

from benchmarks.support.targets import judge
from facematch.stats.fusion import fuse, fuse_with_best
from facematch.stats.judges import Panel

GROUPS = {"novice": 106, "sr": 37, "examiner": 16, "laboratory": 19, "dnn": 10}
PAIRS, SAME_PAIRS, REPEATS = 20, 13, 3


def simulated_panel() -> Panel:
    groups = [name for name, count in GROUPS.items() for _ in range(count)]
    same = np.arange(PAIRS) < SAME_PAIRS
    evidence = np.random.default_rng(1).normal(np.where(same, 1.5, -1.5), 2.5, (len(groups), PAIRS))
    ratings = np.where((np.array(groups) == "dnn")[:, None], evidence / 20, evidence.round().clip(-5, 5))
    return Panel([str(n) for n in range(len(groups))], groups, same, ratings, 5, frozenset({"dnn"}))


def main() -> int:
    times = []
    for _ in range(REPEATS):
        panel, start = simulated_panel(), time.perf_counter()
        fusions = fuse(panel, 1) + fuse_with_best(panel, 1)
        times.append(time.perf_counter() - start)
    seconds, teams = float(np.median(times)), sum(len(fusion.aucs) for fusion in fusions)
    print(f"Fusion: {len(panel.judges)} simulated judges, {len(fusions)} make-ups, {teams:,} teams")
    return judge({f"Under 1 s: {seconds:.2f} s": seconds < 1})


if __name__ == "__main__":
    sys.exit(main())
