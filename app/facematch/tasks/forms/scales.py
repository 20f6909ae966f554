"""The scoring keys of the published questionnaires. Their wording is imported, never shipped."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any

from facematch.tasks.contract import Column, Scores


@dataclass(frozen=True)
class Scale:
    name: str
    length: int
    labels: tuple[str, ...]  # of answers 1, 2, ...
    agreeing: tuple[int, ...]  # the points for each answer to an item that scores on agreement
    scores_on_disagree: frozenset[int]
    high_means: str
    subscales: Mapping[str, tuple[int, ...]] = field(default_factory=dict)

    @cached_property
    def points(self) -> tuple[tuple[int, ...], ...]:
        """By item and answer, both from 0."""
        numbers = range(1, self.length + 1)
        return tuple(self.agreeing[::-1] if n in self.scores_on_disagree else self.agreeing for n in numbers)

    def direction(self, number: int) -> str:
        side = "disagreeing" if number in self.scores_on_disagree else "agreeing"
        return f"{side} = {self.high_means}"

    def columns(self) -> list[Column]:
        low, high = min(self.agreeing) * self.length, max(self.agreeing) * self.length
        return [
            Column("total", "integer", "points", f"The total, {low} to {high}; blank if any item is."),
            *(
                Column(name, "integer", "points", f"Items {', '.join(map(str, numbers))}; blank if any is.")
                for name, numbers in self.subscales.items()
            ),
        ]

    def score(self, answers: Sequence[int | None]) -> Scores:
        """`answers` are codes from 1, in the published order."""
        if len(answers) != self.length:
            raise ValueError(f"{self.name} has {self.length} items, not {len(answers)}")
        try:
            earned: list[Any] = list(map(dict.__getitem__, self._points_by_code, answers))
        except KeyError as error:
            raise ValueError(f"{error} is not an answer to {self.name}") from None
        if None not in earned:
            return {name: sum(pick(earned)) for name, pick in self._parts}
        return {name: None if None in pick(earned) else sum(pick(earned)) for name, pick in self._parts}

    @cached_property
    def _points_by_code(self) -> list[dict[int | None, int | None]]:
        return [dict([(None, None), *enumerate(points, 1)]) for points in self.points]

    @cached_property
    def _parts(self) -> list[tuple[str, Callable[[list[Any]], Sequence[Any]]]]:
        parts = {"total": range(1, self.length + 1), **self.subscales}
        return [(name, itemgetter(*(n - 1 for n in numbers))) for name, numbers in parts.items()]


PI20 = Scale(
    "pi20",
    20,
    ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"),
    agreeing=(1, 2, 3, 4, 5),
    scores_on_disagree=frozenset({8, 9, 13, 17, 19}),
    high_means="more difficulty with faces",
)

_AQ_SCORES_ON_AGREE = {
    2, 4, 5, 6, 7, 9, 12, 13, 16, 18, 19, 20, 21, 22, 23, 26, 33, 35, 39, 41, 42, 43, 45, 46,
}  # fmt: skip
AQ50 = Scale(
    "aq50",
    50,
    ("Definitely agree", "Slightly agree", "Slightly disagree", "Definitely disagree"),
    agreeing=(1, 1, 0, 0),
    scores_on_disagree=frozenset(range(1, 51)) - _AQ_SCORES_ON_AGREE,
    high_means="more autistic traits",
    subscales={
        "social_skill": (1, 11, 13, 15, 22, 36, 44, 45, 47, 48),
        "attention_switching": (2, 4, 10, 16, 25, 32, 34, 37, 43, 46),
        "attention_to_detail": (5, 6, 9, 12, 19, 23, 28, 29, 30, 49),
        "communication": (7, 17, 18, 26, 27, 31, 33, 35, 38, 39),
        "imagination": (3, 8, 14, 20, 21, 24, 40, 41, 42, 50),
    },
)
