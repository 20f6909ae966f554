"""Each person's trials, held compactly until the file ends, since people's rows may be interleaved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isnan, nan
from struct import Struct
from typing import NamedTuple

from facematch.external_data.people import Person
from facematch.tasks.contract import Response
from facematch.tasks.items import Item

_ENTRY = Struct("<IIIbHHd")  # row, item, label, rating or -1, attempt, interruptions, time or NaN


class Run(NamedTuple):
    person: Person
    responses: list[Response]
    last_row: int
    repeats: list[int]  # the rows that answer an item again
    second_attempts: int  # answers that replaced an earlier attempt at the same trial


@dataclass
class Runs:
    name: str  # of the file
    items: list[Item] = field(default_factory=list)
    meanings: dict[str, str] = field(default_factory=dict)  # the response that each label stands for
    unknown: set[str] = field(default_factory=set)  # the scores that this file cannot give
    keyed: bool = True  # the right answers are known, and not just who gave them
    lowest_rating: int | None = None
    _labels: dict[str, int] = field(default_factory=lambda: {"": 0})
    _entries: dict[Person, bytearray] = field(default_factory=dict)

    def add_item(self, item: Item) -> int:
        self.items.append(item)
        return len(self.items) - 1

    def meet(self, person: Person) -> None:
        if person not in self._entries:
            self._entries[person] = bytearray()

    def add(
        self,
        person: Person,
        row: int,
        item: int,
        label: str = "",
        rating: int | None = None,
        rt_ms: float | None = None,
        attempt: int = 1,
        interruptions: int = 0,
    ) -> None:
        """Without a label, this is a rating that belongs to the decision beside it."""
        if rating is not None and (self.lowest_rating is None or rating < self.lowest_rating):
            self.lowest_rating = rating
        code = self._labels.setdefault(label, len(self._labels))
        self._entries[person] += _ENTRY.pack(
            row, item, code, -1 if rating is None else rating, attempt, interruptions,
            nan if rt_ms is None else rt_ms,
        )  # fmt: skip

    def __iter__(self) -> Iterator[Run]:
        meanings = [self.meanings.get(label, label) for label in self._labels]
        for person, entries in self._entries.items():
            yield self._run(person, entries, meanings)

    def _run(self, person: Person, entries: bytearray, meanings: list[str]) -> Run:
        responses: dict[str, Response] = {}
        attempts: dict[str, int] = {}
        ratings: dict[str, int] = {}
        repeats, replaced, row, latest = [], 0, 0, ""
        for row, index, code, rating, attempt, interruptions, rt_ms in _ENTRY.iter_unpack(entries):
            item = self.items[index]
            name = item.name
            if rating >= 0:
                ratings[name] = rating
            if not code and item.kind != "study":
                if name in responses and responses[name].rating is None:
                    responses[name] = responses[name]._replace(rating=ratings.get(name))
                continue
            if name in responses and (name != latest or attempt <= attempts[name]):
                repeats.append(row)
                continue
            replaced += name in responses
            attempts[name], latest = attempt, name
            time = None if isnan(rt_ms) else rt_ms
            responses[name] = Response(item, meanings[code], ratings.get(name), time, interruptions)
        return Run(person, list(responses.values()), row, repeats, replaced)
