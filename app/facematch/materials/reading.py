"""Read and check a manifest with its images. Nothing is stored here."""

import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from facematch.errors import ProblemsError, UserError
from facematch.materials import wording
from facematch.materials.formats import (
    gorilla_sheet,
    lineup_manifest,
    memory_manifest,
    pair_manifest,
    recognition_manifest,
)
from facematch.materials.formats.pair_folders import has_pair_folders, read_pair_folders
from facematch.materials.image_loading import attach_images
from facematch.materials.manifest import Loaded, Manifest, refusal
from facematch.materials.sources import ImageSource, open_source
from facematch.tables.reader import NoHeaderError, Table, read_table
from facematch.tasks.forms.scales import Scale
from facematch.tasks.items import Binning, Materials, Status

FORMATS = (
    gorilla_sheet.FORMAT,
    pair_manifest.FORMAT,
    memory_manifest.FORMAT,
    lineup_manifest.FORMAT,
    recognition_manifest.FORMAT,
)
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")
_DOCUMENT_SUFFIXES = (".doc", ".docx", ".odt", ".pdf", ".rtf")
_WORKBOOK_PARTS = {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}


def read_materials(
    manifest: Path,
    images: Path | None = None,
    *,
    status: Status = "custom",
    binning: Binning | None = None,
    scale: Scale | None = None,
) -> Loaded:
    """Raises ProblemsError with every problem found.

    `manifest` is a table, a .txt list of statements, or a folder or zip that holds either one manifest or
    same/ and different/. `scale` is the one that wording must fit.
    """
    try:
        with ExitStack() as stack:
            if manifest.is_dir() or _is_bundle(manifest):
                source = stack.enter_context(open_source(manifest))
                table = stack.enter_context(_bundled_manifest(source))
                if table is None:
                    return read_pair_folders(source, manifest.name, status)
                source = stack.enter_context(open_source(images)) if images else source
            else:
                table = _table_unless_list(manifest)
                if table is None:
                    return wording.read_wording_file(manifest, scale=scale, status=status)
                source = stack.enter_context(open_source(images or manifest.parent))
            if not any(layout.recognises(table.columns) for layout in FORMATS):
                return wording.read_wording_table(table, scale=scale, status=status)
            return load(table, source, status=status, binning=binning)
    except ProblemsError:
        raise
    except UserError as error:
        raise refusal(manifest.name, [str(error)]) from None


def read_dropped(files: list[Path], *, status: Status, binning: Binning | None) -> tuple[Loaded, Path]:
    """Files given together, in one folder: a zip, or a manifest with its zip or its loose images.

    Also returns the one that the set can be named after.
    """
    zips = [file for file in files if file.suffix.lower() == ".zip"]
    tables = [file for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
    if len(zips) > 1 or len(tables) > 1:
        raise UserError("Give one set at a time: at most one manifest and one zip.")
    if not zips and not tables and len(files) > 1:
        raise UserError("None of these files is a manifest. Add the table that lists the trials.")
    main = (tables or zips or files)[0]
    return read_materials(main, zips[0] if zips and tables else None, status=status, binning=binning), main


def _table_unless_list(path: Path) -> Table | None:
    """None for a text file without a header, which is a list of statements."""
    suffix = path.suffix.lower()
    if suffix in _DOCUMENT_SUFFIXES:
        raise UserError(f"{path.name} is a document; paste its list of statements into a .txt file")
    try:
        return read_manifest(path)
    except UserError:
        if suffix == ".txt" and path.is_file():
            return None
        raise


def read_manifest(path: Path, name: str | None = None) -> Table:
    return read_table(
        path,
        lambda columns: wording.is_wording(columns) or any(layout.recognises(columns) for layout in FORMATS),
        expected="the columns " + " or ".join([*(layout.header for layout in FORMATS), wording.HEADER]),
        name=name,
    )


def load(
    table: Table, source: ImageSource, *, status: Status, binning: Binning | None, credit: str = ""
) -> Loaded:
    layout = next(layout for layout in FORMATS if layout.recognises(table.columns))
    draft = Manifest(table)
    try:
        layout.parse(draft)
    except UserError as error:  # the rest of the file is unreadable, so checks across rows would mislead
        raise refusal(table.name, [*draft.problems, str(error)]) from None
    images = attach_images(draft, source)
    layout.check(draft)
    if draft.problems:
        raise refusal(table.name, draft.problems)

    items = tuple(entry.item for entry in draft.entries)
    binning = binning or draft.binning or ("paper" if status == "official" else None)
    if binning is None and any(item.bin is not None or item.similarity is not None for item in items):
        draft.notes.append(
            "similarity_deviation will be blank until these materials are imported with --binning paper, "
            "which says that same and different pairs are on one similarity scale."
        )
    return Loaded(Materials(layout.name, items, status, binning, credit), images, draft.notes)


def _is_bundle(path: Path) -> bool:
    """A zip, and not one of the workbooks that are zips inside."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _WORKBOOK_PARTS.isdisjoint(archive.namelist())
    except (OSError, zipfile.BadZipFile, ValueError, NotImplementedError):
        return path.suffix.lower() == ".zip"


@contextmanager
def _bundled_manifest(bundle: ImageSource) -> Iterator[Table | None]:
    """None if the bundle has same/ and different/ in place of a manifest."""
    candidates = [path for path in bundle.paths() if path.lower().endswith(_TABLE_SUFFIXES)]
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        found: dict[str, Table] = {}
        unread = []
        for number, path in enumerate(candidates):
            try:
                copy = Path(scratch, str(number))
                copy.write_bytes(bundle.read(path))
                found[path] = read_manifest(copy, PurePosixPath(path).name)
            except NoHeaderError:  # a read-me, or a table of something else
                copy.unlink()
            except UserError as error:
                unread.append(str(error) if copy.exists() else f"{path} {error}")
        if not found and has_pair_folders(bundle):
            yield None
            return
        if not found and unread:
            raise UserError(unread[0])
        if not found:
            raise UserError(
                f"{bundle.label} holds no manifest, and no folders called same and different; "
                "name the manifest, and give this as --images"
            )
        if len(found) > 1:
            raise UserError(f"{bundle.label} holds several manifests ({', '.join(found)}); keep one")
        [(path, table)] = found.items()
        bundle.base = str(PurePosixPath(path).parent)
        yield table
