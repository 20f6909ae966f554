"""The memory manifest: item, stage, kind, image1 to image6, answer. Rows are shown in their order."""

from facematch.materials import cells
from facematch.materials.drafts import Draft, Entry, Format
from facematch.materials.formats.memory_checks import check_memory
from facematch.tasks.items import Item, Kind
from facematch.tasks.memory.three_choice import CHOICES, PRACTICE, STAGES

IMAGE_COLUMNS = tuple(f"image{number}" for number in range(1, 7))
COLUMNS = ("item", "stage", "kind", *IMAGE_COLUMNS, "answer")
_STAGES = {stage: stage for stage in STAGES}
_KINDS: dict[str, Kind] = {"study": "study", "review": "study", "test": "test", "practice": "practice"}
_ANSWERS = {choice: choice for choice in CHOICES}


def _stage(text: str) -> str | None:
    return cells.choice(text, _STAGES, "practice, learn, novel, noise or hard")


def _kind(text: str) -> Kind | None:
    return cells.choice(text, _KINDS, "study, test or practice")


def _answer(text: str) -> str | None:
    return cells.choice(text, _ANSWERS, "1, 2 or 3 (the target's place, counted from the left)")


def _parse(draft: Draft) -> None:
    draft.table.require("item", "stage", "kind", "image1", "answer")
    for row in draft.rows():
        entry = draft.add(row)
        name = draft.cell(entry, "item", cells.identifier, required=True)
        stage = draft.cell(entry, "stage", _stage, required=True)
        kind = draft.cell(entry, "kind", _kind, required=True)
        key = draft.cell(entry, "answer", _answer, required=kind in ("test", "practice"))
        if stage == PRACTICE and kind == "test":  # no trial of that stage is scored
            kind = "practice"
        entry.item = Item(name or "", kind or ("test" if key else "study"), key=key, block=stage)
        _read_files(draft, entry)
    draft.note_unused_columns(COLUMNS)


def _read_files(draft: Draft, entry: Entry) -> None:
    filled = [n for n, column in enumerate(IMAGE_COLUMNS, 1) if not cells.is_missing(entry.row[column])]
    wanted = IMAGE_COLUMNS[: max(filled, default=1)]
    names = [draft.cell(entry, column, cells.optional_text, required=True) for column in wanted]
    entry.files = tuple(name for name in names if name)


FORMAT = Format(
    name="memory",
    header="item, stage, kind, image1, answer (a memory manifest)",
    recognises=lambda columns: "image1" in columns and ("stage" in columns or "answer" in columns),
    parse=_parse,
    check=check_memory,
)
