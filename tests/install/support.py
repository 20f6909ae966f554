"""Installing a copy of the project as a user would, away from the checkout."""

import os
import shutil
import signal
import socket
import subprocess
import sysconfig
import time
import venv
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
# Dependencies and the build backend are borrowed from the tests' environment, so nothing is downloaded.
OFFLINE_PIP = {"PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}


def clean_environment(**extra):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("FACEMATCH_", "PYTHON", "GIT_"))}
    return inherited | OFFLINE_PIP | {"FACEMATCH_PROLIFIC_API": os.environ["FACEMATCH_PROLIFIC_API"]} | extra


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env or clean_environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_project(target):
    """Copy the files that a commit of the working tree would hold, and return their names."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT)
    names = [name for name in listed.split("\0") if (CHECKOUT / name).is_file()]
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, target / name)
    return names


def install(requirement, folder):
    """Install into a new environment that sees the dependencies but not the checkout; return its bin."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    # Python does not read .pth files in a folder added this way, so the editable install stays out of sight.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin" / "python"
    pip = [python, "-m", "pip", "install", "--no-build-isolation", "--no-deps", "--ignore-installed"]
    run(*pip, requirement, cwd=folder)
    assert run(python, "-c", "import facematch; print(facematch.__file__)", cwd=folder).startswith(
        str(packages)
    )
    return folder / "bin"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def get(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode(errors="replace")
    finally:
        connection.close()


@contextmanager
def serving(command, port, cwd, env=None):
    log = cwd / "server.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            command, cwd=cwd, env=env or clean_environment(), stdout=output, stderr=output, process_group=0
        )
    try:
        deadline = time.monotonic() + 120
        while not _accepts(port):
            assert server.poll() is None, log.read_text()
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        # The port is bound before the application has loaded.
        with socket.create_connection(("127.0.0.1", port), timeout=120) as first:
            first.sendall(b"HEAD / HTTP/1.0\r\n\r\n")
            first.recv(1)
        yield
    finally:
        if server.poll() is None:
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
