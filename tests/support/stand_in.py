"""Stands in for systemctl and the other programs that `facematch install` runs, under a temporary root.

It is called through a link with the program's name. It logs each call, and really runs a unit's ExecStart.
A call fails if it starts with the text of the file `fail`. A server first runs the file `prelude`, if any.
"""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

ROOT = Path(os.environ.get("STAND_IN_ROOT", "unset"))
STATE = ROOT / "run/systemd/system"


def start(unit):
    file = ROOT / "etc/systemd/system" / unit
    text = file.read_text() if file.exists() else ""

    def words(key):
        return shlex.split(" ".join(re.findall(rf"^{key}=(.*)", text, re.MULTILINE)))

    if not words("ExecStart") or (STATE / f"{unit}.pid").exists():
        return
    settings = words("Environment")
    for name in words("EnvironmentFile"):
        settings += shlex.split(Path(name).read_text(), comments=True)
    below_root = [setting.replace("=/var/", f"={ROOT}/var/") for setting in settings]
    environment = {"PATH": os.environ["PATH"], **dict(setting.split("=", 1) for setting in below_root)}
    command = words("ExecStart")
    if (prelude := ROOT / "prelude").exists() and command[2:4] == ["-m", "facematch"]:
        command[2:4] = ["-c", f"{prelude.read_text()}\nfrom facematch.cli import main\nmain()"]
    with (ROOT / "journal").open("a") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
    (STATE / f"{unit}.pid").write_text(str(process.pid))


def stop(unit):
    if (file := STATE / f"{unit}.pid").exists():
        pid = int(file.read_text())
        with suppress(ProcessLookupError, FileNotFoundError):
            os.kill(pid, signal.SIGTERM)
            while ") Z" not in Path(f"/proc/{pid}/stat").read_text():
                time.sleep(0.02)
        file.unlink()


def systemctl(verb, *rest):
    for unit in (word for word in rest if not word.startswith("-")):
        enabled = STATE / f"{unit}.enabled"
        if verb.startswith("is-"):
            sys.exit(not (enabled if verb == "is-enabled" else STATE / f"{unit}.pid").exists())
        if verb == "enable":
            enabled.touch()
        if verb == "disable":
            enabled.unlink(missing_ok=True)
        if verb in ("stop", "restart", "disable") or unit.endswith("backup.service"):
            stop(unit)
        if verb in ("start", "restart"):
            start(unit)


def main(program, *arguments):
    call = " ".join([program, *arguments])
    with (ROOT / "calls").open("a") as calls:
        print(call, file=calls)
    if (ROOT / "fail").exists() and call.startswith((ROOT / "fail").read_text()):
        sys.exit("It was told to fail.")
    if program == "systemctl":
        systemctl(*arguments)
    elif program == "runuser":
        os.execv(arguments[3], arguments[3:])
    elif program == "id":
        sys.exit(not (ROOT / "account").exists())
    elif program == "useradd":
        (ROOT / "account").touch()
    elif program == "userdel":
        (ROOT / "account").unlink()


if __name__ == "__main__":
    main(Path(sys.argv[0]).name, *sys.argv[1:])
