"""The folder that a build is written to."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facematch.errors import UserError


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A scratch folder beside `folder`, which takes its place only if all goes well."""
    if folder.exists() and any(folder.iterdir()):
        raise UserError(f"{folder} is not empty; give --out a new folder")
    folder = folder.resolve()
    if folder == Path.cwd():
        raise UserError("--out is the folder that you are in; give it a new folder")
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{folder.name}-", dir=folder.parent))
    try:
        (scratch / "new").mkdir()  # unlike the scratch folder, it gets the usual permissions
        yield scratch / "new"
        if folder.exists():
            folder.rmdir()
        (scratch / "new").rename(folder)
    finally:
        shutil.rmtree(scratch)
