"""2,000 people at a human pace, beside slow clients, while the console makes exports and reports."""

import argparse
import asyncio
import json
import resource
import secrets
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from random import Random
from statistics import median, quantiles

from sqlalchemy import func, select

from benchmarks.support.contender import TRIALS, answer_to
from benchmarks.support.crowd import Link, Record, arrive, hold_up
from benchmarks.support.materials import grainy_picture, write_form
from benchmarks.support.population import CONSOLE_PATH, multiply, served_database, sign_in
from benchmarks.support.servers import STUDY_NAME, Server, serving_study
from benchmarks.support.targets import judge
from facematch.store.database import Database
from facematch.store.schema import responses, sittings
from facematch.studies.loading import get_study
from facematch.studies.participation.arrival import Arrival
from facematch.studies.participation.consent import Consent, start_sitting
from facematch.studies.participation.recording import Answer, record
from facematch.studies.participation.simulation import simulate

FINISHED, UNDER_WAY, ARRIVING, COPIES = 1000, 1800, 200, 40
SECONDS, ARRIVALS_FROM_S, ARRIVALS_S, PACE_S, TARGET_MS = 40, 8, 10, 20 * 60 / TRIALS, 500
PROLIFIC = 'quota = 5000\n[recruiter]\nkind = "prolific"\nexits.finished = "DONE1234"'
CONSOLE = {"export": "data/tables.zip", "report": "report/download"}


def populate(database: Database) -> list[tuple[str, int]]:
    """Fill the study, and return the path and next position of each sitting under way."""
    list(simulate(database, STUDY_NAME, FINISHED // COPIES, seed=1))
    arrival, originals = Arrival(get_study(database, STUDY_NAME)), UNDER_WAY // COPIES
    for n in range(originals):
        token = start_sitting(database, arrival, Consent(version=1, nonce=secrets.token_hex(12)), time.time())
        given = [Answer(**answer_to(at)) for at in range(2 + n * TRIALS // originals)]
        record(database, token, given, time.time())
    multiply(database, COPIES)
    with database.read() as connection:
        rows = connection.execute(
            select(*sittings.c["token", "answered"]).where(sittings.c.outcome.is_(None))
        )
        return [(f"/s/{STUDY_NAME}/{token}", answered) for token, answered in rows]


async def answer_trials(link: Link, sitting: str, first: int, pause: float, end: float) -> None:
    rng = Random(sitting)
    for position in range(first, TRIALS):
        if time.monotonic() + pause > end:
            return
        await asyncio.sleep(pause)
        reply = await link.send("save", f"{sitting}/answers", json.dumps(answer_to(position)))
        assert json.loads(reply.body)["saved"] == position
        pause = PACE_S * rng.uniform(0.5, 1.5)
    await link.send("page", f"{sitting}/state")
    await link.send("page", sitting)


async def arrive_and_answer(link: Link, pause: float, end: float) -> None:
    await asyncio.sleep(pause)
    await answer_trials(link, await arrive(link), 0, PACE_S / 2, end)


def download_until(server: Server, cookie: str, name: str, end: float) -> list[float]:
    seconds = []
    while (start := time.monotonic()) < end:
        with server.connect() as connection:
            connection.request("GET", f"{CONSOLE_PATH}/{CONSOLE[name]}", headers={"Cookie": cookie})
            reply = connection.getresponse()
            assert reply.status == 200
            assert len(reply.read()) > 100_000
        seconds.append(time.monotonic() - start)
    print(f"  {len(seconds)} {name}s, the slowest in {max(seconds):.1f} s")
    return seconds


async def crowd(server: Server, cookie: str, places: list[tuple[str, int]], waits: Record) -> Counter[str]:
    """Run every client and download at once, and count the errors."""
    rng, end = Random(1), time.monotonic() + SECONDS
    links = [Link(server, waits) for _ in range(UNDER_WAY + ARRIVING)]
    outcomes = await asyncio.gather(
        *(
            answer_trials(link, *place, rng.uniform(0, PACE_S), end)
            for link, place in zip(links[:UNDER_WAY], places, strict=True)
        ),
        *(
            arrive_and_answer(link, ARRIVALS_FROM_S + rng.uniform(0, ARRIVALS_S), end)
            for link in links[UNDER_WAY:]
        ),
        *(asyncio.to_thread(download_until, server, cookie, name, end) for name in CONSOLE),
        return_exceptions=True,
    )
    for link in links:
        link.close()
    return Counter(repr(outcome) for outcome in outcomes if isinstance(outcome, BaseException))


def count_answers(database: Database) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).select_from(responses)).scalar_one()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slow", type=int, default=25, help="Slow clients of each of five kinds.")
    parser.add_argument("--https", action="store_true", help="Go through Caddy, as on an installed server.")
    options = parser.parse_known_args()[0]
    slow = options.slow
    print(f"Load: {UNDER_WAY:,} under way, {ARRIVING} arriving and {5 * slow} slow clients, for {SECONDS} s")
    if options.https:
        print("  Over HTTPS. The server's figures include Caddy")
    waits: Record = defaultdict(list)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        manifest = write_form(Path(folder), grainy_picture)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, most_files))  # What Linux usually gives a server.
        server = stack.enter_context(serving_study(manifest, PROLIFIC, https=options.https))
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        database = stack.enter_context(served_database(manifest))
        places, cookie = populate(database), sign_in(server, database)
        stored, cpu = count_answers(database), server.cpu_seconds()
        with hold_up(server, *places[0], slow):
            errors = asyncio.run(crowd(server, cookie, places, waits))
            megabytes = max(server.peak_megabytes().values())
            print(f"  Server: {server.cpu_seconds() - cpu:.0f} s of CPU, {megabytes:.0f} MB")
        stored = count_answers(database) - stored
    p99 = {kind: quantiles(ms, n=100)[98] for kind, ms in waits.items()}
    for kind, ms in waits.items():
        print(f"  {kind:<7}{len(ms):6,}: median {median(ms):.0f} ms, p99 {p99[kind]:.0f}, most {max(ms):.0f}")
    return judge(
        {
            f"No error: {dict(errors) or 'none'}": not errors,
            f"Every acknowledged save is stored: {stored:,}": stored == len(waits["save"]),
        }
        | {f"p99 of each {kind} under {TARGET_MS} ms: {ms:.0f}": ms < TARGET_MS for kind, ms in p99.items()}
    )


if __name__ == "__main__":
    sys.exit(main())
