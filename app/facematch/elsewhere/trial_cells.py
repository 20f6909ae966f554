"""The cells that describe a trial, in any layout."""

from collections.abc import Callable
from functools import lru_cache

from facematch.elsewhere.coding import declared_answers, spelling
from facematch.elsewhere.ranges import whole
from facematch.elsewhere.request import Request
from facematch.materials import cells
from facematch.materials.formats.pair_manifest import pair_key
from facematch.tasks.items import DIFFERENT, SAME, Kind
from facematch.tasks.memory.three_choice import CHOICES, STAGES, Memory

PAIR_LABELS = {
    **dict.fromkeys(("same", "same person", "match"), SAME),
    **dict.fromkeys(("different", "diff", "different people", "different person", "mismatch"), DIFFERENT),
}
_KINDS: dict[str, Kind] = {
    "test": "test",
    "check": "check",
    "attention": "check",
    "practice": "practice",
    "study": "study",
}
_STAGES = {
    name: stage for n, stage in enumerate(STAGES) for name in (stage, str(n), f"stage {n}", f"stage{n}")
}

rating = lru_cache(maxsize=1024)(whole(0, 100))
count = lru_cache(maxsize=1024)(whole(0, 60_000))


def is_memory(request: Request) -> bool:
    return issubclass(request.test.task, Memory)


def declared_labels(request: Request) -> dict[str, str]:
    options = CHOICES if is_memory(request) else (SAME, DIFFERENT)
    codes = declared_answers(request.answers, options) if request.answers else {}
    return {label: options[code - 1] for label, code in codes.items()}


def option_parser(request: Request) -> Callable[[str], str | None]:
    """Reads a response, or the right one."""
    memory, declared = is_memory(request), declared_labels(request)

    @lru_cache(maxsize=1024)
    def parse(text: str) -> str | None:
        if option := declared.get(spelling(text)):
            return option
        try:
            if memory:
                return cells.choice(text, dict(zip(CHOICES, CHOICES, strict=True)), "")
            return PAIR_LABELS.get(spelling(text)) or pair_key(text)
        except cells.CellError:
            options = "1, 2 or 3" if memory else "same or different"
            raise cells.CellError(f"{cells.quoted(text)} is not {options}; --answers names others") from None

    return parse


def kind(text: str) -> Kind:
    if (found := cells.choice(text, _KINDS, "test, check, practice or study")) is None:
        raise cells.CellError("it is blank, and must be test, check, practice or study")
    return found


def stage(text: str) -> str | None:
    return cells.choice(text, _STAGES, f"one of {', '.join(STAGES)}, or 1 to 4")


def time_ms(text: str) -> float | None:
    value = cells.decimal(text)
    if value is not None and value < 0:
        raise cells.CellError(f"{text} is below 0")
    return value


def similarity(text: str) -> float | None:
    value = cells.decimal(text)
    if value is not None and not 0 <= value <= 1:
        raise cells.CellError(f"{text} is not between 0 and 1")
    return value
