"""A questionnaire's table: item, text, options, reverse, subscale, attention."""

import re
import unicodedata
from collections import Counter

from facematch.plugin import Entry, Format, Item, Manifest, Materials, Review, cells, some
from facematch.plugins.questionnaires.scales import KeyedItem, Option, Scale

MAX_ITEMS, MAX_OPTIONS, MAX_SUBSCALES, MAX_POINTS = 1000, 30, 100, 100_000
MAX_TEXT_CHARACTERS, MAX_LABEL_CHARACTERS = 2000, 500

# Each column with its other usual names.
_COLUMNS = {
    "item": (),
    "text": (),
    "options": (),
    "reverse": ("reversed", "reverse scored", "reverse keyed"),
    "subscale": ("subscales",),
    "attention": ("attention check",),
}
_REVERSALS = cells.BOOLEANS | dict.fromkeys(("r", "x", "reverse", "reversed"), True)
_OWN_SCORES = ("total", "participant", "wave", "attention_errors")
_EXAMPLE = "as in Never=0|Sometimes=1|Often=2"

_reversal = cells.one_of(_REVERSALS, "yes or no")


def scale_of(materials: Materials) -> Scale:
    """Return the key that was imported with these items."""
    return Scale("questionnaire", tuple(map(_keyed, materials.items)))


def _keyed(item: Item) -> KeyedItem:
    options = tuple(Option(*option) for option in item.data["options"])
    expected = int(item.key) if item.key else None
    return KeyedItem(item.name, options, item.data["reverse"], tuple(item.data["subscales"]), expected)


def _option(text: str) -> Option:
    label, equals, spelt = (part.strip() for part in text.rpartition("="))
    if not equals or not label:
        raise cells.CellError(f"{cells.quoted(text.strip())} needs a label and its points, {_EXAMPLE}")
    if re.search(r"= ?-?\d+ ?[,;/\n]", label):
        raise cells.CellError(f"put | between the options, {_EXAMPLE}")
    if not re.fullmatch(r"[+-]?\d{1,6}", spelt := spelt.replace("\N{MINUS SIGN}", "-")):
        raise cells.CellError(
            f"in {cells.quoted(text.strip())}, what follows = must be the points, as a whole number"
        )
    if len(label) > MAX_LABEL_CHARACTERS or abs(int(spelt)) > MAX_POINTS:
        raise cells.CellError(
            f"an option has at most {MAX_LABEL_CHARACTERS} characters and {MAX_POINTS:,} points"
        )
    return Option(" ".join(label.split()), int(spelt))


def _options(text: str) -> list[Option] | None:
    if not text:
        return None
    options = [_option(part) for part in text.split("|") if part.strip()]
    if not 2 <= len(options) <= MAX_OPTIONS:
        raise cells.CellError(f"an item needs 2 to {MAX_OPTIONS} options, {_EXAMPLE}")
    [(label, count)] = Counter(option.label.casefold() for option in options).most_common(1)
    if count > 1:
        raise cells.CellError(f"the option {cells.quoted(label)} is there twice")
    return options


def _subscales(text: str) -> list[str]:
    """Read subscales' names, and spell them as they end a column's name."""
    if text == "NA":  # R's blank, and the usual name of negative affect
        raise cells.CellError("NA could be a blank or a subscale; empty the cell, or spell the name out")
    names = []
    for given in re.split(r"[,;|]", cells.optional_text(text) or ""):
        name = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", given).casefold()))
        if name in _OWN_SCORES or len(name) > 60 or (given.strip() and not name):
            raise cells.CellError(
                f"{cells.quoted(given.strip())} cannot name a subscale; the total is always given, and other "
                "names need 1 to 60 letters or digits"
            )
        names += [name] if name and name not in names else []
    return names


def _expected_code(text: str, options: list[Option]) -> str | None:
    """Read the label that passes an attention item, as its code."""
    labels = [option.label.casefold() for option in options]
    if (wanted := " ".join(text.casefold().split())) in labels:
        return str(labels.index(wanted) + 1)
    if cells.is_missing(text):
        return None
    raise cells.CellError(
        f"{cells.quoted(text)} is not one of the item's options; give the label that passes, or nothing"
    )


def _parse(manifest: Manifest) -> None:
    table = manifest.table
    table.require("item", "text", "options")
    named = {name: table.columns.first_of((name, *others)) or name for name, others in _COLUMNS.items()}
    options: list[Option] | None = None
    for row in manifest.rows():
        entry = manifest.add(row)
        if row["options"] or len(manifest.entries) == 1:  # A blank repeats the row above, faulty or not.
            options = manifest.cell(entry, "options", _options, required=True)
        _read_item(manifest, entry, named, options)
    manifest.note_unused_columns(named.values())


def _read_item(manifest: Manifest, entry: Entry, named: dict[str, str], options: list[Option] | None) -> None:
    name = manifest.item_name(entry)
    text = manifest.cell(entry, "text", lambda cell: " ".join(cell.split()) or None, required=True) or ""
    reverse = bool(manifest.cell(entry, named["reverse"], _reversal))
    subscales = manifest.cell(entry, named["subscale"], _subscales) or []
    key = options and manifest.cell(entry, named["attention"], lambda cell: _expected_code(cell, options))
    if len(text) > MAX_TEXT_CHARACTERS or len(name) > 100:
        manifest.report(entry, f"an item has at most 100 characters, and its text {MAX_TEXT_CHARACTERS:,}")
    if key and (reverse or subscales):
        manifest.report(entry, "an attention item earns no points, so it is not reversed or in a subscale")
    data = {"options": [list(option) for option in options or ()], "reverse": reverse, "subscales": subscales}
    entry.item = Item(name, "check" if key else "test", key=key or None, text=text, data=data)


def _check(manifest: Manifest) -> None:
    items = [entry.item for entry in manifest.entries]
    manifest.report_repeated_names()
    if items and all(item.kind == "check" for item in items):
        manifest.report(None, "every row is an attention item, so there is nothing to score")
    sizes = Counter(name for item in items for name in item.data["subscales"])
    if len(items) > MAX_ITEMS or len(sizes) > MAX_SUBSCALES:
        manifest.report(None, f"the limit is {MAX_ITEMS:,} items and {MAX_SUBSCALES} subscales")
    if single := [name for name, size in sizes.items() if size == 1]:
        manifest.notes.append(f"These subscales have one item each; check their spelling: {some(single)}.")
    if "reverse" not in manifest.table.columns and not any(item.data["reverse"] for item in items):
        manifest.notes.append("There is no column named reverse, so no item is reversed.")


def _review(materials: Materials) -> Review:
    rows = []
    for item, key in zip(materials.items, scale_of(materials).items, strict=True):
        points = " | ".join(f"{label} = {n}" for label, n in zip(key.labels, key.points, strict=True))
        scoring = f"attention: {key.labels[key.expected - 1]} passes" if key.expected else points
        rows.append((item.name, scoring + " (reversed)" * key.reverse, ", ".join(key.subscales), item.text))
    advice = "Check the points that each answer earns. They are shown after any reversal."
    return Review(advice, ("item", "scoring", "subscale", "statement"), rows)


FORMAT = Format(
    name="questionnaire",
    header="item, text, options (a questionnaire)",
    recognises=lambda columns: "options" in columns and ("item" in columns or "text" in columns),
    parse=_parse,
    check=_check,
    review=_review,
)
