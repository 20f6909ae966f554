"""`facematch score` on small and large simulated files, beside a plain pandas script."""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from benchmarks.support.servers import FACEMATCH, install
from benchmarks.support.targets import judge

PANDAS = "pandas==2.3.3"
PEER = Path(__file__).parent / "peers/pandas_scoring.py"
GORILLA = Path(__file__).parents[1] / "tests/data/gorilla-ofmt-export.csv"
ROUNDS = 3
SIZES = {"pi20": (100, 100_000), "aq50": (100, 100_000), "ofmt-long": (2, 1000)}
HEADLINES = {"pi20": "pi20_total", "aq50": "aq50_total", "ofmt-long": "ofmt_long_correct"}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def write_questionnaire(path: Path, test: str, people: int) -> None:
    length, codes = (20, "12345") if test == "pi20" else (50, "1234")
    rng = Random(1)
    with path.open("w") as file:
        print("id", *(f"Q{n}" for n in range(1, length + 1)), sep=",", file=file)
        for person in range(people):
            print(f"p{person},{','.join(rng.choices(codes, k=length))}", file=file)


def write_gorilla(path: Path, people: int) -> None:
    """Everyone's rows are interleaved, so that no one can be scored before the file ends."""
    header, *lines = GORILLA.read_text("utf-8-sig").splitlines(keepends=True)
    with path.open("w") as file:
        file.write(header)
        for first, second in zip(
            *([x for x in lines if i in x] for i in (";7100002;", ";7100039;")), strict=True
        ):
            for person in range(0, people, 2):
                file.write(first.replace(";7100002;", f";{8_000_000 + person};"))
                file.write(second.replace(";7100039;", f";{8_000_001 + person};"))


def run(command: list[str | Path], out: Path) -> Cost:
    with out.open("w") as file:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=file, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def same_totals(ours: Path, theirs: Path, column: str) -> bool:
    with ours.open() as left, theirs.open() as right:
        pairs = zip(csv.DictReader(left), csv.DictReader(right), strict=True)
        return all([a["participant"], a[column]] == list(b.values()) for a, b in pairs)


def main() -> int:
    costs, agree = {}, True
    with tempfile.TemporaryDirectory() as name:
        data, ours, theirs, venv = (Path(name, part) for part in ("data.csv", "ours", "theirs", "venv"))
        install(venv, [PANDAS])
        for test, people in ((test, people) for test, sizes in SIZES.items() for people in sizes):
            if test == "ofmt-long":
                write_gorilla(data, people)
            else:
                write_questionnaire(data, test, people)
            rounds = [
                (
                    run([FACEMATCH, "score", test, data], ours),
                    run([venv / "bin/python", PEER, test, data], theirs),
                )
                for _ in range(ROUNDS)
            ]
            own, peer = (Cost(*map(median, zip(*side, strict=True))) for side in zip(*rounds, strict=True))
            costs[test, people] = own
            agree = agree and same_totals(ours, theirs, HEADLINES[test])
            print(f"{test}, {people:,} people, {data.stat().st_size / 2**20:.1f} MB")
            for who, cost in (("facematch", own), ("pandas", peer)):
                print(
                    f"  {who:10}{cost.seconds:6.2f} s {cost.cpu_seconds:6.2f} s CPU {cost.megabytes:5.0f} MB"
                )
    return judge(
        {
            "the totals are those of pandas": agree,
            "100,000 questionnaire rows in under 5 s": all(
                costs[t, 100_000].seconds < 5 for t in ("pi20", "aq50")
            ),
        }
    )


if __name__ == "__main__":
    sys.exit(main())
