"""A manifest on its way to becoming materials, and the formats that read one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from facematch.errors import ProblemsError, UserError
from facematch.tables.cells import CellError, identifier, optional_text, quoted
from facematch.tables.reader import Columns, Row, Table
from facematch.tasks.items import Binning, Item, Materials


@dataclass(frozen=True)
class Loaded:
    materials: Materials
    images: dict[str, bytes] = field(repr=False)  # SHA-256 in hex -> JPEG
    notes: list[str] = field(default_factory=list)  # worth telling the user, but no obstacle


T = TypeVar("T")

MAX_ROWS, MAX_CHARACTERS = 5000, 10_000_000


def refusal(name: str, problems: list[str]) -> ProblemsError:
    count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
    return ProblemsError(f"{name} has {count}:", problems)


@dataclass
class Entry:
    """One row on its way to becoming an item."""

    row: Row
    item: Item = field(default_factory=lambda: Item(""))  # its images stay empty unless all of them load
    files: tuple[str, ...] = ()
    unread: set[str] = field(default_factory=set)  # columns already reported, which later checks leave alone


@dataclass
class Manifest:
    table: Table
    entries: list[Entry] = field(default_factory=list)
    binning: Binning | None = None
    notes: list[str] = field(default_factory=list)
    skipped_rows: list[str] = field(default_factory=list)
    _problems: list[tuple[int, str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.notes += self.table.notes

    def rows(self) -> Iterator[Row]:
        size = 0
        for count, row in enumerate(self.table.rows(self.skipped_rows), 1):
            size += len(row.cells) + sum(map(len, row.cells))
            if count > MAX_ROWS or size > MAX_CHARACTERS:
                raise UserError(
                    f"{self.table.name} has more than {MAX_ROWS:,} rows or {MAX_CHARACTERS:,} characters"
                )
            yield row

    def add(self, row: Row) -> Entry:
        self.entries.append(Entry(row))
        return self.entries[-1]

    def cell(
        self, entry: Entry, column: str, parser: Callable[[str], T | None], *, required: bool = False
    ) -> T | None:
        """The cell's value; None if it is blank or has been reported as faulty."""
        try:
            value = entry.row.parse(column, parser)
        except CellError as error:
            self._problems.append((entry.row.number, str(error)))
        else:
            if value is not None or not required:
                return value
            self.report(entry, f"column {column} is blank")
        entry.unread.add(column)
        return None

    def item_name(self, entry: Entry) -> str:
        """Empty if it has been reported as blank or faulty."""
        return self.cell(entry, "item", identifier, required=True) or ""

    def read_files(self, entry: Entry, columns: Iterable[str]) -> None:
        """Take the entry's file names from these columns, each of which must be filled."""
        names = [self.cell(entry, column, optional_text, required=True) for column in columns]
        entry.files = tuple(name for name in names if name)

    def report(self, entry: Entry | None, cause: str) -> None:
        """Note a problem of one row, or of the whole file."""
        if entry:
            self._problems.append((entry.row.number, f"{entry.row.where}: {cause}"))
        else:
            self._problems.append((0, f"{self.table.name}: {cause}"))

    def report_repeated_names(self) -> None:
        names: dict[str, Entry] = {}
        for entry in self.entries:
            namesake = names.setdefault(entry.item.name.casefold(), entry)
            if entry.item.name and namesake is not entry:
                self.report(
                    entry, f"the item {quoted(entry.item.name)} is already in row {namesake.row.number}"
                )

    def report_if_no_test(self) -> None:
        if not any(entry.item.kind == "test" for entry in self.entries):
            self.report(None, "no row is a test trial")

    def unused_columns(self, used: Iterable[str]) -> dict[int, str]:
        """Their names, by place."""
        known = {self.table.index(column) for column in used}
        return {place: name for place, name in enumerate(self.table.columns.names) if place not in known}

    def note_unused_columns(self, used: Iterable[str]) -> None:
        if ignored := [name for name in self.unused_columns(used).values() if name]:
            self.notes.append(f"These columns are not used: {', '.join(ignored)}.")

    @property
    def problems(self) -> list[str]:
        return self.skipped_rows + [text for _, text in sorted(self._problems, key=lambda found: found[0])]


@dataclass(frozen=True)
class Format:
    """A layout of manifest. To add one, write such a module and list it in `reading.FORMATS`."""

    name: str  # becomes Materials.format
    header: str  # how a message describes its columns
    recognises: Callable[[Columns], bool]
    parse: Callable[[Manifest], None]
    check: Callable[[Manifest], None]  # runs once the images are loaded
