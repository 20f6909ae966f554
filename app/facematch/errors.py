"""Errors whose message is written for the user."""

from collections.abc import Sequence


class UserError(Exception):
    """Something the user can put right; the message says what."""


class ProblemsError(UserError):
    """Everything wrong with one input, so that it can be mended in one pass."""

    def __init__(self, summary: str, problems: Sequence[str]) -> None:
        super().__init__("\n  ".join([summary, *problems]))
        self.summary = summary
        self.problems = list(problems)

    def __reduce__(self) -> tuple[type["ProblemsError"], tuple[str, list[str]]]:
        """Support pickling, so that the error can come from another process."""
        return type(self), (self.summary, self.problems)
