"""A question on a form, as data."""

import re
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Question:
    """In the text and labels, `{key}` stands for the participant string of that name."""

    text: str
    type: Literal["choice", "scale", "number", "text"]
    options: tuple[tuple[str, str], ...] = ()  # each stored value with its label
    low: float | None = None
    high: float | None = None
    whole: bool = False
    required: bool = True

    def problem(self, response: str, rating: int | None) -> str | None:
        """Why this question could not have given that answer, if it could not."""
        if rating is not None:
            return "a question has no rating"
        if not response.strip():
            return "this question needs an answer" if self.required or response else None
        if self.options:
            is_option = any(response == value for value, _ in self.options)
            return None if is_option else "that is not one of the options"
        return self._number_problem(response) if self.type == "number" else None

    def _number_problem(self, response: str) -> str | None:
        if not re.fullmatch(r"-?[0-9]{1,15}" if self.whole else r"-?[0-9]{1,15}(\.[0-9]{1,20})?", response):
            return "the answer must be a whole number" if self.whole else "the answer must be a number"
        number = float(response)
        in_range = (self.low is None or number >= self.low) and (self.high is None or number <= self.high)
        return None if in_range else "the number is out of range"
