"""Turn a file's answers into a scale's codes, and notice a coding that would give a wrong total."""

import re
from collections.abc import Sequence
from contextlib import suppress
from math import sqrt

from facematch.errors import ProblemsError, UserError
from facematch.stats.descriptive import pearson
from facematch.tables import cells
from facematch.tasks.forms.scales import Scale

BAD = -1
MOST_PROBLEMS = 10
_FEWEST_TO_JUDGE, _MOST_TO_JUDGE = 20, 2000
_NUMBER_BESIDE_LABEL = re.compile(r"^\d\W+(?=[a-z])|(?<=[a-z])\W+\d\W?$")
_SYNONYMS = {
    "pi20": {
        "somewhat disagree": 2,
        "slightly disagree": 2,
        "neutral": 3,
        "neither": 3,
        "neither agree or disagree": 3,
        "neither disagree nor agree": 3,
        "somewhat agree": 4,
        "slightly agree": 4,
    },
    "aq50": {"strongly agree": 1, "somewhat agree": 2, "somewhat disagree": 3, "strongly disagree": 4},
}


def spelling(text: str) -> str:
    with suppress(cells.CellError):
        if (number := cells.integer(text)) is not None:
            return str(number)
    return " ".join(text.casefold().replace("_", " ").split())


def declared_answers(answers: Sequence[str], meanings: Sequence[str]) -> dict[str, int]:
    """The code, from 1, of each of the user's spellings."""
    codes = {spelling(text.strip()): code for code, text in enumerate(answers, 1) if text.strip()}
    if not len(codes) == len(answers) == len(meanings):
        raise UserError(
            f"--answers needs {len(meanings)} different values, for {', '.join(meanings)} in that order"
        )
    return codes


class Coding(dict[str, int | None]):
    """The code for each text, worked out when it is first met. None is a blank, and BAD is no answer."""

    def __init__(self, scale: Scale, answers: Sequence[str]) -> None:
        self.scale = scale
        self.declared = declared_answers(answers, scale.labels) if answers else {}
        self.problems: list[str] = []
        self._labels = {label.casefold(): code for code, label in enumerate(scale.labels, 1)}
        self._labels |= _SYNONYMS.get(scale.name, {})
        self._wordings: dict[int, str] = {}
        self._causes: dict[str, str] = {}
        self._numbers: set[int] = set()
        self._sample: list[list[int]] = []

    def __missing__(self, text: str) -> int | None:
        try:
            code = self._read(text)
        except cells.CellError as error:
            code, self._causes[text] = BAD, str(error)
        self[text] = code
        return code

    def _read(self, text: str) -> int | None:
        plain, top = spelling(text), len(self.scale.labels)
        if plain in self.declared:
            return self.declared[plain]
        if cells.is_missing(text):
            return None
        if self.declared:
            raise cells.CellError(f"{cells.quoted(text)} is not one of --answers")
        if re.fullmatch(r"-?\d{1,18}", plain):
            self._numbers.add(int(plain))
            if not 1 <= int(plain) <= top:
                raise cells.CellError(f"{text} is out of range; answers run from 1 to {top}")
            return int(plain)
        label = _NUMBER_BESIDE_LABEL.sub("", plain)
        if label not in self._labels:
            raise cells.CellError(f"{cells.quoted(text)} is not an answer from 1 to {top}, or its label")
        code = self._labels[label]
        if (other := self._wordings.setdefault(code, label)) != label:
            raise cells.CellError(
                f"both {label!r} and {other!r} are used, so this is not a {top}-point scale"
            )
        return code

    def report(self, where: str, text: str) -> None:
        if len(self.problems) <= MOST_PROBLEMS:
            more = len(self.problems) == MOST_PROBLEMS
            self.problems.append("There are more." if more else f"{where}: {self._causes[text]}")

    def compare(self, where: str, text: str, position: str) -> None:
        """Gorilla's quantised value is the option's place on screen. A label outranks it; a number cannot."""
        plain = spelling(text)
        if self.declared or not plain.isdecimal() or self[text] == BAD or cells.is_missing(position):
            return
        if plain != spelling(position):
            raise UserError(
                f"{where}: the answer is {text} but its quantised value is {position}, so the options "
                f"were shuffled, reversed or already scored. {self._remedy}"
            )

    def observe(self, codes: Sequence[int | None]) -> None:
        # Someone who gives one answer throughout says nothing about the coding.
        if len(self._sample) < _MOST_TO_JUDGE and None not in codes and len(set(codes)) > 1:
            self._sample.append([code or 0 for code in codes])

    def check(self, name: str) -> list[str]:
        """Refuse the file if it cannot be scored for certain; else say how it was read."""
        if self.problems:
            raise ProblemsError(f"{name} cannot be scored. {self._diagnosis()}", self.problems)
        if self.declared or not self._numbers:
            return []
        labels = self.scale.labels
        if len(self._sample) >= _FEWEST_TO_JUDGE:
            if len(labels) not in self.values():
                raise UserError(
                    f"{name}: nobody answers {len(labels)} to any item, as if the scale were shorter. "
                    + self._remedy
                )
            if self._looks_reversed():
                raise UserError(
                    f"{name}: the reverse-keyed items rise with the others, so they seem to be reversed "
                    f"already, and would be reversed twice. {self._remedy}"
                )
        return [f"Numbers were read as 1 = {labels[0]} to {len(labels)} = {labels[-1]}; see --answers."]

    @property
    def _remedy(self) -> str:
        return (
            "If these are the raw answers, give --answers with what the file holds for "
            f"{', '.join(self.scale.labels)}, in that order."
        )

    def _diagnosis(self) -> str:
        top = len(self.scale.labels)
        if 0 in self._numbers and self._numbers <= set(self.scale.agreeing):
            return "Its items are already scored 0/1; add them up, or give the raw answers."
        if 0 in self._numbers and self._numbers <= set(range(top)):
            return f"Its answers seem to be 0-based, 0 to {top - 1}. {self._remedy}"
        return f"Mend these cells, and leave a missing answer blank. {self._remedy}"

    def _looks_reversed(self) -> bool:
        """Raw answers to opposite statements correlate negatively. This asks for r > .3 and t > 4."""
        against = [sum(codes[n - 1] for n in self.scale.scores_on_disagree) for codes in self._sample]
        r = pearson(against, [sum(codes) - part for codes, part in zip(self._sample, against, strict=True)])
        return r is not None and r > 0.3 and r * sqrt(len(against) - 2) > 4 * sqrt(max(0, 1 - r * r))
