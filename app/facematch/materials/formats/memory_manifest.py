"""The memory manifest: item, stage, kind, image1 to image6, answer. Rows are shown in their order."""

from facematch.materials.formats.memory_checks import check_memory
from facematch.materials.manifest import Format, Manifest
from facematch.tables import cells
from facematch.tasks.items import Item, Kind
from facematch.tasks.memory.three_choice import CHOICES, PRACTICE, STAGES

IMAGE_COLUMNS = tuple(f"image{number}" for number in range(1, 7))
COLUMNS = ("item", "stage", "kind", *IMAGE_COLUMNS, "answer")
_STAGES = {stage: stage for stage in STAGES}
_KINDS: dict[str, Kind] = {"study": "study", "review": "study", "test": "test", "practice": "practice"}
_ANSWERS = {choice: choice for choice in CHOICES}
_stage = cells.one_of(_STAGES, "practice, learn, novel, noise or hard")
_kind = cells.one_of(_KINDS, "study, test or practice")
_answer = cells.one_of(_ANSWERS, "1, 2 or 3 (the target's place, counted from the left)")


def _parse(manifest: Manifest) -> None:
    manifest.table.require("item", "stage", "kind", "image1", "answer")
    for row in manifest.rows():
        entry = manifest.add(row)
        name = manifest.item_name(entry)
        stage = manifest.cell(entry, "stage", _stage, required=True)
        kind = manifest.cell(entry, "kind", _kind, required=True)
        key = manifest.cell(entry, "answer", _answer, required=kind in ("test", "practice"))
        if stage == PRACTICE and kind == "test":  # no trial of that stage is scored
            kind = "practice"
        entry.item = Item(name, kind or ("test" if key else "study"), key=key, block=stage)
        filled = [n for n, column in enumerate(IMAGE_COLUMNS, 1) if not cells.is_missing(row[column])]
        manifest.read_files(entry, IMAGE_COLUMNS[: max(filled, default=1)])
    manifest.note_unused_columns(COLUMNS)


FORMAT = Format(
    name="memory",
    header="item, stage, kind, image1, answer (a memory manifest)",
    recognises=lambda columns: "image1" in columns and ("stage" in columns or "answer" in columns),
    parse=_parse,
    check=check_memory,
)
