"""Judges' ratings of pairs: a long table, or a wide one with a key."""

import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from facematch.errors import UserError
from facematch.materials.manifest import pair_key
from facematch.tables import cells
from facematch.tables.reader import Row, Table, column_key, read_table

MAX_JUDGES, MAX_PAIRS, MAX_GROUPS, MAX_CELLS = 50_000, 5_000, 12, 2_000_000


def name_key(name: str) -> str:
    """Return one key for all the ways of typing a judge's or a group's name."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


@dataclass
class Judge:
    name: str
    group: str
    ratings: dict[str, float | None] = field(default_factory=dict)  # by the item's column_key


@dataclass
class Ratings:
    file: str
    judges: dict[tuple[str, str], Judge] = field(default_factory=dict)  # by group and name, without case
    key: dict[str, str] = field(default_factory=dict)  # same or different, by the item's column_key
    items: dict[str, str] = field(default_factory=dict)  # as first spelt, by column_key
    groups: dict[str, str] = field(default_factory=dict)  # as first spelt, without case
    notes: list[str] = field(default_factory=list)

    def add_key(self, row: Row, item: str, column: str) -> None:
        if (key := row.parse(column, pair_key)) and self.key.setdefault(column_key(item), key) != key:
            raise UserError(f"{row.where}: {item} is a {key} pair here, but not in an earlier row")
        if len(self.key) > MAX_PAIRS:
            _check_limits(row, 0, len(self.key))

    def add(self, row: Row, group: str, item: str, column: str) -> None:
        name = _filled(row, "judge")
        if "+" in group:
            raise UserError(f"{row.where}: the group {group} has a +, which joins groups in a team's name")
        group = self.groups.setdefault(name_key(group), group)
        judge = self.judges.setdefault((group, name_key(name)), Judge(name, group))
        if (pair := sys.intern(column_key(item))) in judge.ratings:
            raise UserError(
                f"{row.where}: {name} has rated {item} before. Keep one rating, or use a file a condition."
            )
        is_new = not judge.ratings or pair not in self.items
        self.items.setdefault(pair, item)
        judge.ratings[pair] = row.parse(column, cells.decimal)
        if is_new:
            _check_limits(row, len(self.judges), len(self.items), len(self.groups))


def _check_limits(row: Row, judges: int, pairs: int, groups: int = 0) -> None:
    for count, most, what in (
        (judges, MAX_JUDGES, "judges"),
        (pairs, MAX_PAIRS, "pairs"),
        (groups, MAX_GROUPS, "groups"),
        (judges * pairs, MAX_CELLS, "judges times pairs"),
    ):
        if count > most:
            raise UserError(f"{row.where}: the limit is {most:,} {what}")


def _filled(row: Row, column: str) -> str:
    if not row[column]:
        raise UserError(f"{row.where}: the {column} is empty")
    if not row[column].isprintable():
        raise UserError(f"{row.where}: the {column} {cells.quoted(row[column])} has a hidden character")
    return row[column]


def read_ratings(path: Path, *, key: Path | None = None, group: str = "", usual_group: str = "") -> Ratings:
    """Read a table of judges' ratings.

    `group` overrides the group column, and `usual_group` stands in where there is none.

    A wide table's key is a file, or the row of the judge `key`.
    """
    table, found = read_table(path, ["judge"]), Ratings(path.name)
    found.notes += table.notes
    if "group" not in table.columns:
        group = group or usual_group
    if not group:
        table.require("group")
    if key:
        for row in (key_table := read_table(key, ["item", "same"])):
            found.add_key(row, _filled(row, "item"), "same")
        found.notes += key_table.notes
    for row, item, column in (_long if "item" in table.columns else _wide)(table, found):
        found.add(row, group or _filled(row, "group"), item, column)
    if not any(value is not None for judge in found.judges.values() for value in judge.ratings.values()):
        raise UserError(f"{path.name} holds no ratings")
    _check_undivided(found)
    return found


def _check_undivided(found: Ratings) -> None:
    """Refuse a judge whose pairs are shared between two groups. Groups may each have a judge 1."""
    first: dict[str, Judge] = {}
    for (_, name), judge in found.judges.items():
        if (other := first.setdefault(name, judge)).ratings.keys().isdisjoint(judge.ratings):
            raise UserError(
                f"{found.file} puts {judge.name} in group {other.group} for some pairs and in {judge.group} "
                "for others. Give each judge one group."
            )


def _long(table: Table, found: Ratings) -> Iterator[tuple[Row, str, str]]:
    column = "score" if "score" in table.columns and "rating" not in table.columns else "rating"
    table.require(column)
    for row in table:
        found.add_key(row, _filled(row, "item"), "same")
        yield row, row["item"], column


def _wide(table: Table, found: Ratings) -> Iterator[tuple[Row, str, str]]:
    items = [name for name in table.columns.names if column_key(name) not in ("", "judge", "group")]
    judges = 0
    for row in table:
        if not _is_key(row):
            _check_limits(row, judges := judges + 1, len(found.key))
            continue
        for item in items:
            found.add_key(row, item, item)
    if found.key:
        if unkeyed := [item for item in items if column_key(item) not in found.key]:
            found.notes.append(f"Columns that are not in the key were passed over: {', '.join(unkeyed)}.")
        items = [item for item in items if column_key(item) in found.key]
        if absent := sorted(set(found.key) - set(map(column_key, items))):
            raise UserError(
                f"{table.name} has no column for these items of the key: {', '.join(absent[:10])}"
            )
    yield from ((row, item, item) for row in table if not _is_key(row) for item in items)


def _is_key(row: Row) -> bool:
    return name_key(row["judge"]) == "key"
