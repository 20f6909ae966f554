"""How long each console page of a study takes with 10,000 simulated participants."""

import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

from benchmarks.support.population import multiply
from benchmarks.support.servers import FACEMATCH, Server, serving
from benchmarks.support.targets import judge
from facematch.demo.studies import demo_console_link, install_demo
from facematch.store.database import Database, database_url
from facematch.store.upgrade import upgrade
from facematch.studies.design.versions import save_study
from facematch.studies.loading import get_study
from facematch.studies.participation.simulation import simulate
from facematch.web.app import create_app
from facematch.web.config import WebConfig

STUDY, SIMULATED, COPIES, REPEATS, TARGET_MS = "demo", 200, 50, 3, 300
LATER_WAVE = '\n[[later_waves]]\nexits.finished = "AGAIN"\n'


def pages(database: Database, code: str) -> dict[str, str]:
    """The list of studies, and every GET route of a study that takes no more than a participant."""
    return {"/console/": "/console/"} | {
        rule.rule: rule.rule.replace("<study>", STUDY).replace("<code>", code)
        for rule in create_app(database, WebConfig()).url_map.iter_rules()
        if "GET" in (rule.methods or ()) and rule.arguments - {"code"} == {"study"}
        if rule.rule.startswith("/console")
    }


def get(server: Server, path: str, cookie: str = "") -> tuple[float, str | None]:
    """The wait in ms, or 0 for a download or a redirect; and any cookie that is set."""
    with server.connect() as connection:
        start = time.perf_counter()
        connection.request("GET", path, headers={"Cookie": cookie})
        reply = connection.getresponse()
        assert reply.status < 400, (path, reply.status)
        is_page = reply.status == 200 and reply.headers.get_content_type() == "text/html"
        if is_page:
            reply.read()
        return is_page * 1000 * (time.perf_counter() - start), reply.getheader("Set-Cookie")


@contextmanager
def answers_arriving(database: Database) -> Iterator[None]:
    stop = threading.Event()

    def take_part() -> None:
        for _ in simulate(database, STUDY, 10_000, seed=2):
            with database.write() as connection:
                connection.exec_driver_sql("UPDATE participants SET source = 'live' WHERE source != 'live'")
            if stop.wait(0.25):
                return

    thread = threading.Thread(target=take_part)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def measure(database: Database, folder: str, code: str) -> int:
    command = [str(FACEMATCH), "serve", "--port", "0", "--data", folder]
    with serving(command) as server:
        link = demo_console_link(database)
        cookie = str(get(server, link)[1]).partition(";")[0]
        assert get(server, "/console/", cookie)[0], "not signed in"
    slowest = 0.0
    for rule, path in pages(database, code).items():
        with serving(command) as server:
            get(server, "/healthz")
            if not (first := get(server, path, cookie)[0]):
                print(f"  {rule:<52} not a page")
                continue
            with answers_arriving(database):
                later = [get(server, path, cookie)[0] for _ in range(REPEATS)]
        print(
            f"  {rule:<52} first {first:4.0f} ms; then median {median(later):4.0f}, slowest {max(later):4.0f}"
        )
        slowest = max(slowest, first, *later)
    return judge({f"Every page under {TARGET_MS} ms: the slowest took {slowest:.0f} ms": slowest < TARGET_MS})


def main() -> int:
    print(f"Console: {SIMULATED} simulated participants of {STUDY}, multiplied to {SIMULATED * COPIES:,}")
    return max(measure_study(waves) for waves in (1, 2))


def measure_study(waves: int) -> int:
    print(f"  Waves: {waves}")
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database(database_url(Path(folder)), Path(folder))) as database,
    ):
        upgrade(database)
        install_demo(database)
        save_study(database, get_study(database, STUDY).version.toml + LATER_WAVE * (waves - 1))
        for _ in simulate(database, STUDY, SIMULATED, seed=1, dropout=0.05):
            pass
        return measure(database, folder, multiply(database, COPIES))


if __name__ == "__main__":
    sys.exit(main())
