"""Stream the records of a CSV or TSV file."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from io import BufferedReader
from itertools import chain
from pathlib import Path

from facematch.errors import UserError
from facematch.materials.decoding import decode, is_text

SEPARATORS = ",;\t|"
MAX_RECORD_CHARACTERS = 4_000_000
_SAMPLE_BYTES = 1 << 18
_DECLARATION = re.compile(r'"?sep=(.)', re.IGNORECASE)

csv.field_size_limit(MAX_RECORD_CHARACTERS)


def readings(path: Path, name: str) -> Iterator[Iterator[list[str]]]:
    """The file's records under each separator that it might use."""
    with path.open("rb") as file:
        match = decode(_sample(file))
    if match is None or not is_text(str(match)):
        raise UserError(f"{name} is not a table in a known encoding; save it as CSV UTF-8 or XLSX")
    encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding  # which drops a byte-order mark
    with path.open(encoding=encoding, errors="replace") as text:
        declared = _DECLARATION.match(text.read(6))
    for separator in declared[1] if declared else SEPARATORS:
        yield _records(path, name, encoding, separator)


def _sample(file: BufferedReader) -> bytes:
    """The first stretch of whole lines that is not ASCII, since only such a one shows the encoding."""
    first = b""
    while stretch := file.read(_SAMPLE_BYTES) + file.readline(MAX_RECORD_CHARACTERS):
        if len(stretch) % 2 and file.peek(1)[:1] == b"\0":  # the other half of a UTF-16 line end
            stretch += file.read(1)
        if not stretch.isascii():
            return stretch
        first = first or stretch
    return first


def _records(path: Path, name: str, encoding: str, separator: str) -> Iterator[list[str]]:
    number = 1
    with path.open(encoding=encoding, newline="") as file:
        lines = iter(partial(file.readline, MAX_RECORD_CHARACTERS + 1), "")
        try:
            for line in lines:
                if len(line) > MAX_RECORD_CHARACTERS:
                    raise UserError(
                        f"{name}, row {number}: the row is longer than {MAX_RECORD_CHARACTERS:,} characters"
                    )
                if '"' in line:
                    yield _quoted_record(line, lines, separator)
                else:  # most lines of a large export, and much quicker than the csv module
                    yield line.rstrip("\r\n").split(separator)
                number += 1
        except csv.Error:
            raise UserError(f'{name}, row {number}: a quote (") is opened and not closed') from None
        except UnicodeError:
            raise UserError(f"{name} mixes text encodings after row {number - 1}; save it as UTF-8") from None


def _quoted_record(first: str, rest: Iterator[str], separator: str) -> list[str]:
    """The record that begins with the line `first`, taking from `rest` any lines that its quotes span."""
    taken = [first]

    def lines() -> Iterator[str]:
        yield first
        size = len(first)
        # The extra line makes a quote left open on the last line span two, like any other.
        for line in chain(rest, "\n"):
            size += len(line)
            if size > MAX_RECORD_CHARACTERS:
                raise csv.Error
            taken.append(line)
            yield line

    record = next(csv.reader(lines(), delimiter=separator, skipinitialspace=True))
    # Lenient parsing forgives padding after a quote, but lets an open quote swallow rows.
    if len(taken) > 1:
        next(csv.reader(taken, delimiter=separator, skipinitialspace=True, strict=True))
    return record
