"""Score a questionnaire from a row for each person, or from a row for each answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import itemgetter

from facematch.plugin import Columns, Materials, Row, Table, UserError, Value, column_key, read_table, some
from facematch.plugin.files import (
    FEWEST_ITEMS,
    QUANTISED,
    Outcome,
    People,
    Person,
    Request,
    families,
    find_items,
    is_qualtrics,
    long_columns,
    named_first,
    outcome,
    plain_name,
    without_total,
)
from facematch.plugins.questionnaires.coding import BAD, Coding
from facematch.plugins.questionnaires.scale_table import scale_of
from facematch.plugins.questionnaires.scales import PUBLISHED, Scale

Answers = list[int | None]
Totals = dict[Person, tuple[Value, ...]]


def score_questionnaire(request: Request) -> Outcome:
    test, materials = request.test, request.materials
    if not materials and not test.instrument:
        raise UserError(f"{test.name} takes its key from its table. Give that as --materials.")
    scale = PUBLISHED[test.instrument] if test.instrument else scale_of(materials or Materials("", ()))
    table = _open(request, scale)
    coding, totals, notes = _settle_coding(request, table, scale)
    notes = [*notes, *coding.check_pattern(table.name), *without_total(totals, "an answer")]
    columns = test.columns(test.bind(Materials("wording", ()), {})) if test.instrument else scale.columns()
    return outcome(columns, totals, notes)


def _settle_coding(request: Request, table: Table, scale: Scale) -> tuple[Coding, Totals, list[str]]:
    """Read the file in each way that its numbers could be meant. Only one may work, or all must agree."""
    readings, refusals = [], []
    for coding in _possible_codings(request, table, scale):
        attempt = replace(request, notes=[])
        try:
            readings.append((coding, _totals(attempt, table, coding), attempt.notes))
        except UserError as error:
            refusals.append(error)
        if not coding.numbers_seen:
            break
    if not readings:
        raise refusals[0]
    if readings[0][1] != readings[-1][1]:
        raise UserError(
            f"{table.name}: its numbers could be the options' points or their positions from 1, which give "
            "different totals. Say which, with --answers points or --answers positions."
        )
    return readings[0]


def _possible_codings(request: Request, table: Table, scale: Scale) -> list[Coding]:
    answers, said = request.answers, " ".join(request.answers).casefold()
    if said in ("points", "positions") and scale.name not in PUBLISHED:
        return [Coding(scale, (), "points" if said == "points" else "positions", is_stated=True)]
    is_export = all(name in table.columns for name in ("item", "answer", "points"))
    if answers or scale.name in PUBLISHED or is_export:
        return [Coding(scale, answers, "positions", is_stated=bool(answers))]
    return [Coding(scale, (), numbers, is_stated=False) for numbers in ("points", "positions")]


def _totals(request: Request, table: Table, coding: Coding) -> Totals:
    read = _read_long if long_columns(table.columns) else _read_wide
    totals = {}
    for person, codes in read(request, table, coding):
        if not coding.problems:
            coding.observe(codes)
            totals[person] = tuple(coding.scale.score(codes).values())
    coding.check_cells(table.name)
    return totals


def _open(request: Request, scale: Scale) -> Table:
    first, own = named_first(request.items), [item.name for item in scale.items]

    def is_header(columns: Columns) -> bool:
        if long_columns(columns) or families(columns.names) or first in columns:
            return True
        # A short scale's row of answers can look like its items' numbers, but it names no column of ids.
        if not request.has_id_column(columns):
            columns = Columns([name for name in columns.names if not name.isdecimal()])
        return bool(families(columns.names, min(len(own), FEWEST_ITEMS)) or own[0] in columns)

    others = "(name others with --items FIRST..LAST), or the columns item and answer"
    expected = f"the items {request.items}" if request.items else f"{len(own)} numbered items {others}"
    return read_table(request.path, is_header, expected=expected)


def _places(request: Request, names: Sequence[str], scale: Scale, where: str) -> list[int]:
    """Find the items by the names in their table, unless those are numbers or the user names others."""
    columns = Columns(list(map(plain_name, names)))
    own = [item.name for item in scale.items]
    if request.items or own == [str(n) for n in range(1, len(own) + 1)]:
        return find_items(names, scale, request.items, where)
    if unclear := [name for name in own if len(columns.places(name)) != 1]:
        raise UserError(
            f"{where}: these items of the questionnaire are missing, or there twice: {some(unclear)}. If the "
            "file has other names for the items, give them with --items, in the order of the table"
        )
    return [columns.places(name)[0] for name in own]


def _choose(request: Request, names: Sequence[str], scale: Scale, where: str) -> dict[int, int | None]:
    """Return each item's place among the names, with the place of its quantised twin."""
    places = _places(request, names, scale, where)
    request.notes.append(f"Items 1 to {scale.length} are {names[places[0]]} to {names[places[-1]]}.")
    by_key = {column_key(plain_name(name)): place for place, name in enumerate(names)}
    return {place: by_key.get(column_key(plain_name(names[place]) + QUANTISED)) for place in places}


def _read_wide(request: Request, table: Table, coding: Coding) -> Iterator[tuple[Person, Answers]]:
    names, where = table.columns.names, f"{table.name}, row {table.header_row}"
    items = _choose(request, names, coding.scale, where)
    by_number = not request.items and coding.scale.items[0].name.isdecimal()
    if is_qualtrics(table.columns) and by_number and not _in_order(names, list(items)):
        raise UserError(
            f"{where}: the items are not in the order of their numbers, and Qualtrics numbers statements as "
            "they are created. Give --items with a pattern to go by number, or FIRST..LAST to go by position"
        )
    people = People(table, request.id_column)
    request.notes.extend(people.notes)
    twins = [(index, at, twin) for index, (at, twin) in enumerate(items.items()) if twin is not None]
    channel, previews = table.index("DistributionChannel"), []
    for row in request.rows(table):
        if channel is not None and row.cells[channel].casefold() in ("preview", "test"):
            previews.append(row.number)
            continue
        codes = coding.read([row.cells[at] for at in items])
        for index, at in enumerate(items) if BAD in codes else ():
            if codes[index] == BAD:
                coding.report(f"{row.where}, column {names[at]}", index, row.cells[at])
        for index, at, twin in twins:
            if row.cells[at] != row.cells[twin] and row.cells[at][-1:].isdecimal():
                coding.compare(f"{row.where}, column {names[at]}", index, row.cells[at], row.cells[twin])
        yield people.once(row), codes
    if previews:
        request.notes.append(f"Qualtrics previews and tests were left out: row {some(previews)}.")


def _in_order(names: Sequence[str], places: list[int]) -> bool:
    """Tell whether the items' columns are in order: by number, or as a program sorts names."""
    return sorted(places) in (places, places[::-1], sorted(places, key=names.__getitem__))


def _questions(request: Request, table: Table) -> Iterator[tuple[Row, str, str]]:
    """Yield each row with its question's name and its answer."""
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


def _read_long(request: Request, table: Table, coding: Coding) -> Iterator[tuple[Person, Answers]]:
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
        if slot < length and coding.by_item[slot][text] == BAD:
            coding.report(f"{row.where}, {name}", slot, text)
        answer, position = answers[slot % length], answers[slot % length + length]
        if answer and position and answer != position and answer[-1].isdecimal():
            coding.compare(row.where, slot % length, answer, position)
    for person, answers in given.items():
        yield person, coding.read([text or "" for text in answers[:length]])
