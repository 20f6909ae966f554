"""Chromium, Firefox and WebKit, each showing one address in a window that fills a virtual screen."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from benchmarks.support.browser import open_page
from benchmarks.support.screen import HEIGHT, WIDTH, Screen

# No welcome page over the trials, and no host but loopback's address within reach.
_FIREFOX_PREFERENCES = {
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "browser.shell.checkDefaultBrowser": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "termsofuse.bypassNotification": True,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}


@contextmanager
def chromium(screen: Screen, url: str) -> Iterator[None]:
    with open_page(screen) as page:
        page.goto(url, wait_until="commit")
        yield


@contextmanager
def firefox(screen: Screen, url: str) -> Iterator[None]:
    program = shutil.which("firefox-esr") or "firefox"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        lines = [
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _FIREFOX_PREFERENCES.items()
        ]
        Path(profile, "user.js").write_text("".join(lines))
        size = ["--width", str(WIDTH), "--height", str(HEIGHT)]
        with _running([program, "--no-remote", "--profile", profile, *size, url], screen):
            yield


def webkit(screen: Screen, url: str) -> AbstractContextManager[None]:
    program = max(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"), default="MiniBrowser")
    return _running([str(program), f"--geometry={WIDTH}x{HEIGHT}", url], screen)


ENGINES: dict[str, Callable[[Screen, str], AbstractContextManager[None]]] = {
    "chromium": chromium,
    "firefox": firefox,
    "webkit": webkit,
}


@contextmanager
def _running(command: list[str], screen: Screen) -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        subprocess.Popen(
            command,
            env={"PATH": os.environ["PATH"], "HOME": home, "DISPLAY": screen.display, "NO_AT_BRIDGE": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        ) as browser,
    ):
        try:
            yield
        finally:
            os.killpg(browser.pid, signal.SIGKILL)
