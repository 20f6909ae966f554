"""The cells that describe a trial, in any layout."""

from functools import lru_cache

from facematch.materials.formats import pair_manifest
from facematch.tables import cells
from facematch.tasks.items import DIFFERENT, SAME, Kind
from facematch.tasks.memory.three_choice import STAGES

PAIR_LABELS = {
    **dict.fromkeys(("same", "same person", "match"), SAME),
    **dict.fromkeys(("different", "diff", "different people", "different person", "mismatch"), DIFFERENT),
}
_KINDS: dict[str, Kind] = {**pair_manifest.KINDS, "study": "study"}
_STAGES = {
    name: stage for n, stage in enumerate(STAGES) for name in (stage, str(n), f"stage {n}", f"stage{n}")
}

rating = lru_cache(maxsize=1024)(cells.whole(0, 100))
count = lru_cache(maxsize=1024)(cells.whole(0, 60_000))
stage = cells.one_of(_STAGES, f"one of {', '.join(STAGES)}, or 1 to 4")


def kind(text: str) -> Kind:
    if (found := cells.choice(text, _KINDS, "test, check, practice or study")) is None:
        raise cells.CellError("it is blank, and must be test, check, practice or study")
    return found


def time_ms(text: str) -> float | None:
    value = cells.decimal(text)
    if value is not None and value < 0:
        raise cells.CellError(f"{text} is below 0")
    return value
