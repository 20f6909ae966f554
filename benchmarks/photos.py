"""Photos to scored pairs, beside the bare model calls on the same cores."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.support.targets import judge
from facematch.builder.photos import Collection, read_collection
from facematch.builder.scoring.faces import prepare
from facematch.builder.scoring.from_photos import score_photos
from facematch.builder.scoring.networks import network_input, run_network
from facematch.builder.scoring.scorers import Scorer, find_scorers
from facematch.demo import orl


def call_models(inputs: Sequence[tuple[Scorer, Any]], count: int) -> None:
    for _ in range(count):
        for scorer, pixels in inputs:
            run_network(scorer, pixels)


def bare(inputs: Sequence[tuple[Scorer, Any]], count: int) -> None:
    cores = os.cpu_count() or 1
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        list(pool.map(partial(call_models, inputs), [len(range(n, count, cores)) for n in range(cores)]))


def whole(collection: Collection, scorers: Sequence[str], crop: bool) -> None:
    with tempfile.TemporaryDirectory() as cache:
        score_photos(collection, scorers, cache=Path(cache), crop=crop)


def cost(work: Callable[[], None]) -> tuple[float, float]:
    """Return the wall time, and the CPU time of this process and its workers."""
    start, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - start, sum(os.times()[:4]) - cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, help="default: the AT&T photos, uncropped")
    parser.add_argument("--scorer", action="append", help="default: dlib")
    parser.add_argument("--rounds", type=int, default=3)
    options, _ = parser.parse_known_args()
    scorers, crop = options.scorer or ["dlib"], bool(options.photos)
    with tempfile.TemporaryDirectory() as folder:
        if not options.photos:
            orl.write_photos(Path(folder))
        collection = read_collection(options.photos or Path(folder))
        face = prepare(collection.source.read(collection.photos[0].file), crop=crop)
        inputs = [(scorer, network_input(scorer, face)) for scorer in find_scorers(scorers)]
        count, ratios = len(collection.photos), []
        for _round in range(options.rounds):
            theirs, ours = cost(partial(bare, inputs, count)), cost(partial(whole, collection, scorers, crop))
            ratios.append(theirs[0] / ours[0])
            for who, (wall, cpu) in (("bare models", theirs), ("facematch", ours)):
                print(f"{who:12}{wall:6.1f} s {cpu:6.1f} s CPU {count / wall:6.1f} photos/s")
    print(f"{count} photos on {os.cpu_count()} cores: {median(ratios):.0%} of the bare speed")
    return judge({"at least 80% of the speed of the bare model calls": median(ratios) >= 0.8})


if __name__ == "__main__":
    sys.exit(main())
