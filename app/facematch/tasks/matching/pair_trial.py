"""The same/different trial, shared by every task that shows pairs."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from pydantic import Field

from facematch.stats.descriptive import median
from facematch.tasks.contract import Column, PictureSettings, Response, Scores, Task, Trial, after_practice
from facematch.tasks.items import DIFFERENT, SAME, Item
from facematch.tasks.matching.pair_observer import judge_pair
from facematch.tasks.observer import Observer
from facematch.tasks.screens import Control, Display, Screen, Slider


class PairTrialSettings(PictureSettings):
    exposure_ms: int = Field(
        1600, ge=0, le=600_000, description="How long a pair shows; 0 leaves it up until the answer."
    )
    checks: bool = Field(True, description="Mix in the materials' attention checks.")
    turn_inverted: bool | None = Field(
        None,
        description="Show the block called inverted upside down; false if its pictures are so already. "
        "Materials with such a block must say.",
    )


ATTENTION_COLUMN = Column("attention_errors", "integer", "trials", "Attention checks answered wrongly.")

P = TypeVar("P", bound=PairTrialSettings)


class PairTask(Task[P]):
    format = "pairs"

    @property
    def slider(self) -> Slider | None:
        return None

    @property
    def subject(self) -> str:
        """The ending of the text keys that name what is compared; none for people."""
        return ""

    @property
    def checks(self) -> list[Item]:
        return self.materials.of_kind("check") if self.settings.checks else []

    def open_questions(self) -> list[str]:
        if self.settings.turn_inverted is None and any(item.is_inverted for item in self.materials.items):
            return [
                "its materials have a block called inverted. Say under turn_inverted whether to turn those "
                "pictures upside down, or to show them as they are"
            ]
        return []

    def instructions(self) -> list[str]:
        return [
            "pairs_timed" if self.settings.exposure_ms else "pairs_untimed",
            *(["pairs_slider"] if self.slider else []),
            f"pairs_decide{self.subject}",
            *(["practice_first"] if self.materials.of_kind("practice") else []),
        ]

    def after_practice(self, trials: list[Trial]) -> list[Trial]:
        return after_practice([item.name for item in self.materials.of_kind("practice")], trials)

    def screen(self, item: Item) -> Screen:
        settings = self.settings
        inverted = bool(settings.turn_inverted) and item.is_inverted
        return Screen(
            Display(item.images, settings.exposure_ms, settings.fixation_ms, inverted=inverted),
            Control(
                "buttons", (SAME, DIFFERENT), f"pairs_prompt{self.subject}", self.slider, subject=self.subject
            ),
        )

    def simulate(self, item: Item, observer: Observer, rng: Random) -> Response:
        return judge_pair(item, observer, self.slider, rng)

    def conduct_columns(self) -> list[Column]:
        """How the test was taken, as against how well."""
        columns = [
            Column("median_rt_ms", "number", "ms", "Median time from the response screen to the decision.")
        ]
        if self.checks:
            columns.append(ATTENTION_COLUMN)
        return columns

    def conduct_scores(self, responses: Sequence[Response]) -> Scores:
        times = [r.rt_ms for r in responses if r.item.kind == "test" and r.rt_ms is not None]
        scores: Scores = {"median_rt_ms": median(times)}
        if self.checks:
            scores["attention_errors"] = sum(not r.correct for r in responses if r.item.kind == "check")
        return scores
