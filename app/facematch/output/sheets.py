"""A table of an export, and its forms as CSV and as an Excel workbook."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from facematch.tables.delimited import Formatter, format_csv
from facematch.tasks.contract import Column, Value

MOST_ROWS = 1_048_575  # under the header
LONGEST_CELL = 32_767
# With a time zone, an export would take a tenth longer.
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_CUT = " [cut here; the CSV has all of it]"


@dataclass(frozen=True)
class Sheet:
    """A table to export. Its rows may be read only once."""

    name: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Value]]


def iso_time(seconds: float) -> str:
    """Format a Unix time in ISO 8601, in UTC and to the millisecond."""
    return (_EPOCH + timedelta(0, seconds)).isoformat("T", "milliseconds") + "Z"


_FORMATTERS: dict[str, Formatter] = {
    "time": iso_time,
    "boolean": lambda value: "true" if value else "false",
}


def csv_chunks(sheet: Sheet) -> Iterator[str]:
    """Yield a sheet as CSV, some rows at a time."""
    formatters = [_FORMATTERS.get(column.type) for column in sheet.columns]
    return format_csv([column.name for column in sheet.columns], sheet.rows, formatters)


def xlsx_chunks(sheets: Iterable[Sheet]) -> Iterator[bytes]:
    """Yield sheets as one workbook, built on disk. Empty chunks come meanwhile, so it can be broken off."""
    from xlsxwriter import Workbook

    with TemporaryDirectory() as folder:
        path = Path(folder, "tables.xlsx")
        # Not in a `with`, which would assemble the workbook even when the download has been given up.
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        # With a quote prefix, text stays text even when someone edits the cell.
        bold, text = book.add_format({"bold": True}), book.add_format({"quote_prefix": True})
        for sheet in sheets:
            yield from _add(book, sheet, bold, text)
        book.close()
        with path.open("rb") as file:
            yield from iter(lambda: file.read(1 << 16), b"")


def _add(book: Any, sheet: Sheet, bold: object, text: object) -> Iterator[bytes]:
    """Add a sheet to the workbook. One too long for a worksheet goes on in "trials 2" and so on."""
    times = {at for at, column in enumerate(sheet.columns) if column.type == "time"}
    page = _new_page(book, sheet, sheet.name, bold)
    further = (_new_page(book, sheet, f"{sheet.name} {number}", bold) for number in count(2))
    for index, row in enumerate(sheet.rows):
        if index and not index % MOST_ROWS:
            page = next(further)
        if not index % 1000:
            yield b""
        for at, value in enumerate(row):
            if value is not None and value != "":
                shown = iso_time(float(value)) if at in times else value
                _write(page, index % MOST_ROWS + 1, at, shown, text)


def _new_page(book: Any, sheet: Sheet, name: str, bold: object) -> Any:
    page = book.add_worksheet(name)
    page.freeze_panes(1, 0)
    for at, column in enumerate(sheet.columns):
        page.set_column(at, at, 25 if column.type == "time" else max(13, len(column.name) + 2))
        _write(page, 0, at, column.name, bold)
    return page


def _write(page: Any, row: int, column: int, value: Value, style: object) -> None:
    if isinstance(value, bool):
        page.write_boolean(row, column, value)
    elif not isinstance(value, str):
        page.write_number(row, column, value)
    elif value.startswith("<r>"):
        # XlsxWriter would copy this into the file as its own markup. In pieces, it is escaped.
        page.write_rich_string(row, column, "<", "r", _fitted(value[2:], LONGEST_CELL // 6), style)
    else:
        page.write_string(row, column, _fitted(value, LONGEST_CELL), style)


def _fitted(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - len(_CUT)] + _CUT
