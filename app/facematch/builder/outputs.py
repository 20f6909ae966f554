"""From scored photos to the sets that are written, and the folder that they are written to."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image

from facematch.builder.built import Built, as_text
from facematch.builder.derived.lineup_set import build_lineup_set
from facematch.builder.derived.matching_set import build_matching_set
from facematch.builder.derived.memory_set import build_memory_set
from facematch.builder.forms.assembly import Form
from facematch.builder.pair_scores import PairScores, ScoredPhotos
from facematch.builder.photos import Photo, Similarity
from facematch.errors import UserError
from facematch.materials.sources import Source

_COLUMNS = ("item", "kind", "left", "right", "same", "bin", "similarity", "binning")


def form_set(form: Form, pictures: Source, method: str, *, own_names: bool) -> Built:
    built, names = Built(_COLUMNS), dict[Photo, str]()
    for number, trial in enumerate([*form.tests, *form.checks], 1):
        for photo in (trial.left, trial.right):
            if photo not in names:
                data = pictures.read(photo.file)
                name = photo.file if own_names else f"images/{len(names) + 1:03}.{_suffix(data)}"
                built.pictures[name], built.origins[name], names[photo] = data, photo.file, as_text(name)
        cells = [f"p{number:03}", "test" if trial.bin else "check", names[trial.left], names[trial.right]]
        cells += [str(trial.same).lower(), str(trial.bin or "")]
        cells += ["" if trial.similarity is None else f"{trial.similarity:.4f}", method]
        built.rows.append(dict(zip(_COLUMNS, cells, strict=True)))
    return built


def _suffix(data: bytes) -> str:
    return str(Image.open(BytesIO(data)).format).lower()


def derived_set(kind: str, scored: ScoredPhotos, seed: int) -> Built:
    photos, pictures, similarity = scored.pairs.photos, scored.pictures, _similarity(scored.pairs)
    if kind == "cfmt":
        return build_memory_set(photos, pictures, seed=seed, similarity=similarity)
    build = build_matching_set if kind == "gfmt" else build_lineup_set
    return build(photos, pictures, seed=seed, similarity=similarity)


def _similarity(pairs: PairScores) -> Similarity:
    """The algorithms' mean standard score. A pair without scores counts as an average one."""
    places, count = {photo: at for at, photo in enumerate(pairs.photos)}, len(pairs.photos)
    mean = np.mean([(scores - scores.mean()) / (scores.std() or 1) for scores in pairs.scores], axis=0)
    keys = np.minimum(pairs.left, pairs.right).astype(np.int64) * count + np.maximum(pairs.left, pairs.right)
    order = keys.argsort()
    keys, mean = keys[order], mean[order]

    def similarity(one: Photo, other: Photo) -> float:
        low, high = sorted((places[one], places[other]))
        at = keys.searchsorted(key := low * count + high)
        return float(mean[at]) if at < len(keys) and keys[at] == key else 0.0

    return similarity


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
