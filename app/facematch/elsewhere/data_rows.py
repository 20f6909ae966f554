"""Which rows of a platform's export are data."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from facematch.materials.tables import Columns, Row


def is_qualtrics(columns: Columns) -> bool:
    return "ResponseId" in columns or "StartDate" in columns


def data_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """The rows without Qualtrics's further header rows or Gorilla's last line."""
    rest = iter(rows)
    opening = list(islice(rest, 2))
    headers = max((count for count, row in enumerate(opening, 1) if _is_further_header(row)), default=0)
    return (row for row in chain(opening[headers:], rest) if "END OF FILE" not in row.cells)


def _is_further_header(row: Row) -> bool:
    # Qualtrics's workbooks have the row of question texts but no ImportId row.
    is_texts = row["ResponseId"].casefold() == "response id" or row["StartDate"] == "Start Date"
    return is_texts or any(cell.startswith('{"ImportId"') for cell in row.cells)
