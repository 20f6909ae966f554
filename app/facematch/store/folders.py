"""Find the data folder and the demo's own inside it, and make their files durable."""

import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from platformdirs import user_data_path

from facematch.errors import UserError

_DEMO_MARK = "demo-only.txt"


def default_data_folder() -> Path:
    return Path(os.environ.get("FACEMATCH_DATA") or user_data_path("facematch"))


def data_folder(chosen: Path | None) -> Path:
    folder = (chosen or default_data_folder()).absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def sqlite_file(folder: Path) -> Path:
    return folder / "facematch.sqlite3"


def setting(folder: Path, name: str) -> str:
    """Return an environment variable, or "" for the demo: these all describe the real installation."""
    return "" if is_demo_folder(folder) else os.environ.get(name, "")


def is_demo_folder(folder: Path) -> bool:
    return (folder / _DEMO_MARK).exists()


def find_demo_folder(folder: Path) -> Path | None:
    return next(filter(is_demo_folder, (folder, folder / "demo")), None)


def make_demo_folder(folder: Path) -> Path:
    """Return the demo's folder within a data folder, making it if need be."""
    if found := find_demo_folder(folder):
        return found
    demo = folder / "demo"
    demo.mkdir(mode=0o700, exist_ok=True)
    if any(demo.iterdir()):
        raise UserError(f"The demo would go in {demo}, which holds other files. Choose another --data.")
    (demo / _DEMO_MARK).write_text("This folder is the facematch demo's. Keep no real study in it.\n")
    return demo


def sync_to_disk(file: Path) -> None:
    """Return once a file's content and its name would outlast a power cut."""
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
        if sys.platform == "win32":
            return
        import fcntl

        with suppress(OSError), ExitStack() as stack:  # Some network file systems can do no more.
            stack.callback(os.close, folder := os.open(file.parent, os.O_RDONLY))
            os.fsync(folder)
            if hasattr(fcntl, "F_FULLFSYNC"):  # On macOS, fsync stops at the drive's cache.
                fcntl.fcntl(opened.fileno(), fcntl.F_FULLFSYNC)
