"""Read a plain table with a row for each trial, such as trials.csv."""

from facematch.errors import UserError
from facematch.external_data.request import Request, spelling
from facematch.external_data.runs import Runs
from facematch.external_data.trial_reader import (
    PRACTICE,
    TrialCoding,
    TrialReader,
    parse_count,
    parse_kind,
    parse_rating,
    parse_time_ms,
)
from facematch.tables import cells
from facematch.tables.reader import Columns, Row, Table, column_key
from facematch.tasks.contract import Response
from facematch.tasks.items import SAME, Item

_ITEM = ("item", "pair", "stimulus", "trial", "trial number")
_KEY = ("same", "key", "correct response", "correct answer", "pair type")
_CORRECT = ("correct", "accuracy", "acc")
_ACCURACIES = cells.BOOLEANS | {"correct": True, "incorrect": False, "wrong": False}
_accuracy = cells.one_of(_ACCURACIES, "true or false; a column of right answers must be named key")


def is_trial_table(columns: Columns) -> bool:
    return bool(columns.first_of(_ITEM) and columns.first_of(("response", *_CORRECT)))


class TrialTableReader(TrialReader):
    def __init__(self, request: Request, table: Table, coding: TrialCoding) -> None:
        super().__init__(request, table, coding)
        self.name = table.columns.first_of(_ITEM)
        self.key = table.columns.first_of(_KEY)
        self.correct = table.columns.first_of(_CORRECT)
        self.stage_column = table.columns.first_of(("stage", "block"))
        if not self.key and not self.correct:
            raise UserError(
                f"{table.name}, row {table.header_row}: no column gives the right answer; "
                "add one named same, key or correct"
            )

    def read(self) -> Runs:
        table, runs = self.table, self.runs
        items: dict[tuple[str | None, ...], Item] = {}
        time = table.columns.first_of(("rt_ms", "rt", "reaction time"))
        if time and time.casefold() != "rt_ms":
            self.request.notes.append(f"The column {time} was read as milliseconds.")
        if "interruptions" not in table.columns:
            runs.unknown.add("study_interruptions")
        for row in self.request.rows(table):
            runs.add_person(person := self.people.of(row))
            key, response = self._key_and_response(row)
            described = (key, *(row[c] for c in (self.name, "kind", self.stage_column, "bin", "similarity")))
            if described not in items:
                items[described] = runs.add_item(self._item(row, key))
            given = Response(
                items[described],
                response or "",
                row.parse("rating", parse_rating),
                row.parse(time, parse_time_ms),
                row.parse("interruptions", parse_count) or 0,
            )
            runs.add(person, row.number, given)
        return runs

    def _key_and_response(self, row: Row) -> tuple[str | None, str | None]:
        """Return the key and the response. Either follows from the other and whether it was right."""
        response = row.parse("response", self.option)
        if named := self._named_key(row[self.correct]):
            return named, response
        key, correct = row.parse(self.key, self._key), row.parse(self.correct, _accuracy)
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
            self.runs.keyed = False
        key = key or self.coding.options[0]
        return key, key if correct else self._other(key)

    def _named_key(self, text: str) -> str | None:
        """Return the right answer, where the column named correct holds that in words."""
        return None if text.isdecimal() else self.coding.labels.get(text.casefold())

    def _key(self, text: str) -> str | None:
        """Read the right answer. Refuses a column named same whose true and false --answers would swap."""
        key = self.option(text)
        truth = cells.BOOLEANS.get(spelling(text)) if self.declared else None
        if truth is not None and column_key(self.key) == "same" and truth != (key == SAME):
            raise cells.CellError(
                f"{cells.quoted(text)} reads as {str(truth).lower()}, but --answers makes it mean {key}; "
                "write true or false here, or name the column key if it is coded as the responses are"
            )
        return key

    def _other(self, option: str) -> str:
        return next(other for other in self.coding.options if other != option)

    def _item(self, row: Row, key: str | None) -> Item:
        if not row[self.name]:
            raise UserError(f"{row.where}, column {self.name}: the item is missing")
        kind = row.parse("kind", parse_kind) if "kind" in self.table.columns else "test"
        block = self.stage(row, self.stage_column)
        if kind == "test" and PRACTICE in (block, row[self.stage_column].casefold()):
            kind = "practice"
        return Item(
            row[self.name],
            kind,
            key=key,
            bin=row.parse("bin", cells.whole(1, 20)),
            similarity=row.parse("similarity", cells.proportion),
            block=block,
        )
