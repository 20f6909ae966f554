"""The package to publish, laid out as Psych-DS 1.5. A column is left out unless it is listed here."""

import json
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import SystemRandom
from typing import TypeVar

from sqlalchemy import Connection

from facematch.output.common_columns import caveats
from facematch.output.files import File, csv_file, text_file
from facematch.output.participants import participants_sheet
from facematch.output.sheets import Sheet
from facematch.output.trials import answers_sheet, trials_sheet
from facematch.studies.review.results import Results
from facematch.tasks.contract import Column, Value
from facematch.tasks.forms.form import Form
from facematch.tasks.forms.questionnaire import Questionnaire
from facematch.tasks.rules.judging import RULE_COLUMNS

K = TypeVar("K", bound=Hashable)
Record = dict[str, Value]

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
_REDESCRIBED = {
    "participant": "A pseudonym made for this package, the same in each of its waves and files.",
    "item": "A questionnaire item's published number, or a number given at random to a face test's item.",
    "response": "same or different. Blank in memory tests, where it would give away the key.",
    "answer": "The answer's code from 1; blank if skipped.",
}


def sharing_files(connection: Connection, results: Results) -> list[File]:
    sheets = _shared_sheets(connection, results)
    study = results.study
    stem = f"data/study-{re.sub('[^a-zA-Z0-9]', '', study.name)}"
    names = [f"{stem}_data.csv", *(f"{stem}_description-{sheet.name}_data.csv" for sheet in sheets[1:])]
    about = [
        "Scores and responses collected with facematch. Sittings that were withdrawn are left out.",
        *caveats(results),
        *results.notes,
    ]
    columns = {column.name: column for sheet in sheets for column in sheet.columns}
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": study.file.title or study.name,
        "description": " ".join(about),
        "variableMeasured": [_variable(column) for column in columns.values()],
    }
    contents = [f"- `{name}`: {sheet.name}" for name, sheet in zip(names, sheets, strict=True)]
    return [
        text_file("dataset_description.json", [json.dumps(description, indent=2, ensure_ascii=False)]),
        text_file("README.md", [f"# {description['name']}", "", "\n\n".join(about), "", *contents]),
        *map(csv_file, sheets, names),
    ]


def _variable(column: Column) -> dict[str, str]:
    return {
        "@type": "PropertyValue",
        "name": column.name,
        "description": _REDESCRIBED.get(column.name, column.description),
        **({"unitText": column.unit} if column.unit else {}),
    }


def _numbered_at_random(keys: Iterable[K]) -> dict[K, int]:
    distinct = list(set(keys))
    SystemRandom().shuffle(distinct)
    return {key: number for number, key in enumerate(distinct, 1)}


def _shared_sheets(connection: Connection, results: Results) -> list[Sheet]:
    kept = [row for row in results.rows if row.sitting.withdrawn_at is None]
    people = _numbered_at_random(row.sitting.code for row in kept)
    results = replace(results, rows=sorted(kept, key=lambda r: (people[r.sitting.code], r.sitting.wave)))
    face_tests = [setup for setup in results.setups if not isinstance(setup.task, Form)]
    items: dict[tuple[Value, Value], int] = _numbered_at_random(
        (setup.test.name, item) for setup in face_tests for item in setup.task.items
    )
    scales = {setup.test.name for setup in results.setups if isinstance(setup.task, Questionnaire)}

    def masked_trial(row: Record) -> Record:
        response = None if row["same"] is None else row["response"]
        return {**row, "item": str(items[row["test"], row["item"]]), "response": response}

    def shared(sheet: Sheet, names: Collection[str], edit: Callable[[Record], Record | None]) -> Sheet:
        header = [column.name for column in sheet.columns]
        columns = [column for column in sheet.columns if column.name in {*_EVERYWHERE, *names}]

        def rows() -> Iterator[Sequence[Value]]:
            for cells in sheet.rows:
                if row := edit(dict(zip(header, cells, strict=True))):
                    row["participant"] = f"S{people[row['participant']]:05}"
                    yield [row[column.name] for column in columns]

        return Sheet(sheet.name, columns, rows())

    # What was attached could be anything, a phone number included.
    scores = {column.name for setup in results.setups for column in setup.test.columns(setup.task)}
    scores.update(*RULE_COLUMNS.values())
    sheets = [shared(participants_sheet(results), _OF_SITTINGS | scores, lambda row: row)]
    if face_tests:
        sheets.append(shared(trials_sheet(connection, results), _OF_ITEMS | _OF_RESPONSES, masked_trial))
    if scales:
        answers = answers_sheet(connection, results)
        sheets.append(shared(answers, _OF_ANSWERS, lambda row: row if row["test"] in scales else None))
    return sheets
