"""`facematch serve`, as a real process on loopback."""

import os
import re
import secrets
import signal
import subprocess
import sys
import urllib.request


class Server:
    def __init__(self, lab, environment=None, command=("serve",), program=("-m", "facematch")):
        self.lab = lab
        self.environment = {**os.environ, **lab.environment, **(environment or {})}
        self.command = [*program, *command]
        self.log = lab.folder / f"server-{secrets.token_hex(4)}.log"
        self.port = 0
        self.process = None

    def start(self):
        """Start it, on the same port as before if it ran before."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, *self.command, "--port", str(self.port)],
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )
        self.printed = ""
        while "Ctrl+C" not in self.printed:
            line = self.process.stdout.readline()
            assert line, self.log.read_text()
            self.printed += line
        self.port = int(re.search(r"127\.0\.0\.1:(\d+)", self.printed)[1])
        urllib.request.urlopen(f"{self.url}/healthz", timeout=60).close()

    def kill(self):
        """kill -9, of the master and its workers."""
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process.stdout.close()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def link(self, study, person=None, session="session1"):
        """The study's link as Prolific fills it in."""
        person = person or secrets.token_hex(12)
        name = getattr(study, "name", study)
        return f"{self.url}/s/{name}?PROLIFIC_PID={person}&STUDY_ID=s1&SESSION_ID={session}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
