"""Load the images that a draft names, each once, and put their hashes on its items."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from hashlib import sha256

from facematch.errors import UserError
from facematch.materials.cells import quoted
from facematch.materials.drafts import Draft, Entry
from facematch.materials.images import to_stored_jpeg
from facematch.materials.sources import Source

_MAX_THREADS = 4  # each may hold a decoded photo of several hundred MB


def attach_images(draft: Draft, source: Source) -> dict[str, bytes]:
    """The stored images by hash. A faulty file is reported once, at the first row that uses it."""
    users: dict[str, list[Entry]] = {}
    for entry in draft.entries:
        for name in dict.fromkeys(entry.files):
            users.setdefault(name, []).append(entry)
    paths, faults = _locate(list(users), source)
    if len(users) > 2 and not paths and all(fault.startswith("is not in") for fault in faults.values()):
        first = quoted(next(iter(users)))
        draft.report(
            None,
            f"none of its {len(users)} images, such as {first}, is in {source.label}; "
            "give the folder or zip that holds them as well (at the command line, as --images)",
        )
        return {}

    images, by_path, unreadable = convert_images(sorted(set(paths.values())), source)
    hashes = {name: by_path[path] for name, path in paths.items() if path in by_path}
    faults |= {name: unreadable[path] for name, path in paths.items() if path in unreadable}
    for name, fault in faults.items():
        others = ", ".join(str(entry.row.number) for entry in users[name][1:])
        also = f" (also used in row {others})" if others else ""
        draft.report(users[name][0], f"the image {quoted(name)} {fault}{also}")
    for entry in draft.entries:
        if all(name in hashes for name in entry.files):
            entry.item = replace(entry.item, images=tuple(hashes[name] for name in entry.files))
    return images


def _locate(names: list[str], source: Source) -> tuple[dict[str, str], dict[str, str]]:
    paths, faults = {}, {}
    for name in names:
        try:
            paths[name] = source.find(name)
        except UserError as error:
            faults[name] = str(error)
    return paths, faults


def convert_images(
    paths: list[str], source: Source
) -> tuple[dict[str, bytes], dict[str, str], dict[str, str]]:
    """The JPEGs by hash, the hash of each sound path, and the fault of each other path."""

    def convert(path: str) -> bytes | str:
        try:
            return to_stored_jpeg(source.read(path))
        except UserError as error:
            return str(error)

    images, hashes, faults = {}, {}, {}
    with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
        for path, outcome in zip(paths, pool.map(convert, paths), strict=True):
            if isinstance(outcome, str):
                faults[path] = outcome
            else:
                hashes[path] = sha256(outcome).hexdigest()
                images[hashes[path]] = outcome
    return images, hashes, faults
