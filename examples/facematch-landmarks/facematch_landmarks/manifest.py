"""The manifest: item, face, and each landmark's true place as shares of the picture's width and height."""

from facematch.plugin import Format, Item, Manifest, cells

LANDMARKS = ("left_eye", "right_eye", "nose")
_PLACES = [f"{landmark}_{axis}" for landmark in LANDMARKS for axis in "xy"]


def _parse(manifest: Manifest) -> None:
    manifest.table.require("item", "face", *_PLACES)
    for row in manifest.rows():
        entry = manifest.add(row)
        places = {column: manifest.cell(entry, column, cells.proportion, required=True) for column in _PLACES}
        entry.item = Item(manifest.item_name(entry), data=places)
        manifest.read_files(entry, ["face"])
    manifest.report_repeated_names()


FORMAT = Format(
    name="landmarks",
    header="item, face, nose_x (a manifest of landmarks)",
    recognises=lambda columns: "nose_x" in columns,
    parse=_parse,
)
