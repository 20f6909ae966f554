"""The tables that may be published. A column is left out unless it is listed here."""

from collections.abc import Callable, Collection, Iterator, Sequence
from random import SystemRandom

from facematch.output.participants import participants_sheet
from facematch.output.sheets import Sheet
from facematch.output.trials import answers_sheet, trials_sheet
from facematch.studies.library import Setup
from facematch.studies.review.results import Result, ResultReader
from facematch.tasks.contract import Value
from facematch.tasks.forms.form import Form
from facematch.tasks.forms.questionnaire import Questionnaire
from facematch.tasks.rules.judging import RULE_COLUMNS

Record = dict[str, Value]
Edit = Callable[[Record], Record | None]  # None leaves the row out

_EVERYWHERE = {"participant", "wave", "source", "demo"}
_OF_SITTINGS = {
    "group",
    "status",
    "reasons",
    "completed",
    "attention_errors",
    "test_order",
    "trials_answered",
}
_OF_ITEMS = {"test", "position", "item", "kind", "block", "bin", "similarity", "same"}
_OF_RESPONSES = {"correct", "response", "rating", "rt_ms", "interruptions"}
_OF_ANSWERS = {"test", "item", "answer", "points"}


def anonymous_sheets(reader: ResultReader) -> list[Sheet]:
    people = _Shuffled(reader)
    # What was attached could be anything, a phone number included.
    scores = {column.name for setup in reader.setups for column in setup.test.columns(setup.task)}
    scores.update(*RULE_COLUMNS.values())
    sheets = [people.disguise(participants_sheet(reader, people.results()), _OF_SITTINGS | scores)]
    if face_tests := [setup for setup in reader.setups if not isinstance(setup.task, Form)]:
        trials = trials_sheet(reader, people.results())
        sheets.append(people.disguise(trials, _OF_ITEMS | _OF_RESPONSES, _item_mask(face_tests)))
    if scales := {setup.test.name for setup in reader.setups if isinstance(setup.task, Questionnaire)}:
        answers = answers_sheet(reader, people.results())
        sheets.append(
            people.disguise(answers, _OF_ANSWERS, lambda row: row if row["test"] in scales else None)
        )
    return sheets


class _Shuffled:
    """The people who did not withdraw, in a new order and under new names."""

    def __init__(self, reader: ResultReader) -> None:
        self._reader = reader
        self._order = SystemRandom().sample(reader.people, len(reader.people))
        self._pseudonyms: dict[Value, str] = {}

    def results(self) -> Iterator[Result]:
        for result in self._reader.read(self._order):
            if result.sitting.withdrawn_at is None:
                self._pseudonyms.setdefault(result.sitting.code, f"S{len(self._pseudonyms) + 1:05}")
                yield result

    def disguise(self, sheet: Sheet, names: Collection[str], edit: Edit = lambda row: row) -> Sheet:
        header = [column.name for column in sheet.columns]
        columns = [column for column in sheet.columns if column.name in {*_EVERYWHERE, *names}]

        def rows() -> Iterator[Sequence[Value]]:
            for cells in sheet.rows:
                if row := edit(dict(zip(header, cells, strict=True))):
                    row["participant"] = self._pseudonyms[row["participant"]]
                    yield [row[column.name] for column in columns]

        return Sheet(sheet.name, columns, rows())


def _item_mask(face_tests: list[Setup]) -> Edit:
    """Names, and the responses in memory tests, would give away a licensed test's key."""
    items: list[tuple[Value, Value]] = list(
        {(setup.test.name, item) for setup in face_tests for item in setup.task.items}
    )
    SystemRandom().shuffle(items)
    numbers = {item: str(number) for number, item in enumerate(items, 1)}

    def masked(row: Record) -> Record:
        response = None if row["same"] is None else row["response"]
        return row | {"item": numbers[row["test"], row["item"]], "response": response}

    return masked
