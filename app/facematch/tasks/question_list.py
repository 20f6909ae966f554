"""Tasks that are a list of questions, asked once in their own order."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

from facematch.tasks.contract import Response, S, Task, Trial
from facematch.tasks.items import Item
from facematch.tasks.screens import Question


class QuestionList(Task[S]):
    format = ""
    asks_questions = True

    @abstractmethod
    def ask(self) -> dict[str, Question]:
        """The questions by item name."""

    @cached_property
    def questions(self) -> dict[str, Question]:
        return self.ask()

    @cached_property
    def items(self) -> dict[str, Item]:
        return {name: Item(name, text=question.text) for name, question in self.questions.items()}

    def instructions(self) -> list[str]:
        return []

    def most_trials(self) -> int:
        return len(self.questions)

    def next_trials(self, seed: str, responses: Sequence[Response]) -> list[Trial]:
        return [] if responses else [Trial(name) for name in self.questions]

    def screen(self, item: Item) -> Question:
        return self.questions[item.name]
