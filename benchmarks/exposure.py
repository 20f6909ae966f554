"""How long the faces are really on the screen, in facematch and in jsPsych, in each browser engine."""

import argparse
import json
import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import mean, stdev
from threading import Thread
from typing import NamedTuple

from werkzeug import Request, Response
from werkzeug.http import remove_hop_by_hop_headers
from werkzeug.serving import make_server
from werkzeug.utils import send_from_directory

from benchmarks.peers import jspsych
from benchmarks.support.browser import script
from benchmarks.support.engines import ENGINES
from benchmarks.support.materials import bright_card, write_form
from benchmarks.support.screen import observe, virtual_screen
from benchmarks.support.servers import STUDY_PATH, Server, serving_study
from benchmarks.support.targets import judge

FIXATION_MS, TARGET_MS = 450, 1600
FRAME_MS = 1000 / 60
MOST_TRIALS = 200  # The form has pictures for no more.
PEER = f"jsPsych {jspsych.VERSION}"


class Load(NamedTuple):
    """What takes up the page's main thread, as support/participant.js reads it."""

    busy: bool = False
    block_after_ms: int = 0  # from the cross to a block of 1 s


LOADS = {
    "idle": Load(),
    "busy": Load(busy=True),
    "onset": Load(block_after_ms=FIXATION_MS - 200),
    "offset": Load(block_after_ms=FIXATION_MS + TARGET_MS - 400),
}


class Cell(NamedTuple):
    mean_ms: float
    sd_ms: float
    worst_ms: float
    fixation_ms: float


@contextmanager
def serving_with_participant(server: Server, peer_folder: Path, load: Load) -> Iterator[str]:
    """Serve facematch, and jsPsych under /peer, with a script added that takes part. Yield the address."""
    participant = f"{script('participant.js')}\ntakePart({json.dumps(load._asdict())});"

    @Request.application
    def front(request: Request) -> Response:
        if request.path == "/peer/participant.js":
            return Response(participant, mimetype="text/javascript")
        if request.path.startswith("/peer/"):
            return send_from_directory(peer_folder, request.path.removeprefix("/peer/"), request.environ)
        with server.connect() as upstream:
            upstream.request(request.method, request.full_path, request.get_data(), dict(request.headers))
            reply = upstream.getresponse()
            passed_on = Response(reply.read(), reply.status, reply.getheaders())
        remove_hop_by_hop_headers(passed_on.headers)
        if request.path.endswith(("/participant/consent.js", "/runner/main.js")):
            passed_on.data = b'import "/peer/participant.js";\n' + passed_on.data
        return passed_on

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with make_server("127.0.0.1", 0, front, threaded=True) as listening:
        Thread(target=listening.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{listening.server_port}"
        finally:
            listening.shutdown()


def measure(engine: str, url: str, trials: int, label: str) -> Cell:
    with virtual_screen() as screen, observe(screen) as exposures, ENGINES[engine](screen, url):
        seen = list(islice(exposures, trials))
    errors = [exposure.duration_ms - TARGET_MS for exposure in seen]
    fixation_ms = mean(exposure.fixation_ms for exposure in seen)
    cell = Cell(mean(errors), stdev(errors), max(map(abs, errors)), fixation_ms)
    slips = sum(abs(error) > FRAME_MS / 2 for error in errors)
    print(
        f"  {label} mean error {cell.mean_ms:+6.1f} ms, SD {cell.sd_ms:4.1f}, worst {cell.worst_ms:5.1f}; "
        f"{slips} off by over half a frame; cross {cell.fixation_ms:.0f} ms; "
        f"observer's longest gap {max(exposure.blind_ms for exposure in seen):.1f}",
        flush=True,
    )
    return cell


def targets(engine: str, ours: dict[str, Cell], theirs: dict[str, Cell]) -> dict[str, bool]:
    """Return the verdicts that the loads which were run allow."""
    found = {}
    for edge in (edge for edge in ("onset", "offset") if edge in ours):
        cell, block = ours[edge], f"a 1 s block across the {edge}"
        if idle := ours.get("idle"):
            # Timed from the cross, since a display that is late as a whole has the right duration.
            moved = cell.fixation_ms - idle.fixation_ms
            moved += cell.mean_ms - idle.mean_ms if edge == "offset" else 0
            found[f"{block} moves it by under one frame: {moved:+.1f} ms"] = abs(moved) < FRAME_MS
        if engine != "webkit":  # Its frames on a virtual screen are so uneven that idle trials slip by one.
            worst = cell.worst_ms
            found[f"{block} leaves every trial within one frame: worst {worst:.1f} ms"] = worst < FRAME_MS
    if busy := ours.get("busy"):
        tighter, wanted = theirs["busy"].sd_ms / busy.sd_ms, 5 if engine == "chromium" else 2
        found[f"busy, at least {wanted} times tighter than jsPsych: {tighter:.1f} times"] = tighter >= wanted
        if engine == "chromium":
            found[f"busy, every trial within one frame: worst {busy.worst_ms:.1f} ms"] = (
                busy.worst_ms <= FRAME_MS
            )
            found[f"busy, SD at most 2 ms: {busy.sd_ms:.1f} ms"] = busy.sd_ms <= 2
    return {f"{engine}, {claim}": met for claim, met in found.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", action="append", choices=ENGINES, help="may be repeated; all by default")
    parser.add_argument("--load", action="append", choices=LOADS, help="may be repeated; all by default")
    parser.add_argument("--trials", type=int, default=40, help="in each row; 40 by default")
    asked = parser.parse_known_args()[0]
    if not 2 <= asked.trials <= MOST_TRIALS:
        parser.error(f"--trials must be from 2 to {MOST_TRIALS}")

    print(
        f"Exposure: {TARGET_MS} ms pairs read from the framebuffer, {asked.trials} trials a row", flush=True
    )
    verdicts: dict[str, bool] = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        serving_study(write_form(Path(folder), bright_card)) as server,
    ):
        peer_page = jspsych.install(Path(folder))
        paths = {
            "facematch": STUDY_PATH,
            PEER: f"/peer/{peer_page.name}?trials={asked.trials}&ms={TARGET_MS}",
        }
        for engine in asked.engine or ENGINES:
            print(f"{engine}, with the machine's load average at {os.getloadavg()[0]:.1f}", flush=True)
            cells: dict[str, dict[str, Cell]] = {runner: {} for runner in paths}
            for load in asked.load or LOADS:
                with serving_with_participant(server, peer_page.parent, LOADS[load]) as address:
                    for runner, path in paths.items():
                        label = f"{runner:<14} {load:<7}"
                        cells[runner][load] = measure(engine, address + path, asked.trials, label)
            verdicts |= targets(engine, cells["facematch"], cells[PEER])
    return judge(verdicts)


if __name__ == "__main__":
    sys.exit(main())
