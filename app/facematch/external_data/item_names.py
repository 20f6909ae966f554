"""Find a questionnaire's items among a file's columns or question keys."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from facematch.errors import UserError
from facematch.phrases import some
from facematch.tables.reader import Columns, column_key

FEWEST_ITEMS = 10  # more than a row of answers has distinct numbers
QUANTISED = "-quantised"

_NUMBER = re.compile(r"(?<!\d)\d{1,4}(?!\d)")
_NUMBERED_WORDING = re.compile(r"(\d{1,3})[.):]\s+\S.*", re.DOTALL)
_GORILLA_OBJECT = re.compile(r"(.+) object-\d+ (response|value|quantised)", re.IGNORECASE)
# Gorilla's position of the chosen option, and Qualtrics's order of display.
_NO_ANSWER = re.compile(r"quantised$|_DO_", re.IGNORECASE)
_LONGEST_NAME = 100


class ItemList(Protocol):
    """A questionnaire, as far as finding its items needs."""

    @property
    def name(self) -> str: ...

    @property
    def length(self) -> int: ...


def plain_name(name: str) -> str:
    """Return one name for an item in each of Gorilla's wide exports."""
    if match := _GORILLA_OBJECT.fullmatch(name):
        return match[1] + (QUANTISED if match[2].casefold() == "quantised" else "")
    return name


@dataclass
class Family:
    """Names that differ only in a number."""

    pattern: str
    places: dict[int, list[int]] = field(default_factory=dict)

    def fits(self, scale: ItemList) -> bool:
        return sorted(self.places) == list(range(1, scale.length + 1))

    def __str__(self) -> str:
        return f"'{self.pattern}' ({len(self.places)} items, {min(self.places)} to {max(self.places)})"


def families(names: Sequence[str], fewest: int = FEWEST_ITEMS) -> dict[str, Family]:
    found: dict[str, Family] = {}
    for place, name in enumerate(map(plain_name, names)):
        if wording := _NUMBERED_WORDING.fullmatch(name):
            name = wording[1]
        for match in _NUMBER.finditer(name) if len(name) <= _LONGEST_NAME else ():
            pattern = f"{name[: match.start()]}{{n}}{name[match.end() :]}"
            family = found.setdefault(column_key(pattern), Family(pattern))
            family.places.setdefault(int(match[0]), []).append(place)
    return {key: family for key, family in found.items() if len(family.places) >= fewest}


def named_first(items: str | None) -> str:
    """Return the first name in a list or range."""
    return re.split(r",|\.\.", items or "")[0].strip()


def find_items(names: Sequence[str], scale: ItemList, items: str | None, where: str) -> list[int]:
    """Return the places in `names` of items 1, 2, ... `items` is a pattern, a range or a list."""
    if items and "{n}" not in items:
        return _listed(Columns(names), scale, items, where)
    found = families(names, min(scale.length, FEWEST_ITEMS))
    family = found.get(column_key(items.strip())) if items else _only_family(found, scale, where)
    if family is None:
        raise UserError(f"{where}: no items are named like {items}. {_candidates(list(found.values()))}")
    if not family.fits(scale):
        raise UserError(f"{where}: {_misfit(family, scale)}")
    for number, places in family.places.items():
        if len(places) > 1:
            raise UserError(f"{where}: item {number} is there twice: {some([names[at] for at in places])}")
    return [family.places[number][0] for number in sorted(family.places)]


def _only_family(found: dict[str, Family], scale: ItemList, where: str) -> Family:
    answers = [family for family in found.values() if not _NO_ANSWER.search(family.pattern)]
    fitting = [family for family in answers if family.fits(scale)]
    # Its own items with one missing must not lose to another scale's that are complete.
    namesakes = [family for family in answers if column_key(family.pattern).startswith(scale.name[:2])]
    if len(fitting) == 1 and (not namesakes or fitting[0] in namesakes):
        return fitting[0]
    if not fitting and len(namesakes or answers) == 1:
        return (namesakes or answers)[0]
    raise UserError(
        f"{where}: it is not clear which are the {scale.length} items of {scale.name}; name them with "
        f"--items. {_candidates(list(found.values()))}"
    )


def _candidates(found: Sequence[Family]) -> str:
    return f"The candidates are {some(found)}." if found else "--items takes 'PI{n}', FIRST..LAST or a list."


def _misfit(family: Family, scale: ItemList) -> str:
    missing = [n for n in range(1, scale.length + 1) if n not in family.places]
    cause = f"{scale.name} has {scale.length} items, numbered from 1, and the file has {family}"
    if len(family.places) < scale.length:
        return f"{cause}; it lacks {some(missing)}. A shorter form has another key and cannot be scored"
    return f"{cause}. If the right {scale.length} are among them, give --items FIRST..LAST or a list"


def _listed(columns: Columns, scale: ItemList, items: str, where: str) -> list[int]:
    def place(name: str) -> int:
        places = columns.places(name.strip())
        if len(places) != 1:
            raise UserError(f"{where}: {len(places) or 'no'} items are named {name.strip()}")
        return places[0]

    chosen: list[int] = []
    for part in items.split(","):
        first, _, last = part.partition("..")
        span = range(place(first), place(last or first) + 1)
        ends_are_answers = not _NO_ANSWER.search(first)
        chosen += [at for at in span if ends_are_answers != bool(_NO_ANSWER.search(columns.names[at]))]
    if len(chosen) != scale.length or len(set(chosen)) != len(chosen):
        raise UserError(
            f"{where}: {scale.name} needs {scale.length} items, each once, and --items names {len(chosen)}, "
            f"{len(set(chosen))} of them distinct"
        )
    return chosen


def long_columns(columns: Columns) -> tuple[str, str] | None:
    """Return the columns of the question and its answer, in a table with a row for each answer."""
    question = columns.first_of(("Question Key", "item", "Object Name", "question"))
    answer = columns.first_of(("answer", "response", "value"))
    return (question, answer) if question and answer else None
