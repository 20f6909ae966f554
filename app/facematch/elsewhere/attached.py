"""Read a table of scores, a row for each person, to attach to a study's participants."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from facematch.elsewhere.data_rows import data_rows
from facematch.elsewhere.people import ID_COLUMNS, People
from facematch.elsewhere.ranges import RULE_SCORES
from facematch.errors import UserError
from facematch.materials import cells
from facematch.materials.tables import Row, Table, column_key, read_table

_RULE_NAMES = {column_key(name): name for name in RULE_SCORES}


@dataclass(frozen=True)
class ScoreFile:
    names: list[str]  # in snake_case
    rows: list[tuple[int, str, dict[str, float | None]]]  # the row as a spreadsheet shows it, id, scores
    id_column: str = ""
    waves: frozenset[int] = frozenset()  # those that its wave column names


def read_scores(path: Path, id_column: str | None, columns: Sequence[str] = ()) -> ScoreFile:
    """Read `columns`, or else every column of numbers but the ids and wave. `eligible` is read as 1 or 0."""
    ids = [id_column] if id_column else ID_COLUMNS
    table = read_table(
        path,
        lambda header: len(header.names) > 1 and bool(header.first_of(ids)),
        expected=f"a column of ids named {id_column or 'participant or id'}, and columns of scores",
    )
    table.require(*columns)
    people = People(table, id_column, required=True)
    rows: dict[str, Row] = {}
    waves = set()
    for row in data_rows(table):
        name, wave = people.once(row)
        waves.add(wave)
        if rows.setdefault(name, row) is not row:
            raise UserError(
                f"{row.where}: {name} is also in row {rows[name].number}; give one wave at a time"
            )
    if not rows:
        raise UserError(f"{table.name} has no rows under its header")
    if (
        not id_column
        and people.column == "participant"
        and list(rows) == [str(n + 1) for n in range(len(rows))]
    ):
        raise UserError(
            f"{table.name}: the ids are 1, 2, 3 and so on, as `score` numbers a file without ids. "
            "If they really are your participants' ids, name their column."
        )
    names = _snake_names(table, columns or _numeric_columns(table, list(rows.values()), ids))
    if not names:
        raise UserError(f"{table.name} has no column of numbers beside its ids")
    return ScoreFile(
        list(names),
        [
            (row.number, person, {name: _score(row, name, column) for name, column in names.items()})
            for person, row in rows.items()
        ],
        people.column,
        frozenset(waves if "wave" in table.columns else ()),
    )


def _score(row: Row, name: str, column: str) -> float | None:
    parser: Callable[[str], float | None] = RULE_SCORES.get(name, cells.decimal)
    value = row.parse(column, parser)
    return None if value is None else float(value)


def _numeric_columns(table: Table, rows: Sequence[Row], ids: Sequence[str]) -> list[str]:
    """Half numbers is enough, so that a slip in one cell is reported rather than its column dropped."""
    others = {column_key(name) for name in (*ids, *ID_COLUMNS, "wave", "")}
    found = []
    for place, name in enumerate(table.columns.names):
        texts = [row.cells[place] for row in rows if not cells.is_missing(row.cells[place])]
        numeric = texts and 2 * sum(map(_is_number, texts)) >= len(texts)
        if column_key(name) not in others and (numeric or column_key(name) in _RULE_NAMES):
            found.append(name)
    return found


def _is_number(text: str) -> bool:
    try:
        cells.decimal(text)
    except cells.CellError:
        return False
    return True


def _snake_names(table: Table, columns: Sequence[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for column in columns:
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column).casefold())
        name = _RULE_NAMES.get(column_key("_".join(words)), "_".join(words))
        if not name or names.setdefault(name, column) != column:
            raise UserError(f"{table.name}, row {table.header_row}: column {column} needs a name of its own")
    return names
