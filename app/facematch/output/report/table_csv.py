"""A report's table as CSV, at full precision."""

import csv
import io
import math
from collections.abc import Sequence

from facematch.output.report.document import Cell, Table, plain
from facematch.output.sheets import escape_formula
from facematch.stats.estimates import Estimate

_PARTS = {"95% low": "low", "95% high": "high", "n": "n"}


def table_csv(table: Table, labels: Sequence[str] = ()) -> str:
    """A column with estimates becomes four. `labels` are cautions, repeated in every row."""
    columns: list[list[Cell]] = []  # each with its heading first
    for at, name in enumerate(table.columns):
        cells = [row[at] for row in table.rows]
        columns.append([name, *(cell.value if isinstance(cell, Estimate) else cell for cell in cells)])
        if any(isinstance(cell, Estimate) for cell in cells):
            for heading, field in _PARTS.items():
                parts = (getattr(cell, field) if isinstance(cell, Estimate) else None for cell in cells)
                columns.append([f"{name}: {heading}", *parts])
    if labels:
        columns.append(["Caution", *["; ".join(labels)] * len(table.rows)])
    text = io.StringIO()
    csv.writer(text).writerows(map(_format_cell, row) for row in zip(*columns, strict=True))
    return text.getvalue()


def _format_cell(value: Cell) -> str:
    match value := plain(value):
        case str():
            return escape_formula(value)
        case int() | float() if math.isfinite(value):
            return str(value)
    return ""
