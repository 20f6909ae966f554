"""Jobs for `run_in_subprocess` and `read_in_subprocess`, where another process can import them."""

import itertools
import os
import tempfile

from facematch.errors import UserError
from facematch.output.sheets import Sheet, xlsx_chunks
from facematch.tasks.contract import Column


def process_id(database):
    yield b"%d" % os.getpid()


def refuse(database):
    raise UserError("Not today.")


def die_midway(database):
    yield b"half"
    os._exit(1)


def endless_workbook(database):
    yield b"%d" % os.getpid()
    yield from xlsx_chunks([Sheet("t", [Column("n", "integer", "", "")], zip(itertools.count()))])


def fill_memory():
    tempfile.mkdtemp()
    return len([b"x" * 10_000_000 + bytes([n]) for n in range(150)])
