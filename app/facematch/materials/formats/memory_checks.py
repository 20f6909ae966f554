"""What must hold for a set in the format of the Cambridge Face Memory Test."""

from collections import Counter

from facematch.materials.drafts import Draft, Entry
from facematch.tasks.memory.three_choice import CHOICES, HARD, LEARN, PRACTICE, STAGES, stage_problems


def check_memory(draft: Draft) -> None:
    draft.report_repeated_names()
    placed = [entry for entry in draft.entries if entry.unread.isdisjoint({"stage", "kind"})]
    fitting = [entry for entry in placed if _fits_its_kind(draft, entry)]
    for entry in fitting:
        _check_pictures(draft, entry)
    # A row of doubtful stage or kind has been reported, and would be counted again as a gap.
    if len(fitting) == len(draft.entries) and not draft.skipped_rows:
        _check_sequence(draft)
    _check_answers(draft)


def _fits_its_kind(draft: Draft, entry: Entry) -> bool:
    item = entry.item
    if item.kind == "study" and item.key:
        draft.report(entry, "a study row has no answer; clear it, or make the row a test")
    elif item.kind == "practice" and item.block != PRACTICE:
        draft.report(entry, f"a practice trial belongs in stage practice, not {item.block}")
    else:
        return True
    return False


def _check_pictures(draft: Draft, entry: Entry) -> None:
    item, count = entry.item, len(entry.files)
    if item.kind != "study":
        faces, rule = 3, "a trial is three pictures, or one picture of three faces"
    elif item.block in (PRACTICE, LEARN):
        faces, rule = 1, f"a study row of stage {item.block} is one picture"
    else:
        faces, rule = 6, "a review is six pictures, or one picture of six faces"
    if count not in (1, faces) and not any(column.startswith("image") for column in entry.unread):
        draft.report(entry, f"names {count} images; {rule}")
    elif len(set(item.images)) < len(item.images):
        draft.report(entry, "shows one identical image twice")


def _check_sequence(draft: Draft) -> None:
    items = [entry.item for entry in draft.entries]
    for problem in stage_problems(items, hard=any(item.block == HARD for item in items)):
        draft.report(None, problem)
    for before, entry in zip(draft.entries, draft.entries[1:], strict=False):
        if STAGES.index(str(entry.item.block)) < STAGES.index(str(before.item.block)):
            draft.report(entry, f"stage {entry.item.block} comes after stage {before.item.block}")


def _check_answers(draft: Draft) -> None:
    trials = [entry for entry in draft.entries if entry.item.kind != "study" and entry.item.key]
    first_shown: dict[tuple[str, ...], Entry] = {}
    for entry in trials:
        twin = first_shown.setdefault(entry.item.images, entry)
        if entry.item.images and twin.item.key != entry.item.key:
            draft.report(entry, f"shows the same images as row {twin.row.number}, with another answer")
        elif entry.item.images and twin is not entry:
            draft.notes.append(f"Row {entry.row.number} shows the same images as row {twin.row.number}.")
    alone = [entry for entry in trials if len(entry.files) == 1]
    if 0 < len(alone) < len(trials):
        draft.notes.append(
            f"{len(alone)} of the {len(trials)} trials are one picture, the first in row "
            f"{alone[0].row.number}; each such picture must show three faces."
        )
    keys = Counter(entry.item.key for entry in trials if entry.item.kind == "test")
    for choice in CHOICES:
        if 2 * keys[choice] > keys.total():
            draft.notes.append(f"The answer is {choice} on {keys[choice]} of the {keys.total()} test trials.")
