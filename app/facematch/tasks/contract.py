"""What every task provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from random import Random
from typing import ClassVar, Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from facematch.tasks.items import Item, Materials
from facematch.tasks.observer import Observer
from facematch.tasks.screens import Question, Screen

Value = bool | int | float | str | None
Scores = dict[str, Value]


class Settings(BaseModel):
    """Base of all that a study file sets: a misspelt key is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PictureSettings(Settings):
    fixation_ms: int = Field(
        450, ge=100, le=10_000, description="How long the cross shows before each display."
    )


class Column(NamedTuple):
    name: str
    type: Literal["integer", "number", "text", "boolean", "time"]
    unit: str
    description: str


class Trial(NamedTuple):
    item: str  # a key of the task's `items`
    pause: str = ""  # the text key of a self-paced screen that comes first


class Response(NamedTuple):
    item: Item
    response: str
    rating: int | None = None
    rt_ms: float | None = None
    interruptions: int = 0

    @property
    def correct(self) -> bool | None:
        return self.item.is_correct(self.response)


class Tally(NamedTuple):
    correct: int
    trials: int
    skill: Literal["matching", "memory"] = "matching"


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Task(ABC, Generic[S]):
    """A way of running trials, bound to its materials and settings."""

    materials: Materials
    settings: S

    settings_model: ClassVar[type[Settings]]
    format: ClassVar[str]  # of the materials it takes; empty if it takes none
    primary_score: ClassVar[str] = ""  # the score that stands for the whole, if one does
    plans_ahead: ClassVar[bool] = False  # whether `trials_after` is asked

    @cached_property
    def items(self) -> dict[str, Item]:
        """By the name that a `Trial` gives, and that is stored."""
        return {item.name: item for item in self.materials.items}

    def problems(self) -> list[str]:
        """Why these materials cannot run with these settings."""
        return []

    def primary_range(self) -> tuple[float, float]:
        """Return the least and the most that the main score can be."""
        return -inf, inf

    def open_questions(self) -> list[str]:
        """Return what the settings must still say about these materials before anyone takes the test."""
        return []

    def least_seconds(self, responses: Sequence[Response]) -> float:
        """Return the time that these trials' displays take, however quickly they are answered."""
        screens = (self.screen(response.item) for response in responses)
        return sum(screen.least_ms for screen in screens if isinstance(screen, Screen)) / 1000

    def tally(self, scores: Scores) -> Tally | None:
        """What a participant may be told of their scores."""
        return None

    def screens_out(self, scores: Scores) -> bool:
        """Whether these scores end the sitting."""
        return False

    def trials_after(self, seed: str, responses: Sequence[Response], waiting: Sequence[Item]) -> list[Trial]:
        """Further trials that are certain already, while the last planned one awaits its answer."""
        return []

    @abstractmethod
    def instructions(self) -> list[str]:
        """The text keys of the paragraphs shown first."""

    @abstractmethod
    def most_trials(self) -> int:
        """The length of the longest run, with its practice, checks and study displays."""

    @abstractmethod
    def next_trials(self, seed: str, responses: Sequence[Response]) -> list[Trial]:
        """Every further trial that is certain. Asked again when those are answered; none ends the task."""

    @abstractmethod
    def screen(self, item: Item) -> Screen | Question:
        """What is shown, and so which answers are valid."""

    @abstractmethod
    def columns(self) -> list[Column]:
        """The scores, without the test's prefix."""

    @abstractmethod
    def score(self, responses: Sequence[Response]) -> Scores:
        """A value for each column, from a finished run."""

    @abstractmethod
    def simulate(self, item: Item, observer: Observer, rng: Random) -> Response:
        """An answer that the item's screen could give."""


T = TypeVar("T")


def evenly_split(items: Sequence[T], blocks: int) -> list[Sequence[T]]:
    count = min(blocks, len(items))
    return [items[len(items) * n // count : len(items) * (n + 1) // count] for n in range(count)]


def with_rests(blocks: Iterable[Iterable[str]]) -> list[Trial]:
    return [
        Trial(name, "rest" if number and not index else "")
        for number, block in enumerate(blocks)
        for index, name in enumerate(block)
    ]


def after_practice(practice: Sequence[str], trials: list[Trial]) -> list[Trial]:
    if not practice:
        return trials
    return [*map(Trial, practice), trials[0]._replace(pause="practice_done"), *trials[1:]]
