"""WebKitGTK on a virtual screen, driven over WebDriver. Playwright would need a build of its own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

from benchmarks.support.screen import HEIGHT, WIDTH, virtual_screen

PATIENCE_S = 60


class WebDriverError(Exception):
    pass


def wait_until(attempt, tolerated):
    """Return the first true result of `attempt`."""
    deadline = time.monotonic() + PATIENCE_S
    while True:
        try:
            if result := attempt():
                return result
        except tolerated as error:
            result = error
        assert time.monotonic() < deadline, result
        time.sleep(0.05)


class WebKit:
    def __init__(self, port, screen):
        self.port, self.screen, self.session = port, screen, ""
        started = wait_until(lambda: self._post("", capabilities={}), ConnectionRefusedError)
        self.session = f"/{started['sessionId']}"
        self._post("/window/rect", width=WIDTH, height=HEIGHT)

    def _post(self, path, **body):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)) as driver:
            driver.request("POST", f"/session{self.session}{path}", json.dumps(body))
            reply = driver.getresponse()
            value = json.load(reply)["value"]
        if reply.status != 200:
            raise WebDriverError(value)
        return value

    def open(self, url):
        self._post("/url", url=url)

    def reload(self):
        self._post("/refresh")

    def evaluate(self, expression):
        return self._post("/execute/sync", script=f"return {expression}", args=[])

    def wait_for(self, selector):
        """Return the element's path at the driver."""
        found = wait_until(
            lambda: self._post("/element", using="css selector", value=selector), WebDriverError
        )
        return f"/element/{next(iter(found.values()))}"

    def click(self, selector):
        self._post(f"{self.wait_for(selector)}/click")

    def type(self, keys):
        presses = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self._post("/actions", actions=[{"type": "key", "id": "keyboard", "actions": presses}])


@contextmanager
def open_webkit():
    """Yield a running WebKit. Without one the test is skipped, except in CI, where it fails."""
    if missing := [program for program in ("WebKitWebDriver", "Xvfb") if not shutil.which(program)]:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"{' and '.join(missing)} must be installed (Debian's webkit2gtk-driver and xvfb)")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with (
        virtual_screen() as screen,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        subprocess.Popen(
            ["WebKitWebDriver", f"--port={port}"],
            env={"PATH": os.environ["PATH"], "HOME": home, "DISPLAY": screen.display, "NO_AT_BRIDGE": "1"},
            process_group=0,
        ) as driver,
    ):
        try:
            yield WebKit(port, screen)
        finally:
            os.killpg(driver.pid, signal.SIGKILL)
