"""A built set: a manifest and its pictures, to import at once or to write to a folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

from PIL import Image

from facematch.materials.manifest import Loaded
from facematch.materials.reading import load
from facematch.materials.sources import ImageSource
from facematch.tables.delimited import write_csv
from facematch.tables.reader import Columns, Grid, Table
from facematch.tasks.items import Status

MANIFEST = "manifest.csv"


def formula_safe_path(path: str) -> str:
    """Return the path, spelled so that a spreadsheet does not take it for a formula."""
    return f"./{path}" if path.startswith(("=", "+", "-", "@", "\t", "\r")) else path


@dataclass
class Built(ImageSource):
    """A manifest's rows and their pictures, held in memory."""

    columns: Sequence[str]
    rows: list[dict[str, str]] = field(default_factory=list)
    pictures: dict[str, bytes] = field(default_factory=dict, repr=False)
    origins: dict[str, str] = field(default_factory=dict, repr=False)  # picture -> the photo it was made from
    label = "the built set"

    def add_picture(self, image: Image.Image, origin: str) -> str:
        name, data = f"images/{len(self.pictures) + 1:03}.png", BytesIO()
        image.save(data, "PNG", compress_level=1)
        self.pictures[name], self.origins[name] = data.getvalue(), origin
        return name

    def paths(self) -> list[str]:
        return list(self.pictures)

    def read(self, path: str) -> bytes:
        return self.pictures[path]

    def shown(self, row: Mapping[str, str]) -> tuple[str, ...]:
        """Return a row's pictures, from left to right."""
        names = (row.get(column, "").removeprefix("./") for column in self.columns)
        return tuple(name for name in names if name in self.pictures)

    def _records(self) -> list[list[str]]:
        return [[row.get(name, "") for name in self.columns] for row in self.rows]

    def load(self, status: Status = "custom", credit: str = "") -> Loaded:
        """Read and check the set as any import is."""
        records = [list(self.columns), *self._records()]
        table = Table(MANIFEST, Columns(self.columns), 1, Grid(lambda: iter(records)))
        return load(table, self, status=status, binning=None, credit=credit)

    def write(self, folder: Path) -> Path:
        """Write the manifest and pictures, and return the manifest's path."""
        for name, data in self.pictures.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        write_csv(folder / MANIFEST, self.columns, self._records())
        return folder / MANIFEST
