"""A scale's scoring key, and the keys of the published ones. Their wording is imported, never shipped."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from facematch.plugin import ATTENTION_COLUMN, Column, Scores


class Option(NamedTuple):
    label: str
    points: int


@dataclass(frozen=True)
class KeyedItem:
    """How one item is answered and scored. An answer's code is its option's place, from 1."""

    name: str
    options: tuple[Option, ...]
    reverse: bool = False
    subscales: tuple[str, ...] = ()
    expected: int | None = None  # the code that passes an attention item, which earns no points

    @cached_property
    def points(self) -> tuple[int, ...]:
        """What each option earns. Reversed, that is the lowest plus the highest points, minus its own."""
        own = [option.points for option in self.options]
        return tuple(min(own) + max(own) - points if self.reverse else points for points in own)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(option.label for option in self.options)


@dataclass(frozen=True)
class Scale:
    name: str
    items: tuple[KeyedItem, ...]
    subscale_order: tuple[str, ...] = ()  # by default, that in which the items name them

    @property
    def length(self) -> int:
        return len(self.items)

    @cached_property
    def scored(self) -> dict[str, list[KeyedItem]]:
        """The items of the total, and then those of each subscale."""
        scored = [item for item in self.items if item.expected is None]
        names = self.subscale_order or dict.fromkeys(name for item in scored for name in item.subscales)
        return {"total": scored} | {name: [i for i in scored if name in i.subscales] for name in names}

    @cached_property
    def attention_items(self) -> dict[int, int]:
        """The code that passes each attention item, by the item's index."""
        return {at: item.expected for at, item in enumerate(self.items) if item.expected}

    def bounds(self, score: str) -> tuple[int, int]:
        items = self.scored[score]
        return sum(min(item.points) for item in items), sum(max(item.points) for item in items)

    def columns(self) -> list[Column]:
        _, *subscales = self.scored.items()
        low, high = self.bounds("total")
        return [
            Column("total", "integer", "points", f"The total, {low} to {high}; blank if any item is."),
            *(
                Column(
                    name, "integer", "points", f"Items {', '.join(i.name for i in items)}; blank if any is."
                )
                for name, items in subscales
            ),
            *([ATTENTION_COLUMN] if self.attention_items else []),
        ]

    def score(self, answers: Sequence[int | None]) -> Scores:
        """Total one person's codes, given in the items' order. A skipped attention item is an error."""
        if len(answers) != self.length:
            raise ValueError(f"{self.name} has {self.length} items, not {len(answers)}")
        try:
            earned = list(map(dict.__getitem__, self._points_by_code, answers))
        except KeyError as error:
            raise ValueError(f"{error} is not an answer to {self.name}") from None
        scores: Scores = {}
        for name, indexes in self._indexes.items():
            points: list[Any] = [earned[at] for at in indexes]
            scores[name] = None if None in points else sum(points)
        if self.attention_items:
            scores[ATTENTION_COLUMN.name] = sum(
                answers[at] != code for at, code in self.attention_items.items()
            )
        return scores

    @cached_property
    def _points_by_code(self) -> list[dict[int | None, int | None]]:
        return [dict([(None, None), *enumerate(item.points, 1)]) for item in self.items]

    @cached_property
    def _indexes(self) -> dict[str, list[int]]:
        places = {item.name: at for at, item in enumerate(self.items)}
        return {name: [places[item.name] for item in items] for name, items in self.scored.items()}


def _published(
    name: str,
    length: int,
    options: Mapping[str, int],
    reversed_items: Collection[int],
    subscales: Mapping[str, Collection[int]],
) -> Scale:
    shared = tuple(Option(*option) for option in options.items())
    items = (
        KeyedItem(str(n), shared, n in reversed_items, tuple(s for s in subscales if n in subscales[s]))
        for n in range(1, length + 1)
    )
    return Scale(name, tuple(items), tuple(subscales))


PI20 = _published(
    "pi20",
    20,
    {"Strongly disagree": 1, "Disagree": 2, "Neither agree nor disagree": 3, "Agree": 4, "Strongly agree": 5},
    reversed_items={8, 9, 13, 17, 19},
    subscales={},
)
_AQ_SCORES_ON_AGREE = {
    2, 4, 5, 6, 7, 9, 12, 13, 16, 18, 19, 20, 21, 22, 23, 26, 33, 35, 39, 41, 42, 43, 45, 46,
}  # fmt: skip
AQ50 = _published(
    "aq50",
    50,
    {"Definitely agree": 1, "Slightly agree": 1, "Slightly disagree": 0, "Definitely disagree": 0},
    reversed_items=set(range(1, 51)) - _AQ_SCORES_ON_AGREE,
    subscales={
        "social_skill": (1, 11, 13, 15, 22, 36, 44, 45, 47, 48),
        "attention_switching": (2, 4, 10, 16, 25, 32, 34, 37, 43, 46),
        "attention_to_detail": (5, 6, 9, 12, 19, 23, 28, 29, 30, 49),
        "communication": (7, 17, 18, 26, 27, 31, 33, 35, 38, 39),
        "imagination": (3, 8, 14, 20, 21, 24, 40, 41, 42, 50),
    },
)
PUBLISHED = {scale.name: scale for scale in (PI20, AQ50)}
