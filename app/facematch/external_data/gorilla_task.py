"""Read Gorilla's task export, which has several rows to a trial."""

from collections import defaultdict
from operator import itemgetter

from facematch.errors import UserError
from facematch.external_data import trial_cells
from facematch.external_data.coding import spelling
from facematch.external_data.people import Person
from facematch.external_data.request import Request
from facematch.external_data.runs import Runs
from facematch.external_data.trial_reader import TrialReader
from facematch.materials.formats.gorilla_sheet import item_name
from facematch.tables import cells
from facematch.tables.reader import Columns, Row, Table
from facematch.tasks import needs
from facematch.tasks.items import Item, Kind
from facematch.tasks.memory.three_choice import PRACTICE

_OFMT_SHEET = ("face1", "face2", "pairType", "inclusionCheck", "newBin")
_SHEET = (*_OFMT_SHEET, "ANSWER", "display", "stage", "item")
_SILENT_ZONES = frozenset({"fixation", "timelimit_screen", "response_slider_initialValue"})
_DECISION_ZONES = ("response_button", "response_keyboard")


def is_gorilla_task(columns: Columns) -> bool:
    return "Response" in columns and bool(columns.first_of(("Zone Type", "Response Type", "Event Index")))


class GorillaReader(TrialReader):
    def __init__(self, request: Request, table: Table) -> None:
        super().__init__(request, table)
        self.is_newer = "Zone Type" not in table.columns
        self.marker = table.columns.first_of(("Zone Type", "Response Type")) or "Zone Type"
        # The file's name for each column of the spreadsheet; empty where it has none.
        self.sheet = {name: table.columns.first_of((f"Spreadsheet: {name}", name)) for name in _SHEET}
        self.naming = self.sheet["item"] or ("" if self.sheet["face2"] else "Trial Number")
        self._require_columns()
        # Labs translate the buttons. These are what is known of each label, surest first.
        self.known = self.usual | self.declared
        self.marked_correct: dict[str, set[str | None]] = defaultdict(set)
        self.first_seen: dict[str, str] = {}

    def _require_columns(self) -> None:
        needed: tuple[str, ...] = ()
        if self.request.test.check_materials is needs.twenty_bins:
            needed = _OFMT_SHEET
        elif not self.sheet["pairType"]:
            needed = ("ANSWER",)
        prefix = "Spreadsheet: " if self.is_newer else ""
        self.table.require(self.marker, *(self.sheet[name] or prefix + name for name in needed))
        if self.naming:
            self.table.require(self.naming)

    def read(self) -> Runs:
        table, runs = self.table, self.runs
        runs.unknown.add("study_interruptions")
        places = [table.index(name) for name in (*self.sheet.values(), self.naming)]
        describe = itemgetter(*(place for place in places if place is not None))
        marker_and_response = itemgetter(table.index(self.marker) or 0, table.index("Response") or 0)
        items: dict[object, int | None] = {}
        for row in self.request.rows(table, table.rows(skip=("Zone Type", _SILENT_ZONES))):
            runs.meet(person := self.people.of(row))
            marker, text = marker_and_response(row.cells)
            is_rating, is_decision = self._role(marker.casefold(), text)
            if not (is_rating or is_decision) or cells.is_missing(text):
                continue
            if (described := describe(row.cells)) not in items:
                items[described] = self._item(row)
            if (index := items[described]) is None:
                continue
            if is_rating:
                runs.add(person, row.number, index, rating=row.parse("Response", trial_cells.rating))
            else:
                self._add_decision(person, row, index, text)
        if runs.items and not self.first_seen and self.is_newer:
            raise UserError(
                f"{table.name}: no response is a button's label, so ratings and decisions look alike"
            )
        runs.meanings = {label: self._meaning(label) for label in self.first_seen}
        return runs

    def _add_decision(self, person: Person, row: Row, index: int, label: str) -> None:
        if label not in self.first_seen:
            self.first_seen[label] = row.where
        if row["Correct"] == "1":
            self.marked_correct[label].add(self.runs.items[index].key)
        time = row.parse("Reaction Time", trial_cells.time_ms)
        attempt = row.parse("Attempt", trial_cells.count) or 1
        self.runs.add(person, row.number, index, label, rt_ms=time, attempt=attempt)

    def _role(self, marker: str, text: str) -> tuple[bool, bool]:
        """Whether a row is a rating, and whether it is a decision."""
        if not self.is_newer:
            return marker == "response_slider_endvalue", marker.startswith(_DECISION_ZONES)
        is_number = not self.is_memory and text[-1:].isdecimal() and spelling(text) not in self.known
        return marker == "response" and is_number, marker == "response" and not is_number

    def _item(self, row: Row) -> int | None:
        """None for a screen that is no trial, such as a button under the instructions."""
        sheet = self.sheet
        if all(cells.is_missing(row[sheet[name]]) for name in ("face1", "face2", "pairType", "ANSWER")):
            return None
        block = row.parse(sheet["stage"], trial_cells.stage) if self.is_memory else None
        kind: Kind = "practice"
        if block != PRACTICE and "practice" not in row[sheet["display"]].casefold():
            kind = row.parse(sheet["inclusionCheck"], trial_cells.kind) if sheet["inclusionCheck"] else "test"
        key_column = sheet["pairType"] or sheet["ANSWER"]
        if (key := row.parse(key_column, self.option)) is None:
            raise UserError(f"{row.where}, column {key_column}: the right answer is missing")
        answer = row[sheet["ANSWER"]]
        if not cells.is_missing(answer) and self.known.setdefault(spelling(answer), key) != key:
            raise UserError(f"{row.where}: ANSWER is {answer}, but {key_column} is {row[key_column]}")
        number = row.parse(sheet["newBin"], cells.whole(0, 19)) if kind == "test" else None
        name = row[self.naming] if self.naming else item_name(row[sheet["face1"]], row[sheet["face2"]])
        return self.runs.add_item(
            Item(name, kind, key=key, bin=None if number is None else number + 1, block=block)
        )

    def _meaning(self, label: str) -> str:
        if spelling(label) in self.known:
            return self.known[spelling(label)]
        if len(keys := self.marked_correct[label]) == 1:
            return str(keys.pop())
        options = "faces 1, 2 and 3" if self.is_memory else "same and different"
        raise UserError(
            f"{self.first_seen[label]}, column Response: {cells.quoted(label)} matches no ANSWER; "
            f"give the buttons' labels for {options}, in that order, with --answers"
        )
