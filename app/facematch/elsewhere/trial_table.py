"""Read a plain table with a row for each trial, such as trials.csv."""

from facematch.elsewhere import trial_cells
from facematch.elsewhere.people import People, first_of
from facematch.elsewhere.ranges import whole
from facematch.elsewhere.request import Request
from facematch.elsewhere.runs import Runs
from facematch.errors import UserError
from facematch.materials import cells
from facematch.materials.tables import Columns, Row, Table
from facematch.tasks.items import DIFFERENT, SAME, Item
from facematch.tasks.memory.three_choice import CHOICES, PRACTICE

_ITEM = ("item", "pair", "stimulus", "trial", "trial number")
_KEY = ("same", "key", "correct response", "correct answer", "pair type")
_CORRECT = ("correct", "accuracy", "acc")
_ACCURACIES = cells.BOOLEANS | {"correct": True, "incorrect": False, "wrong": False}
_NEEDS_KEY = {"same_correct", "different_correct", "d_prime", "criterion"}
_NEEDS_KEY |= {"auc", "similarity_r_same", "similarity_r_different", "similarity_deviation"}


def is_trial_table(columns: Columns) -> bool:
    return bool(first_of(columns, _ITEM) and first_of(columns, ("response", *_CORRECT)))


def read_trial_table(request: Request, table: Table) -> Runs:
    return _Reader(request, table).read()


class _Reader:
    def __init__(self, request: Request, table: Table) -> None:
        self.request, self.table, self.runs = request, table, Runs(table.name)
        self.memory = trial_cells.is_memory(request)
        self.option = trial_cells.option_parser(request)
        self.name = first_of(table.columns, _ITEM) or ""
        self.key = first_of(table.columns, _KEY) or ""
        self.correct = first_of(table.columns, _CORRECT) or ""
        self.stage = first_of(table.columns, ("stage", "block")) or ""
        self.items: dict[tuple[str | None, ...], int] = {}
        if not self.key and not self.correct:
            raise UserError(
                f"{table.name}, row {table.header_row}: no column gives the right answer; "
                "add one named same, key or correct"
            )

    def read(self) -> Runs:
        table, runs = self.table, self.runs
        people = People(table, self.request.id_column, required=True)
        self.request.notes.append(people.note)
        time = first_of(table.columns, ("rt_ms", "rt", "reaction time")) or ""
        if time and time.casefold() != "rt_ms":
            self.request.notes.append(f"The column {time} was read as milliseconds.")
        if "interruptions" not in table.columns:
            runs.unknown.add("study_interruptions")
        for row in self.request.rows(table):
            runs.meet(person := people.of(row))
            key, response = self._key_and_response(row)
            described = (key, *(row[c] for c in (self.name, "kind", self.stage, "bin", "similarity")))
            if described not in self.items:
                self.items[described] = runs.add_item(self._item(row, key))
            runs.add(
                person,
                row.number,
                self.items[described],
                response or "",
                row.parse("rating", trial_cells.rating),
                row.parse(time, trial_cells.time_ms),
                interruptions=row.parse("interruptions", trial_cells.count) or 0,
            )
        return runs

    def _key_and_response(self, row: Row) -> tuple[str | None, str | None]:
        """Any two of the key, the response and whether it was right give the third."""
        response = row.parse("response", self.option)
        if named := trial_cells.PAIR_LABELS.get(row[self.correct].casefold()):  # it holds the right answer
            return named, response
        key, correct = row.parse(self.key, self.option), row.parse(self.correct, _accuracy)
        if "response" in self.table.columns and response is None:
            return key, None
        if correct is None:
            if response and not key and row["kind"].casefold() in ("", "test", "check"):
                raise UserError(f"{row.where}: the right answer is missing")
            return key, response
        if key and response:
            if correct != (key == response):
                raise UserError(
                    f"{row.where}: {self.correct} is {row[self.correct]}, but the response is "
                    f"{row['response']} and {self.key} is {row[self.key]}"
                )
            return key, response
        if response:
            return response if correct else self._other(response), response
        if not key:
            self.runs.unknown |= _NEEDS_KEY
        key = key or self._other("")
        return key, key if correct else self._other(key)

    def _other(self, option: str) -> str:
        return next(other for other in (CHOICES if self.memory else (SAME, DIFFERENT)) if other != option)

    def _item(self, row: Row, key: str | None) -> Item:
        if not row[self.name]:
            raise UserError(f"{row.where}, column {self.name}: the item is missing")
        kind = row.parse("kind", trial_cells.kind) if "kind" in self.table.columns else "test"
        block = row.parse(self.stage, trial_cells.stage) if self.memory else None
        if kind == "test" and PRACTICE in (block, row[self.stage].casefold()):
            kind = "practice"
        return Item(
            row[self.name],
            kind,
            key=key,
            bin=row.parse("bin", whole(1, 20)),
            similarity=row.parse("similarity", trial_cells.similarity),
            block=block,
        )


def _accuracy(text: str) -> bool | None:

    return cells.choice(text, _ACCURACIES, "true or false; a column of right answers must be named key")
