"""A study's own questions, written in its study file."""

from collections.abc import Sequence
from math import ceil, floor
from random import Random
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from facematch.tasks.contract import Column, Response, Scores, Settings, Value
from facematch.tasks.items import Item
from facematch.tasks.observer import Observer
from facematch.tasks.question_list import QuestionList
from facematch.tasks.screens import Question

MOST_SCALE_POINTS = 11
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class OwnQuestion(Settings):
    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,39}$", description="Its item name, in snake_case.")
    text: str = Field(min_length=1, max_length=2000, description="The question.")
    type: Literal["choice", "scale", "number", "text"] = Field(description="How it is answered.")
    options: tuple[Label, ...] = Field(
        (), max_length=300, description="For a choice: the answers, stored as written."
    )
    min: float | None = Field(None, description="For a scale or number: the lowest value.")
    max: float | None = Field(None, description="For a scale or number: the highest value.")
    low_label: str = Field("", description="For a scale: the words at its lowest point.")
    high_label: str = Field("", description="For a scale: the words at its highest point.")
    required: bool = Field(True, description="It must be answered.")

    @model_validator(mode="after")
    def _complete(self) -> Self:
        low, high = self.min, self.max
        if self.type == "choice" and not 2 <= len(set(self.options)) == len(self.options):
            raise ValueError("a choice needs two or more different options")
        if self.type != "choice" and self.options:
            raise ValueError("only a choice has options")
        if low is not None and high is not None and low >= high:
            raise ValueError("min must be below max")
        if self.type == "scale" and (
            low is None or high is None or low % 1 or high % 1 or high - low >= MOST_SCALE_POINTS
        ):
            raise ValueError(f"a scale needs a whole min and max, with at most {MOST_SCALE_POINTS} points")
        return self

    def question(self) -> Question:
        options = tuple((option, option) for option in self.options)
        if self.type == "scale":
            ends = {self.min: self.low_label, self.max: self.high_label}
            points = range(int(self.min or 0), int(self.max or 0) + 1)
            options = tuple((str(n), f"{n} {ends.get(n, '')}".strip()) for n in points)
        return Question(self.text, self.type, options, self.min, self.max, required=self.required)


class OwnQuestionsSettings(Settings):
    questions: tuple[OwnQuestion, ...] = Field((), max_length=300, description="The questions, in order.")


class OwnQuestions(QuestionList[OwnQuestionsSettings]):
    settings_model = OwnQuestionsSettings

    def problems(self) -> list[str]:
        if not self.questions:
            return ["settings.questions is empty"]
        if len(self.questions) < len(self.settings.questions):
            return ["two questions have the same name"]
        return []

    def ask(self) -> dict[str, Question]:
        return {own.name: own.question() for own in self.settings.questions}

    def columns(self) -> list[Column]:
        """Free text can identify people, so it stays in answers.csv."""
        types: dict[str, Literal["text", "integer", "number"]] = {"choice": "text", "scale": "integer"}
        return [
            Column(name, types.get(question.type, "number"), "", question.text)
            for name, question in self.questions.items()
            if question.type != "text"
        ]

    def score(self, responses: Sequence[Response]) -> Scores:
        given = {r.item.name: r.response for r in responses}
        return {column.name: _typed(given[column.name], column) for column in self.columns()}

    def simulate(self, item: Item, observer: Observer, rng: Random) -> Response:
        question = self.questions[item.name]
        if question.options:
            return Response(item, rng.choice(question.options)[0])
        if question.type == "text":
            return Response(item, "A simulated answer.")
        low = question.low if question.low is not None else min(0, (question.high or 0) - 100)
        high = question.high if question.high is not None else low + 100
        return Response(item, str(rng.randint(ceil(low), floor(high)) if ceil(low) <= high else low))


def _typed(response: str, column: Column) -> Value:
    if not response or column.type == "text":
        return response or None
    return float(response) if "." in response else int(response)
