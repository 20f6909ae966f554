"""Turn a cell's text into a value. Each parser gives None for a missing value."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import TypeVar

from facematch.errors import UserError

T = TypeVar("T")

_MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-", "\u2013", "\u2014"}
    | {"consent_revoked", "consent revoked", "data_expired", "data expired"}  # Prolific's
)
# Excel writes booleans in the language of its menus.
_TRUE = ["true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "ja"]
_FALSE = ["false", "f", "no", "n", "0", "falsch", "faux", "falso", "onwaar", "nein"]
BOOLEANS = dict.fromkeys(_TRUE, True) | dict.fromkeys(_FALSE, False)

_INTEGER = re.compile(r"([+-]?\d{1,18})(?:[.,]0+)?")
_SCIENTIFIC = re.compile(r"-?\d(?:[.,]\d{1,20})?[eE]\+0[0-5]")  # small enough that nothing was rounded
_DECIMAL = re.compile(r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,\s'\u2019])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d+)?")
_AMBIGUOUS = re.compile(r"[+\u2212-]?[1-9]\d{0,2}([.,])\d{3}(?:\s?%)?")
_LONGEST_NUMBER = 400
# In any language, such as #DIV/0! and #BEZUG!; a column too narrow for its number; and LibreOffice's own.
_SPREADSHEET_ERROR = re.compile(r"#[\u00a1\u00bf]?[^\W\d_][\w/.]{1,15}[!?]|#{3,}|Err:5\d\d")
# A true hexadecimal id such as 5e1234... has no sign in its "exponent".
# Excel also keeps only 15 digits of a long number, and overflows on 5e1234.
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+|[1-9]\d{14}0{4,}|[Ii]nf")


class CellError(UserError):
    """A cell that cannot be read. `Row.parse` adds the file, row and column."""


class AmbiguousNumberError(CellError):
    """A number such as 2,472, whose `mark` may start its decimals or group its thousands.

    `Row.parse` settles which from the rest of the table, where it can.
    """

    def __init__(self, text: str, mark: str) -> None:
        self.mark = mark
        self.as_grouped = text.replace(mark, "")
        self.as_decimal = re.sub(r"[.,](\d{3})", r".\g<1>0", text)
        super().__init__(
            f"{quoted(text)} could be {self.as_grouped} or {text.replace(mark, '.')}; save the column "
            "without thousands separators, or with more or fewer than three decimals"
        )


def quoted(text: str) -> str:
    """Quote a user's text for a one-line message, cutting it if it is long."""
    return repr(text if len(text) <= 120 else text[:117] + "...")


def is_missing(text: str) -> bool:
    return text.casefold() in _MISSING


def is_spreadsheet_error(text: str) -> bool:
    """Tell whether a formula failed here. #N/A, a look-up's "none", is a missing value instead."""
    return bool(_SPREADSHEET_ERROR.fullmatch(text))


def optional_text(text: str) -> str | None:
    return None if is_missing(text) else text


def _without_exponent(text: str) -> str:
    """Write a small number in full, since Excel's scientific format and NumPy write 18 as 1.8E+01."""
    return f"{Decimal(text.replace(',', '.')).normalize():f}" if _SCIENTIFIC.fullmatch(text) else text


def number_marks(text: str) -> tuple[str, str]:
    """Return the decimal mark and the thousands separator that a number shows beyond doubt.

    Either may be empty.
    """
    number = text.replace("\u2212", "-").rstrip(" %")
    if len(number) > _LONGEST_NUMBER or _AMBIGUOUS.fullmatch(number):
        return "", ""
    if grouped := _GROUPED.fullmatch(number):
        return grouped[2] or "", grouped[1]
    mark = "." if "." in number else "," if "," in number else ""
    return mark if mark and _DECIMAL.fullmatch(number) else "", ""


def _refuse_ambiguous(text: str) -> None:
    if ambiguous := _AMBIGUOUS.fullmatch(text):
        raise AmbiguousNumberError(text, ambiguous[1])


def _plain_number(text: str) -> str:
    """Return a number's text without thousands separators, and with a point before its decimals."""
    _refuse_ambiguous(text)
    number = text.replace("\u2212", "-")
    if grouped := _GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    return number.replace(",", ".")


def integer(text: str) -> int | None:
    if text.isdecimal() and len(text) <= 18:
        return int(text)
    if is_missing(text):
        return None
    if not (match := _INTEGER.fullmatch(_without_exponent(_plain_number(text)))):
        raise CellError(f"{quoted(text)} is not a whole number")
    return int(match[1])


def decimal(text: str) -> float | None:
    """Read a number with a point or a comma before its decimals, and perhaps with its thousands grouped."""
    if is_missing(text):
        return None
    plain = _plain_number(text) if len(text) <= _LONGEST_NUMBER else ""
    if not _DECIMAL.fullmatch(plain) or not math.isfinite(value := float(plain)):
        raise CellError(f"{quoted(text)} is not a number")
    return value


def percentage(text: str) -> float | None:
    """Return the number before a percent sign: 85 for 85%."""
    if not is_missing(text) and not text.endswith("%"):
        raise CellError(f"{quoted(text)} has no % sign, as others in its column have")
    _refuse_ambiguous(text)
    return decimal(text.removesuffix("%").rstrip())


def whole(low: int, high: int) -> Callable[[str], int | None]:
    """Return the parser for an integer within limits."""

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
    """Return the value for one of the lower-case `spellings`; `expected` lists them for the message."""
    spelling = " ".join(text.casefold().split())
    if number := _INTEGER.fullmatch(_without_exponent(spelling)):
        spelling = number[1]
    if spelling in spellings:
        return spellings[spelling]
    if is_missing(text):
        return None
    raise CellError(f"{quoted(text)} is not {expected}")


def one_of(spellings: Mapping[str, T], expected: str) -> Callable[[str], T | None]:
    """Return the parser for a `choice`."""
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
