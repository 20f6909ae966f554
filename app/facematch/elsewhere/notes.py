"""Wording shared by the notes and errors about a file."""

from collections.abc import Mapping, Sequence

from facematch.elsewhere.people import Person
from facematch.phrases import some
from facematch.tasks.contract import Value


def without_total(scores: Mapping[Person, Sequence[Value]], lack: str) -> list[str]:
    """A note naming the people whose first score is blank, if there are any."""
    blank = [name for (name, _), values in scores.items() if values[0] is None]
    return (
        [f"No total for {len(blank):,} of {len(scores):,}, who lack {lack}: {some(blank)}."] if blank else []
    )
