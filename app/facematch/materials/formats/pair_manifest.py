"""The pair manifest: item, kind, left, right, same, bin, similarity, block, binning, years."""

from pathlib import PurePath

from facematch.materials import cells
from facematch.materials.drafts import Draft, Entry, Format
from facematch.materials.formats.pair_checks import check_pairs
from facematch.tasks.items import DIFFERENT, SAME, Binning, Item, Kind

_COLUMNS = ("item", "kind", "left", "right", "same", "bin", "similarity", "block", "binning", "years")
KINDS: dict[str, Kind] = {"test": "test", "check": "check", "attention": "check", "practice": "practice"}
_BINNINGS: dict[str, Binning] = {"paper": "paper", "rank": "rank"}
_KEYS = {spelling: SAME if same else DIFFERENT for spelling, same in cells.BOOLEANS.items()} | {
    "same": SAME,
    "different": DIFFERENT,
    "diff": DIFFERENT,
}
pair_kind = cells.one_of(KINDS, "test, check or practice")
pair_key = cells.one_of(_KEYS, "true (same) or false (different)")
_binning = cells.one_of(_BINNINGS, "paper or rank")


def _block(text: str) -> str | None:
    try:  # a column of numbers with gaps comes back from pandas as 1.0, 2.0
        number = cells.integer(text)
    except cells.CellError:
        return text
    return None if number is None else str(number)


def _parse(draft: Draft) -> None:
    draft.table.require("item", "left", "same")
    has_kinds = "kind" in draft.table.columns
    for row in draft.rows():
        entry = draft.add(row)
        entry.item = Item(
            name=draft.item_name(entry),
            kind=draft.cell(entry, "kind", pair_kind, required=has_kinds) or "test",
            key=draft.cell(entry, "same", pair_key, required=True),
            bin=draft.cell(entry, "bin", cells.integer),
            similarity=draft.cell(entry, "similarity", cells.proportion),
            block=draft.cell(entry, "block", _block),
            text=draft.cell(entry, "years", cells.optional_text) or "",
        )
        _read_binning(draft, entry)
    _read_files(draft)
    _check_other_columns(draft)


def _check_other_columns(draft: Draft) -> None:
    draft.note_unused_columns(_COLUMNS)
    if "right" not in draft.table.columns and draft.entries:
        first = draft.entries[0].row
        suffix = PurePath(first["left"]).suffix.casefold()
        for place, name in draft.unused_columns(_COLUMNS).items():
            if suffix and first.cells[place].casefold().endswith(suffix):
                draft.report(None, f"there is no column right, but {name} names images; rename or remove it")


def _read_binning(draft: Draft, entry: Entry) -> None:
    binning = draft.cell(entry, "binning", _binning)
    if binning and draft.binning and binning != draft.binning:
        draft.report(entry, f"binning is {binning}, but an earlier row says {draft.binning}")
    draft.binning = draft.binning or binning


def _read_files(draft: Draft) -> None:
    # Where most pairs have two pictures, a blank `right` is a slip and would show one face alone.
    with_right = sum(not cells.is_missing(entry.row["right"]) for entry in draft.entries)
    needs_right = 2 * with_right >= len(draft.entries)
    for entry in draft.entries:
        has_right = needs_right or not cells.is_missing(entry.row["right"])
        draft.read_files(entry, ("left", "right") if has_right else ("left",))


FORMAT = Format(
    name="pairs",
    header="item, kind, left, right, same (a pair manifest)",
    recognises=lambda columns: sum(name in columns for name in ("item", "left", "right", "same")) >= 2,
    parse=_parse,
    check=check_pairs,
)
