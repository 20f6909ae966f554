"""A published questionnaire: a shipped key over imported wording."""

from bisect import bisect
from collections.abc import Sequence
from random import Random
from typing import ClassVar

from pydantic import Field

from facematch.tasks.contract import Column, Response, Scores, Settings
from facematch.tasks.forms.scales import AQ50, PI20, Scale
from facematch.tasks.items import Item
from facematch.tasks.observer import Observer
from facematch.tasks.question_list import QuestionList
from facematch.tasks.screens import Question


class QuestionnaireSettings(Settings):
    allow_blank: bool = Field(False, description="Let people leave items out; they then get no total.")


class Questionnaire(QuestionList[QuestionnaireSettings]):
    settings_model = QuestionnaireSettings
    format = "wording"
    primary_score = "total"

    scale: ClassVar[Scale]
    # For simulation: the observer's trait that it measures, and where trait plus noise steps up an answer.
    trait: ClassVar[str]
    loading: ClassVar[float]
    steps: ClassVar[tuple[float, ...]]

    def problems(self) -> list[str]:
        count, length = len(self.materials.items), self.scale.length
        return [] if count == length else [f"it has {length} items, and this wording has {count}"]

    def instructions(self) -> list[str]:
        return ["questionnaire"]

    def ask(self) -> dict[str, Question]:
        codes = range(1, len(self.scale.labels) + 1)
        options = tuple((str(code), f"{{{self.scale.name}_{code}}}") for code in codes)
        return {
            str(number): Question(item.text, "scale", options, required=not self.settings.allow_blank)
            for number, item in enumerate(self.materials.items, 1)
        }

    def points(self, item: str, response: str) -> int | None:
        return self.scale.points[int(item) - 1][int(response) - 1] if response else None

    def primary_range(self) -> tuple[float, float]:
        return sum(map(min, self.scale.points)), sum(map(max, self.scale.points))

    def columns(self) -> list[Column]:
        return self.scale.columns()

    def score(self, responses: Sequence[Response]) -> Scores:
        return self.scale.score([int(r.response) if r.response else None for r in responses])

    def simulate(self, item: Item, observer: Observer, rng: Random) -> Response:
        level = bisect(self.steps, self.loading * getattr(observer, self.trait) + rng.gauss())
        points = self.scale.points[int(item.name) - 1]
        return Response(item, str(level + 1 if points[-1] > points[0] else len(points) - level))


class Pi20(Questionnaire):
    scale = PI20
    trait = "face_complaints"
    loading = 0.6
    steps = (-0.45, 0.4, 1.05, 1.85)


class Aq50(Questionnaire):
    scale = AQ50
    trait = "autistic_traits"
    loading = 0.34
    steps = (-0.7, 0.4, 1.3)
