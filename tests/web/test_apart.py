import itertools
import os
import signal

import pytest

from facematch.errors import UserError
from facematch.web.apart import run_apart
from tests.support.jobs import die_midway, endless_workbook, process_id, refuse


def test_a_job_runs_in_another_process(sqlite_lab):
    assert int(b"".join(run_apart(sqlite_lab.database, process_id))) != os.getpid()


def test_a_refusal_reaches_the_user(sqlite_lab):
    with pytest.raises(UserError, match="Not today"):
        next(run_apart(sqlite_lab.database, refuse))


def test_a_job_that_dies_never_looks_finished(sqlite_lab):
    chunks = run_apart(sqlite_lab.database, die_midway)
    assert next(chunks) == b"half"
    with pytest.raises(EOFError):
        next(chunks)


@pytest.mark.parametrize("terminated", [False, True])
def test_a_workbook_that_is_broken_off_leaves_no_data_behind(sqlite_lab, monkeypatch, tmp_path, terminated):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    chunks = run_apart(sqlite_lab.database, endless_workbook)
    pid, *_ = itertools.islice(chunks, 4)
    assert list(scratch.glob("*/*"))
    if terminated:
        os.kill(int(pid), signal.SIGTERM)
        with pytest.raises(EOFError):
            list(chunks)
    chunks.close()
    assert list(scratch.iterdir()) == []
