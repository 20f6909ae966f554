"""Uploaded files, on disk for as long as it takes to read them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from flask import request

from facematch.errors import UserError
from facematch.studies.study_file import read_study_file


@contextmanager
def uploaded(field: str) -> Iterator[list[Path]]:
    """Each under its own name, which messages quote and by whose ending a reader is chosen."""
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "uploads")).mkdir()  # Messages name it.
        paths = []
        for file in request.files.getlist(field):
            name = _safe_name(file.filename or "")
            if name.strip("."):
                paths.append(folder / name)
                file.save(paths[-1])
        if not paths:
            raise UserError("Choose a file first.")
        yield paths


def _safe_name(given: str) -> str:
    """Without its folders, and such that any file system takes it."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", PurePosixPath(given.replace("\\", "/")).name)
    return name.encode()[-200:].decode(errors="ignore")


def uploaded_study() -> tuple[str, str]:
    """A study file's text and its name."""
    with uploaded("file") as [path, *_]:
        return read_study_file(path), path.name
