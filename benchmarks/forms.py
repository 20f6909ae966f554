"""Binning and drawing a form from millions of simulated pairs."""

import math
import resource
import sys
import time

import numpy as np

from benchmarks.support.targets import judge
from facematch.builder.forms.assembly import make_forms
from facematch.builder.forms.binning import bin_pairs
from facematch.builder.pair_scores import PairScores
from facematch.builder.photos import Photo


def simulated(count: int) -> PairScores:
    """Simulate at least `count` pairs: two genders, five photos a person, three correlated algorithms."""
    each, rng = 5 * math.ceil((math.sqrt(count) + 1) / 5), np.random.default_rng(1)
    photos = [Photo(f"{n}.jpg", f"p{n // 5}", "fm"[n // each]) for n in range(2 * each)]
    left, right = (np.r_[side, side + each] for side in np.array(np.triu_indices(each, 1), np.int32))
    shared = 0.06 * rng.standard_normal(len(left), np.float32) + 0.3
    shared[left // 5 == right // 5] += 0.4
    scores = rng.standard_normal((3, len(left)), np.float32)
    scores *= 0.04
    scores += shared
    return PairScores(photos, ["a", "b", "c"], left, right, scores.clip(0, 1, out=scores))


def main() -> int:
    pairs, start = simulated(3_000_000), time.perf_counter()
    make_forms(bin_pairs(pairs, "rank"), seed=1)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(pairs.left):,} pairs by 3 algorithms: {seconds:.2f} s, {megabytes:.0f} MB")
    return judge({"3 million pairs binned in 5 s": seconds < 5})


if __name__ == "__main__":
    sys.exit(main())
