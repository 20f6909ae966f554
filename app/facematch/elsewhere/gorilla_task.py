"""Read Gorilla's task export, which has several rows to a trial."""

from collections import defaultdict
from operator import itemgetter

from facematch.elsewhere import trial_cells
from facematch.elsewhere.coding import spelling
from facematch.elsewhere.people import People, first_of
from facematch.elsewhere.ranges import whole
from facematch.elsewhere.request import Request
from facematch.elsewhere.runs import Runs
from facematch.errors import UserError
from facematch.materials import cells
from facematch.materials.formats.gorilla_sheet import item_name
from facematch.materials.tables import Columns, Row, Table
from facematch.tasks.items import Item, Kind
from facematch.tasks.memory.three_choice import CHOICES, PRACTICE

_SHEET = ("face1", "face2", "pairType", "inclusionCheck", "newBin", "ANSWER", "display", "stage", "item")
_OFMT_NEEDS = _SHEET[:5]
_SILENT_ZONES = frozenset({"fixation", "timelimit_screen", "response_slider_initialValue"})
_DECISION_ZONES = ("response_button", "response_keyboard")


def is_gorilla_task(columns: Columns) -> bool:
    return "Response" in columns and bool(first_of(columns, ("Zone Type", "Response Type", "Event Index")))


def read_gorilla_task(request: Request, table: Table) -> Runs:
    return _Reader(request, table).read()


class _Reader:
    def __init__(self, request: Request, table: Table) -> None:
        self.request, self.table, self.runs = request, table, Runs(table.name)
        self.memory = trial_cells.is_memory(request)
        self.option = trial_cells.option_parser(request)
        self.marker = first_of(table.columns, ("Zone Type", "Response Type")) or "Zone Type"
        self.is_newer = "Zone Type" not in table.columns
        self.sheet = {name: first_of(table.columns, (f"Spreadsheet: {name}", name)) or "" for name in _SHEET}
        needs = (
            _OFMT_NEEDS
            if request.test.name.startswith("ofmt")
            else ()
            if self.sheet["pairType"]
            else ("ANSWER",)
        )
        prefix = "Spreadsheet: " if self.is_newer else ""
        table.require(self.marker, *(self.sheet[name] or prefix + name for name in needs))
        self.naming = self.sheet["item"] or ("" if self.sheet["face2"] else "Trial Number")
        table.require(*filter(None, [self.naming]))
        self.items: dict[object, int | None] = {}
        # Labs translate the buttons. These are what is known of each label, surest first.
        self.known = (
            dict(zip(CHOICES, CHOICES, strict=True)) if self.memory else dict(trial_cells.PAIR_LABELS)
        )
        self.known |= trial_cells.declared_labels(request)
        self.marked_correct: dict[str, set[str | None]] = defaultdict(set)
        self.first_seen: dict[str, str] = {}

    def read(self) -> Runs:
        table, runs = self.table, self.runs
        people = People(table, self.request.id_column, required=True)
        self.request.notes.append(people.note)
        runs.unknown.add("study_interruptions")
        places = [table.index(name) for name in (*self.sheet.values(), self.naming)]
        describe = itemgetter(*(place for place in places if place is not None))
        pick = itemgetter(table.index(self.marker) or 0, table.index("Response") or 0)
        for row in self.request.rows(table, table.rows(skip=("Zone Type", _SILENT_ZONES))):
            runs.meet(person := people.of(row))
            marker, text = pick(row.cells)
            is_rating, is_decision = self._role(marker.casefold(), text)
            if not (is_rating or is_decision) or cells.is_missing(text):
                continue
            if (described := describe(row.cells)) not in self.items:
                self.items[described] = self._item(row)
            if (index := self.items[described]) is None:
                continue
            if is_rating:
                runs.add(person, row.number, index, rating=row.parse("Response", trial_cells.rating))
                continue
            if text not in self.first_seen:
                self.first_seen[text] = row.where
            if row["Correct"] == "1":
                self.marked_correct[text].add(runs.items[index].key)
            time = row.parse("Reaction Time", trial_cells.time_ms)
            runs.add(
                person, row.number, index, text, None, time, row.parse("Attempt", trial_cells.count) or 1
            )
        if runs.items and not self.first_seen and self.is_newer:
            raise UserError(
                f"{table.name}: no response is a button's label, so ratings and decisions look alike"
            )
        runs.meanings = {label: self._meaning(label) for label in self.first_seen}
        return runs

    def _role(self, marker: str, text: str) -> tuple[bool, bool]:
        """Whether a row is a rating, and whether it is a decision."""
        if not self.is_newer:
            return marker == "response_slider_endvalue", marker.startswith(_DECISION_ZONES)
        is_number = not self.memory and text[-1:].isdecimal() and spelling(text) not in self.known
        return marker == "response" and is_number, marker == "response" and not is_number

    def _item(self, row: Row) -> int | None:
        """None for a screen that is no trial, such as a button under the instructions."""
        sheet = self.sheet
        if all(cells.is_missing(row[sheet[name]]) for name in ("face1", "face2", "pairType", "ANSWER")):
            return None
        block = row.parse(sheet["stage"], trial_cells.stage) if self.memory else None
        kind: Kind = "practice"
        if block != PRACTICE and "practice" not in row[sheet["display"]].casefold():
            kind = row.parse(sheet["inclusionCheck"], trial_cells.kind) if sheet["inclusionCheck"] else "test"
        key_column = sheet["pairType"] or sheet["ANSWER"]
        if (key := row.parse(key_column, self.option)) is None:
            raise UserError(f"{row.where}, column {key_column}: the right answer is missing")
        answer = row[sheet["ANSWER"]]
        if not cells.is_missing(answer) and self.known.setdefault(spelling(answer), key) != key:
            raise UserError(f"{row.where}: ANSWER is {answer}, but {key_column} is {row[key_column]}")
        number = row.parse(sheet["newBin"], whole(0, 19)) if kind == "test" else None
        name = row[self.naming] if self.naming else item_name(row[sheet["face1"]], row[sheet["face2"]])
        return self.runs.add_item(
            Item(name, kind, key=key, bin=None if number is None else number + 1, block=block)
        )

    def _meaning(self, label: str) -> str:
        keys = self.marked_correct[label]
        if meaning := self.known.get(spelling(label)) or (len(keys) == 1 and keys.pop()):
            return meaning
        options = "faces 1, 2 and 3" if self.memory else "same and different"
        raise UserError(
            f"{self.first_seen[label]}, column Response: {cells.quoted(label)} matches no ANSWER; "
            f"give the buttons' labels for {options}, in that order, with --answers"
        )
