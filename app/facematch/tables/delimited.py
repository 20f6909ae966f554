"""Stream the records of a CSV or TSV file."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import partial
from io import BufferedReader
from itertools import chain
from pathlib import Path

from facematch.errors import UserError
from facematch.tables.decoding import decode, is_text

SEPARATORS = ",;\t|"
MAX_RECORD_CHARACTERS = 4_000_000
_SAMPLE_BYTES = 1 << 18
_DECLARATION = re.compile(r'"?sep=(.)', re.IGNORECASE)

csv.field_size_limit(MAX_RECORD_CHARACTERS)


def encoding_of(path: Path, name: str) -> str:
    with path.open("rb") as file:
        match = decode(_sample(file))
    if match is None or not is_text(str(match)):
        raise UserError(f"{name} is not a table in a known encoding; save it as CSV UTF-8 or XLSX")
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding  # which drops a byte-order mark


def separators_of(path: Path, encoding: str) -> str:
    """The separators that the file might use."""
    with path.open(encoding=encoding, errors="replace") as text:
        declared = _DECLARATION.match(text.read(6))
    return declared[1] if declared else SEPARATORS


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


def read_records(path: Path, name: str, encoding: str, separator: str) -> Iterator[list[str]]:
    number, record = 1, list[str]()
    with path.open(encoding=encoding, newline="") as file:
        lines = iter(partial(file.readline, MAX_RECORD_CHARACTERS + 1), "")
        parse_quoted = _quoted_parser(lines, separator)
        try:
            for line in lines:
                if len(line) > MAX_RECORD_CHARACTERS:
                    raise UserError(
                        f"{name}, row {number}: the row is longer than {MAX_RECORD_CHARACTERS:,} characters"
                    )
                # Splitting is much quicker than the csv module, and gives the same once cells are trimmed.
                record = (
                    parse_quoted(line, len(record)) if '"' in line else line.rstrip("\r\n").split(separator)
                )
                yield record
                number += 1
        except _SwallowedRowsError as error:
            raise UserError(
                f'{name}, row {number}: a quote (") opens here and closes in row {number + error.count}, '
                "which would make one cell of these rows. Delete both quotes; or, if it is one cell, its "
                "line breaks"
            ) from None
        except csv.Error:
            raise UserError(f'{name}, row {number}: a quote (") is opened and not closed') from None
        except UnicodeError:
            raise UserError(f"{name} mixes text encodings after row {number - 1}; save it as UTF-8") from None


class _SwallowedRowsError(Exception):
    """Two quotes enclose `count` further lines that look like rows."""

    def __init__(self, count: int) -> None:
        self.count = count


def _quoted_parser(rest: Iterator[str], separator: str) -> Callable[[str, int], list[str]]:
    """Gives the record that begins with a line, taking from `rest` any lines that its quotes span."""
    waiting: list[str] = []
    one_line = csv.reader(iter(waiting.pop, ""), delimiter=separator, skipinitialspace=True)

    def parse(line: str, width_above: int) -> list[str]:
        waiting.append(line)
        try:
            return next(one_line)
        except IndexError:  # it asked for a second line
            spanned: list[str] = []
            lines = _within_limit(chain([line], rest), spanned)
            # Lenient parsing forgives padding after a quote, but would let an open quote swallow rows.
            record = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        width = min(len(record), width_above) if width_above > 1 else len(record)
        if _are_rows(spanned, separator, width):
            raise _SwallowedRowsError(len(spanned) - 1)
        return record

    return parse


def _within_limit(lines: Iterator[str], taken: list[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        size += len(line)
        if size > MAX_RECORD_CHARACTERS:
            raise csv.Error
        taken.append(line)
        yield line


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether lines that quotes join are whole rows by themselves, as when two stray quotes pair up.

    In prose a space follows a comma, so such commas count only in a file that is padded throughout.
    """
    counts = [line.count(separator) - line.count(f"{separator} ") for line in lines]
    if not counts[0]:
        counts = [line.count(separator) for line in lines]
    (first, *others), whole = counts, max(width - 1, 1)
    return first >= whole and (first in others or whole in others)
