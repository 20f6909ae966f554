"""Read the sheets of an XLSX, XLS or ODS workbook as text.

A workbook of a few kilobytes can fill any amount of memory, so this module runs as a program to open one.
"""

import gzip
import json
import lzma
import pickle
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from facematch.errors import UserError
from facematch.watchdog import LIMITS, start_watchdog

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
MAX_UNPACKED_BYTES = 500_000_000
# RuntimeError is how zipfile reports a password or an unknown compression method.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


def read_sheets(path: Path, name: str) -> dict[str, Callable[[], Iterator[list[str]]]]:
    """Return, for each visible sheet's name, a function that yields its records."""
    with suppress(*ZIP_ERRORS), zipfile.ZipFile(path) as archive:  # An XLS is no zip.
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise UserError(f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB; save it as CSV")
    done = subprocess.run([sys.executable, "-P", "-m", __name__, path], capture_output=True)
    sheets = f"it is damaged, or takes more than {LIMITS}" if done.returncode else pickle.loads(done.stdout)
    if isinstance(sheets, str):
        raise UserError(
            f"{name} cannot be read as a workbook ({sheets}); "
            "delete any stray cells far from the table, or save it as CSV"
        )
    return {title: partial(_unpack, packed) for title, packed in sheets.items()}


def _unpack(packed: bytes) -> Iterator[list[str]]:
    with gzip.open(BytesIO(packed), "rt", encoding="ascii") as lines:
        yield from map(json.loads, lines)


def _pack(sheet: CalamineSheet) -> bytes:
    """Return a sheet's rows as compressed lines of JSON. A cell's error stays as it shows, such as #REF!."""
    packed = BytesIO()
    with gzip.open(packed, "wt", compresslevel=1, encoding="ascii") as lines:
        for row in sheet.iter_rows(preserve_errors=True) if sheet.start is not None else ():
            print(json.dumps([c.value if isinstance(c, CellError) else _text(c) for c in row]), file=lines)
    return packed.getvalue()


def _text(cell: object) -> str:
    # Past 15 digits a spreadsheet has rounded the number; the exponent form lets an id check see that.
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return str(cell)


def _packed_sheets(path: Path) -> dict[str, bytes] | str:
    """Return each visible sheet by name, or why the workbook cannot be read."""
    try:
        # Opened by content, because a workbook's extension is often wrong.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            return {
                sheet.name: _pack(workbook.get_sheet_by_name(sheet.name, load_merged_cells=False))
                for sheet in workbook.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except (CalamineError, OSError) as error:
        return str(error)


if __name__ == "__main__":
    start_watchdog()
    pickle.dump(_packed_sheets(Path(sys.argv[1])), sys.stdout.buffer)
