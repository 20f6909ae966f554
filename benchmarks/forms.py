"""Binning and drawing a form from millions of simulated pairs, beside a plain SciPy version."""

import math
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module

import numpy as np

from benchmarks.support.targets import judge
from facematch.builder.forms.assembly import make_forms
from facematch.builder.forms.binning import bin_pairs
from facematch.builder.pair_scores import PairScores, is_same
from facematch.builder.photos import Photo


def simulated(count: int) -> PairScores:
    """At least `count` pairs: two genders, five photos a person, three correlated algorithms."""
    each, rng = 5 * math.ceil((math.sqrt(count) + 1) / 5), np.random.default_rng(1)
    photos = [Photo(f"{n}.jpg", f"p{n // 5}", "fm"[n // each]) for n in range(2 * each)]
    left, right = (np.r_[side, side + each] for side in np.array(np.triu_indices(each, 1), np.int32))
    shared = 0.06 * rng.standard_normal(len(left), np.float32) + 0.3
    shared[left // 5 == right // 5] += 0.4
    scores = rng.standard_normal((3, len(left)), np.float32)
    scores *= 0.04
    scores += shared
    return PairScores(photos, ["a", "b", "c"], left, right, scores.clip(0, 1, out=scores))


def with_scipy(pairs: PairScores) -> list[list[int]]:
    """The five best-agreeing pairs of each bin, with no caps, balance or checks."""
    rankdata, same, drawn = import_module("scipy.stats").rankdata, is_same(pairs), []
    for members in (np.flatnonzero(same), np.flatnonzero(~same)):
        ranks = rankdata(pairs.scores[:, members], axis=1)
        bins = (20 * (rankdata(ranks.mean(axis=0)) - 0.5) / len(members)).astype(int)
        spread = np.ptp(ranks, axis=0)
        for level in range(20):
            inside = np.flatnonzero(bins == level)
            drawn.append(members[inside[np.argpartition(spread[inside], 5)[:5]]].tolist())
    return drawn


def measure(count: int, peer: bool) -> tuple[float, float]:
    pairs = simulated(count)
    if peer:
        import_module("scipy.stats")
    who, start = "SciPy" if peer else "facematch", time.perf_counter()
    if peer:
        with_scipy(pairs)
    else:
        make_forms(bin_pairs(pairs, "rank"), seed=1)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{who:10}{len(pairs.left):12,} pairs {seconds:6.2f} s {megabytes:5.0f} MB")
    return seconds, megabytes


def main() -> int:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # so that each peak of memory is its own
        own, peer, large = pool.map(measure, (3_000_000, 3_000_000, 30_000_000), (False, True, False))
    return judge(
        {
            "3 million pairs in under 2 s and 500 MB": own[0] < 2 and own[1] < 500,
            "at least twice as fast as SciPy": 2 * own[0] <= peer[0],
            "30 million pairs in under 30 s and 2 GB": large[0] < 30 and large[1] < 2000,
        }
    )


if __name__ == "__main__":
    sys.exit(main())
