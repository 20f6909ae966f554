"""The gallery manifest: item, kind, target, candidate1 to candidate9, answer."""

from facematch.materials import cells
from facematch.materials.drafts import Draft, Entry, Format
from facematch.tasks.items import ABSENT, Item, Kind

CANDIDATE_COLUMNS = tuple(f"candidate{number}" for number in range(1, 10))
_KINDS: dict[str, Kind] = {"test": "test", "practice": "practice"}
_ANSWERS = {str(n): str(n) for n in range(1, 10)} | {ABSENT: ABSENT}
_kind = cells.one_of(_KINDS, "test or practice")
_answer = cells.one_of(_ANSWERS, "a place from 1, or absent")


def _parse(draft: Draft) -> None:
    draft.table.require("item", "target", "candidate1", "candidate2", "answer")
    gallery = [column for column in CANDIDATE_COLUMNS if column in draft.table.columns]
    if "candidate10" in draft.table.columns or gallery != list(CANDIDATE_COLUMNS[: len(gallery)]):
        draft.report(None, "the candidates' columns must be numbered from 1, with no gap, up to at most 9")
    for row in draft.rows():
        entry = draft.add(row)
        entry.item = Item(
            draft.item_name(entry),
            draft.cell(entry, "kind", _kind) or "test",
            key=draft.cell(entry, "answer", _answer, required=True),
        )
        draft.read_files(entry, ("target", *gallery))
        if entry.item.key not in (None, ABSENT) and int(str(entry.item.key)) > len(gallery):
            draft.report(entry, f"the answer is {entry.item.key}, but there are {len(gallery)} candidates")
    draft.note_unused_columns(("item", "kind", "target", "answer", *gallery))


def _check(draft: Draft) -> None:
    draft.report_repeated_names()
    for entry in draft.entries:
        _check_pictures(draft, entry)
    draft.report_if_no_test()


def _check_pictures(draft: Draft, entry: Entry) -> None:
    """The target may be its own match, as a drawing is, but never a foil."""
    if entry.unread or not entry.item.images:
        return
    target, *gallery = entry.item.images
    if len(set(gallery)) < len(gallery):
        draft.report(entry, "shows one candidate twice")
    elif target in gallery and str(gallery.index(target) + 1) != entry.item.key:
        draft.report(
            entry, f"candidate {gallery.index(target) + 1} is the target's own image, but not the answer"
        )


FORMAT = Format(
    name="lineup",
    header="item, target, candidate1, answer (a gallery manifest)",
    recognises=lambda columns: "candidate1" in columns,
    parse=_parse,
    check=_check,
)
