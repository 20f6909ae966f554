"""The table of raw scores: left, right, then a column for each algorithm."""

import csv
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facematch.builder.built import as_text
from facematch.builder.forms.binning import is_same
from facematch.builder.pair_scores import PairScores
from facematch.builder.photos import Photo
from facematch.builder.scoring.similarity import areas_under_curve
from facematch.errors import UserError
from facematch.materials import cells
from facematch.materials.sources import Source
from facematch.materials.tables import Table, column_key, read_table

MIN_AUC = 0.6
_NOT_SCORES = {"", "left", "right", "same", "item", "unnamed:0"}
_FIRST_ROWS = 1000
_LEAST_PERCENT = 10  # the best pair of a 0-100 column scores more than this


def read_scores(path: Path, photos: Sequence[Photo], source: Source) -> tuple[PairScores, list[str]]:
    """The scored same-gender pairs among `photos`, and notes on the rows that were passed over."""
    table = read_table(path, ("left", "right"))
    others = [name for name in table.columns.names if column_key(name) not in _NOT_SCORES]
    first = list(islice(read_table(path, ("left", "right")), _FIRST_ROWS))
    names = [name for name in others if not first or any(row[name][-1:].isdigit() for row in first)]
    if not names:
        raise UserError(f"{table.name} needs a column of scores for each algorithm, beside left and right")
    photos = sorted(photos)
    found, values, skipped = _read_rows(table, names, photos, source)
    notes = [f"{table.name}: passed over {count:,} rows {why}." for why, count in skipped.items()]
    notes += [
        f"{table.name}: column {name} is unused; its first rows hold no number."
        for name in others
        if name not in names
    ]
    if not len(found):
        raise UserError(" ".join([f"{table.name} has no usable pair.", *notes]))
    order = np.lexsort((found[:, 1], found[:, 0]))
    found, values = found[order], values[order]
    again = (found[1:, :2] == found[:-1, :2]).all(axis=1)
    for at in np.flatnonzero(again & (values[1:] != values[:-1]).any(axis=1))[:1]:
        raise UserError(
            f"{table.name}, row {found[at + 1, 2]}: row {found[at, 2]} gives this pair other scores; keep one"
        )
    left, right, rows = np.ascontiguousarray(found[np.r_[True, ~again]].T)
    values = values[np.r_[True, ~again]]
    pairs = PairScores(photos, names, left, right, np.empty(values.T.shape, np.float32))
    same = is_same(pairs)
    for name, given, scores in zip(names, values.T, pairs.scores, strict=True):
        scores[:] = given / _scale(table.name, name, given, same, rows)
    for name, area in zip(names, areas(pairs), strict=True):
        if area is not None and area < MIN_AUC:
            raise UserError(
                f"{table.name}, column {name}: same pairs do not score higher than different ones (AUC "
                f"{area:.2f}). Turn a distance into a similarity, or remove the column."
            )
    return pairs, notes


def _read_rows(
    table: Table, names: Sequence[str], photos: Sequence[Photo], source: Source
) -> tuple[NDArray[np.int32], NDArray[np.float64], Counter[str]]:
    places = {photo.file: at for at, photo in enumerate(photos)}

    @cache
    def place(name: str) -> int:
        if not name:
            raise cells.CellError("names no photo")
        try:
            return places.get(source.find(name), -1)
        except UserError as error:
            raise cells.CellError(f"{cells.quoted(name)} {error}") from None

    found, values = array("i"), array("d")
    skipped: Counter[str] = Counter()
    for row in table:
        left, right = sorted((row.parse("left", place), row.parse("right", place)))
        scores = [score for name in names if (score := row.parse(name, _score)) is not None]
        if left < 0:
            skipped["with a photo that is left out"] += 1
        elif left == right or photos[left].gender != photos[right].gender:
            skipped["of two genders, or of one photo twice"] += 1
        elif len(scores) < len(names):
            skipped["that lack a score"] += 1
        else:
            found.extend((left, right, row.number))
            values.extend(scores)
    return np.asarray(found, np.int32).reshape(-1, 3), np.asarray(values).reshape(-1, len(names)), skipped


def _score(text: str) -> float | None:
    value = cells.decimal(text)
    if value is not None and not 0 <= value <= 100:
        raise cells.CellError(f"{text} is not a score from 0 to 1 or from 0 to 100")
    return value


def _scale(
    file: str, name: str, given: NDArray[np.float64], same: NDArray[np.bool_], rows: NDArray[np.int32]
) -> int:
    """One slip must not shrink a 0-1 column a hundredfold, so most same pairs have to bear it out."""
    if given.max() <= 1:
        return 1
    if given.max() > _LEAST_PERCENT and np.median(given[same] if same.any() else given) > 1:
        return 100
    raise UserError(
        f"{file}, row {rows[given.argmax()]}, column {name}: {given.max():g} is above 1, but the column does "
        "not look like one from 0 to 100. Correct the value, or rescale the column to run from 0 to 1."
    )


def areas(pairs: PairScores) -> Sequence[float | None]:
    """Each algorithm's AUC, which needs pairs of both answers."""
    same = is_same(pairs)
    return areas_under_curve(pairs) if same.any() and not same.all() else [None] * len(pairs.algorithms)


def write_scores(path: Path, pairs: PairScores, which: Iterable[int]) -> None:
    """With every digit, so that reading them back gives the same forms."""
    files = [as_text(photo.file) for photo in pairs.photos]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["left", "right", *map(as_text, pairs.algorithms)])
        writer.writerows(
            (files[pairs.left[at]], files[pairs.right[at]], *pairs.scores[:, at]) for at in which
        )
