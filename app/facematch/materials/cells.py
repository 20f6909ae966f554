"""Turn a cell's text into a value. Each parser gives None for a missing value."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import TypeVar

from facematch.errors import UserError

T = TypeVar("T")

_MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-", "\u2013", "\u2014"})
# Excel writes booleans in the language of its menus.
_TRUE = ["true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "ja"]
_FALSE = ["false", "f", "no", "n", "0", "falsch", "faux", "falso", "onwaar", "nein"]
BOOLEANS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)

_INTEGER = re.compile(r"([+-]?\d{1,18})(?:[.,](0+))?")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d{1,20})?[eE]\+0[0-5]")  # small enough that nothing was rounded
_GROUPED = re.compile(r"-?\d{1,3}(?:[.,\s']\d{3})+(?:[.,]\d+)?")
_DECIMAL = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
# A true hexadecimal id such as 5e1234... has no sign in its "exponent".
# Excel also keeps only 15 digits of a long number, and overflows on 5e1234.
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|[1-9]\d{14}0{4,}|#NUM!|#VALUE!|#{3,}|[Ii]nf")


class CellError(UserError):
    """A cell that cannot be read. `Row.parse` adds the file, row and column."""


def quoted(text: str) -> str:
    """A user's text as it stands in a one-line message."""
    return repr(text if len(text) <= 120 else text[:117] + "...")


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def optional_text(text: str) -> str | None:
    return None if is_missing(text) else text


def _without_exponent(text: str) -> str:
    """Excel's scientific format and NumPy write 18 as 1.8E+01."""
    return f"{Decimal(text.replace(',', '.')).normalize():f}" if _SCIENTIFIC.fullmatch(text) else text


def integer(text: str) -> int | None:
    if text.isdecimal() and len(text) <= 18:
        return int(text)
    if is_missing(text):
        return None
    match = _INTEGER.fullmatch(_without_exponent(text.replace("\u2212", "-")))
    if not match:
        raise CellError(f"{quoted(text)} is not a whole number")
    if match[2] == "000" and int(match[1]):
        raise CellError(f"{quoted(text)} could be {match[1]} or {match[1]}000; write it without a separator")
    return int(match[1])


def decimal(text: str) -> float | None:
    """A point or a comma marks the decimals; digits are never grouped."""
    if is_missing(text):
        return None
    plain = text.replace("\u2212", "-").replace(",", ".")
    if len(plain) > 400 or not _DECIMAL.fullmatch(plain) or not math.isfinite(value := float(plain)):
        remedy = "; write it without a thousands separator" if _GROUPED.fullmatch(text) else ""
        raise CellError(f"{quoted(text)} is not a number{remedy}")
    return value


def whole(low: int, high: int) -> Callable[[str], int | None]:
    """The parser for an integer within limits."""

    def parse(text: str) -> int | None:
        value = integer(text)
        if value is not None and not low <= value <= high:
            raise CellError(f"{text} is impossible; it must be from {low} to {high}")
        return value

    return parse


def proportion(text: str) -> float | None:
    value = decimal(text)
    if value is not None and not 0 <= value <= 1:
        raise CellError(f"{text} is not between 0 and 1")
    return value


def choice(text: str, spellings: Mapping[str, T], expected: str) -> T | None:
    """The value for one of the lower-case `spellings`; `expected` lists them for the message."""
    spelling = " ".join(text.casefold().split())
    if number := _INTEGER.fullmatch(_without_exponent(spelling)):
        spelling = number[1]
    if spelling in spellings:
        return spellings[spelling]
    if is_missing(text):
        return None
    raise CellError(f"{quoted(text)} is not {expected}")


def one_of(spellings: Mapping[str, T], expected: str) -> Callable[[str], T | None]:
    """The parser for a `choice`."""
    return lambda text: choice(text, spellings, expected)


def boolean(text: str) -> bool | None:
    return choice(text, BOOLEANS, "true or false")


def identifier(text: str) -> str | None:
    if _ROUNDED_ID.fullmatch(text):
        raise CellError(
            f"the id {text} was rounded to a number by a spreadsheet, and its digits are lost; "
            "go back to the original file, and keep that column as text"
        )
    return optional_text(text)
