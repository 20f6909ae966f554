"""Score a questionnaire from a row for each person, or from a row for each answer."""

import re
from collections.abc import Iterator, Sequence
from operator import itemgetter

from facematch.errors import UserError
from facematch.external_data.coding import BAD, Coding
from facematch.external_data.item_names import (
    QUANTISED,
    families,
    find_items,
    long_columns,
    named_first,
    plain_name,
)
from facematch.external_data.people import People, Person
from facematch.external_data.request import Outcome, Request, is_qualtrics, outcome, without_total
from facematch.phrases import some
from facematch.tables.reader import Row, Table, column_key, read_table
from facematch.tasks.contract import Value
from facematch.tasks.forms.scales import Scale
from facematch.tasks.items import Materials

Codes = list[int | None]


def score_questionnaire(request: Request, scale: Scale) -> Outcome:
    table, coding = _open(request), Coding(scale, request.answers)
    read = _read_long if long_columns(table.columns) else _read_wide
    scores: dict[Person, tuple[Value, ...]] = {}
    for person, codes in read(request, table, coding):
        if not coding.problems:
            coding.observe(codes)
            scores[person] = tuple(scale.score(codes).values())
    notes = [*request.notes, *coding.check(table.name), *without_total(scores, "an answer")]
    return outcome(request.test.columns(request.test.bind(Materials("wording", ()), {})), scores, notes)


def _open(request: Request) -> Table:
    first = named_first(request.items)
    return read_table(
        request.path,
        lambda columns: bool(long_columns(columns) or families(columns.names) or first in columns),
        expected=f"the items {request.items}"
        if request.items
        else "numbered items (name others with --items FIRST..LAST), or the columns item and answer",
    )


def _choose(request: Request, names: Sequence[str], scale: Scale, where: str) -> dict[int, int | None]:
    """Each item's place among the names, with the place of its quantised twin."""
    places = find_items(names, scale, request.items, where)
    request.notes.append(f"Items 1 to {scale.length} are {names[places[0]]} to {names[places[-1]]}.")
    by_key = {column_key(plain_name(name)): place for place, name in enumerate(names)}
    return {place: by_key.get(column_key(plain_name(names[place]) + QUANTISED)) for place in places}


def _read_wide(request: Request, table: Table, coding: Coding) -> Iterator[tuple[Person, Codes]]:
    names, where = table.columns.names, f"{table.name}, row {table.header_row}"
    items = _choose(request, names, coding.scale, where)
    if is_qualtrics(table.columns) and not request.items and not _in_order(names, list(items)):
        raise UserError(
            f"{where}: the items are not in the order of their numbers, and Qualtrics numbers statements as "
            "they are created. Give --items with a pattern to go by number, or FIRST..LAST to go by position"
        )
    people = People(table, request.id_column)
    request.notes.extend(people.notes)
    pick, twins = itemgetter(*items), [(at, twin) for at, twin in items.items() if twin is not None]
    channel, previews = table.index("DistributionChannel"), []
    for row in request.rows(table):
        if channel is not None and row.cells[channel].casefold() in ("preview", "test"):
            previews.append(row.number)
            continue
        codes = list(map(coding.__getitem__, pick(row.cells)))
        if BAD in codes:
            for at in (at for at, code in zip(items, codes, strict=True) if code == BAD):
                coding.report(f"{row.where}, column {names[at]}", row.cells[at])
        for at, twin in twins:
            if row.cells[at] != row.cells[twin] and row.cells[at][-1:].isdecimal():
                coding.compare(f"{row.where}, column {names[at]}", row.cells[at], row.cells[twin])
        yield people.once(row), codes
    if previews:
        request.notes.append(f"Qualtrics previews and tests were left out: row {some(previews)}.")


def _in_order(names: Sequence[str], places: list[int]) -> bool:
    """By number, or as a program sorts names."""
    return sorted(places) in (places, places[::-1], sorted(places, key=names.__getitem__))


def _questions(request: Request, table: Table) -> Iterator[tuple[Row, str, str]]:
    """Each row with its question's name and its answer."""
    question, answer = long_columns(table.columns) or ("", "")
    pick = itemgetter(table.index(question) or 0, table.index(answer) or 0)
    # Gorilla's newer exports put "value" or "quantised" in Key, or a grid's row there.
    key_place = table.index("Key") if "Response Type" in table.columns else None
    for row in request.rows(table):
        name, text = pick(row.cells)
        if key_place is not None and (key := row.cells[key_place]).casefold() not in ("", "value"):
            name = f"{name}-{key}"
        yield row, name, text


def _by_number(name: str) -> list[str]:
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", column_key(name))]


def _read_long(request: Request, table: Table, coding: Coding) -> Iterator[tuple[Person, Codes]]:
    people = People(table, request.id_column, required=True)
    # A first pass finds the items, so that the second keeps nothing else.
    spellings = {name: None for _, name, _ in _questions(request, table)}
    names = sorted({column_key(name): name for name in spellings}.values(), key=_by_number)
    if ".." in (request.items or "") and not families(names):
        raise UserError(
            f"{table.name}: its questions have no order to take a range from; list them in --items"
        )
    items = _choose(request, names, coding.scale, table.name)
    request.notes.extend(people.notes)
    # An item's slot holds its answer; the slot one scale further on holds its quantised twin.
    length = coding.scale.length
    slots = {column_key(names[at]): n for n, at in enumerate([*items, *items.values()]) if at is not None}
    given: dict[Person, list[str | None]] = {}
    texts: dict[str, str] = {}
    for row, name, text in _questions(request, table):
        if (person := people.of(row)) not in given:
            given[person] = [None] * (2 * length)
        if (slot := slots.get(column_key(name))) is None:
            continue
        answers = given[person]
        if answers[slot] is not None:
            raise UserError(
                f"{row.where}: {person[0]} answers {name} a second time. Keep one answer, add a wave column, "
                "or pick one questionnaire of several with --task"
            )
        answers[slot] = texts.setdefault(text, text)
        if slot < length and coding[text] == BAD:
            coding.report(f"{row.where}, {name}", text)
        answer, position = answers[slot % length], answers[slot % length + length]
        if answer and position and answer != position and answer[-1].isdecimal():
            coding.compare(row.where, answer, position)
    for person, answers in given.items():
        yield person, [coding[text or ""] for text in answers[:length]]
