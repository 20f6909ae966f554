"""Heavy work in a process of its own. In a thread it would hold Python's lock against every save."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import cast

from sqlalchemy import URL

from facematch.errors import UserError
from facematch.garbage import collect_rarely
from facematch.store.database import Database
from facematch.studies.access.audit import actor
from facematch.web.cores import on_spare_cores

Job = Callable[[Database], Iterable[bytes]]  # It is pickled, so a module's function or a partial of one.

_PLACES = threading.BoundedSemaphore(8)  # Further jobs wait, which bounds the memory in use.
_LOWEST_PRIORITY = 19


def run_apart(database: Database, job: Job) -> Generator[bytes, None, None]:
    """The job's chunks, made as they are read. Closing this ends the job at its next chunk."""
    processes = multiprocessing.get_context("spawn")
    with _PLACES:
        receiver, sender = processes.Pipe(duplex=False)
        arguments = (database.engine.url, database.folder, actor.get(), job, sender)
        process = processes.Process(target=_work, args=arguments, daemon=True)
        with sender, on_spare_cores():
            process.start()
        try:
            if sys.platform != "win32":
                os.setpriority(os.PRIO_PROCESS, cast(int, process.pid), _LOWEST_PRIORITY)
            # If the process dies this raises EOFError, so that part of a file never passes for all of it.
            while (message := receiver.recv()) is not None:
                if isinstance(message, UserError):
                    raise message
                yield message
        finally:
            receiver.close()
            process.join()


def _work(url: URL, folder: Path, user: str | None, job: Job, sender: Connection) -> None:
    # Ctrl+C reaches this process too, but ending it is left to the server, which closes the pipe.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # Unwinds, so that temporary files are removed.
    collect_rarely()
    actor.set(user)
    with closing(Database(url, folder)) as database, suppress(BrokenPipeError):
        try:
            for chunk in job(database):
                sender.send(chunk)
            sender.send(None)
        except UserError as error:
            sender.send(UserError(str(error)))
