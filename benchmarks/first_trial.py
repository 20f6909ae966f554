"""How long a participant on a slow line waits for the first trial."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import mean, median

from benchmarks.support.browser import open_page, script
from benchmarks.support.materials import cropped_photos, grainy_picture, write_form
from benchmarks.support.servers import STUDY_PATH, serving_study
from benchmarks.support.targets import judge

RUNS, TARGET_S = 7, 3
MBIT_PER_S, LATENCY_MS = 5, 100


def visit(url: str) -> dict[str, float]:
    """Seconds until the first trial is ready, from each starting point."""
    with open_page() as page:
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        rate = MBIT_PER_S * 1e6 / 8
        line = {"offline": False, "latency": LATENCY_MS, "downloadThroughput": rate, "uploadThroughput": rate}
        network.send("Network.emulateNetworkConditions", line)
        page.add_init_script(script("hurry.js"))
        page.goto(url, wait_until="commit")
        page.wait_for_selector("[data-screen=response]")
        at = {moment: float(ms) / 1000 for moment, ms in page.evaluate("({...sessionStorage})").items()}
    return {"the consent click": at["ready"] - at["agree"], "opening the link": at["ready"] - at["opened"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--photos", type=Path, help="a folder of JPEG portraits; synthetic pictures by default"
    )
    chosen = parser.parse_known_args()[0].photos
    photos = sorted(chosen.glob("*.jpg")) if chosen else []
    if chosen and not photos:
        parser.error(f"{chosen} holds no .jpg file")

    with tempfile.TemporaryDirectory() as folder:
        manifest = write_form(Path(folder), cropped_photos(photos) if photos else grainy_picture)
        kilobytes = mean(image.stat().st_size for image in Path(folder, "images").iterdir()) / 1000
        pictures = f"crops of {len(photos)} photos" if photos else "synthetic pictures"
        print(f"First trial: {MBIT_PER_S} Mbit/s, {LATENCY_MS} ms latency, {RUNS} visits with an empty cache")
        print(f"  300x400 {pictures}, {kilobytes:.0f} kB each before import", flush=True)
        with serving_study(manifest) as server:
            visits = [visit(server.url(STUDY_PATH)) for _ in range(RUNS)]

    targets = {}
    for start in visits[0]:
        waits = [each[start] for each in visits]
        found = f"median {median(waits):.2f} s, slowest {max(waits):.2f} s"
        targets[f"ready within {TARGET_S} s of {start}: {found}"] = max(waits) <= TARGET_S
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
