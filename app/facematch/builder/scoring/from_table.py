"""Taking scores from a table: left, right, then a column for each algorithm."""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from hashlib import file_digest
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facematch.builder.pair_scores import Indices, Mask, PairScores, ScoredPhotos, areas_under_curve, is_same
from facematch.builder.photos import Collection
from facematch.builder.scoring.from_photos import Progress, prepare_photos
from facematch.errors import UserError
from facematch.tables import cells
from facematch.tables.reader import Table, column_key, read_table

MIN_AUC = 0.6
_SIDES = ("left", "right")
_NOT_SCORES = {"", "left", "right", "same", "item", "unnamed:0"}
_FIRST_ROWS = 1000
_LEAST_PERCENT = 10  # the best pair of a 0-100 column scores more than this
_AS_GIVEN = "The scores came from a table. The photos are used as they are: not cropped, greyed or checked."
_OF_OTHER_PICTURES = (
    "The scores came from a table. Unless they are of these ovals, the order of difficulty may not hold."
)


class _Rows(NamedTuple):
    left: Indices  # the earlier of the two photos
    right: Indices
    numbers: Indices  # of the rows in the file
    values: NDArray[np.float64]  # rows by algorithms

    def at(self, places: NDArray[np.intp]) -> "_Rows":
        return _Rows(self.left[places], self.right[places], self.numbers[places], self.values[places])


def score_by_table(collection: Collection, path: Path) -> ScoredPhotos:
    """Read the table's pairs of one group, with notes on what was passed over."""
    table = read_table(path, _SIDES)
    algorithms, unused = _score_columns(read_table(path, _SIDES))
    found, skipped = _read_rows(table, algorithms, collection)
    notes = [f"{table.name}: passed over {count:,} rows {why}." for why, count in skipped.items()]
    notes += [f"{table.name}: column {name} is unused; its first rows hold no number." for name in unused]
    if not len(found.left):
        raise UserError(" ".join([f"{table.name} has no usable pair.", *notes]))
    found = _each_pair_once(table.name, found)

    scores = np.empty((len(algorithms), len(found.left)), np.float32)
    pairs = PairScores(collection.photos, algorithms, found.left, found.right, scores)
    same = is_same(pairs)
    for at, (name, given) in enumerate(zip(algorithms, found.values.T, strict=True)):
        scores[at] = given / _scale(table.name, name, given, same, found.numbers)
    areas = areas_under_curve(pairs)
    for name, area in areas.items():
        if area < MIN_AUC:
            raise UserError(
                f"{table.name}, column {name}: same pairs do not score higher than different ones (AUC "
                f"{area:.2f}). Turn a distance into a similarity, or remove the column."
            )
    with path.open("rb") as file:
        origin = {"table": path.name, "sha256": file_digest(file, "sha256").hexdigest()}
    scorers = [{"name": name, **origin, "auc": areas.get(name)} for name in algorithms]
    return ScoredPhotos(pairs, collection.source, collection.left_out, scorers, [_AS_GIVEN], notes)


def score_ovals_by_table(
    collection: Collection, path: Path, *, cache: Path, progress: Progress
) -> ScoredPhotos:
    """Mask the photos, and give their pairs the table's scores."""
    prepared = prepare_photos(collection, [], cache, progress, crop=False, oval=True)
    fit = replace(collection, photos=list(prepared.embedded), left_out=prepared.left_out)
    return replace(
        score_by_table(fit, path),
        pictures=prepared.pictures,
        departures=[_OF_OTHER_PICTURES],
        landmarks=prepared.landmarks,
        masked=True,
    )


def _score_columns(table: Table) -> tuple[list[str], list[str]]:
    """Return the further columns whose first rows hold a number, and the rest. It uses up those rows."""
    further = [name for name in table.columns.names if column_key(name) not in _NOT_SCORES]
    first = list(islice(table, _FIRST_ROWS))
    numeric = [name for name in further if not first or any(row[name][-1:].isdigit() for row in first)]
    if not numeric:
        raise UserError(f"{table.name} needs a column of scores for each algorithm, beside left and right")
    return numeric, [name for name in further if name not in numeric]


def _each_pair_once(file: str, rows: _Rows) -> _Rows:
    """Sort the rows by their photos, and drop repeats. A pair may stand twice only with the same scores."""
    rows = rows.at(np.lexsort((rows.right, rows.left)))
    again = (rows.left[1:] == rows.left[:-1]) & (rows.right[1:] == rows.right[:-1])
    clashes = np.flatnonzero(again & (rows.values[1:] != rows.values[:-1]).any(axis=1))
    if clashes.size:
        earlier, later = rows.numbers[clashes[0] : clashes[0] + 2]
        raise UserError(f"{file}, row {later}: row {earlier} gives this pair other scores; keep one")
    return rows.at(np.flatnonzero(np.r_[True, ~again]))


def _read_rows(table: Table, names: Sequence[str], collection: Collection) -> tuple[_Rows, Counter[str]]:
    """Return the usable rows, and how many were passed over for each reason."""
    photos, source = collection.photos, collection.source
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
        elif left == right or photos[left].group != photos[right].group:
            skipped[f"across {' or '.join(['gender', *collection.matched])}, or of one photo twice"] += 1
        elif len(scores) < len(names):
            skipped["that lack a score"] += 1
        else:
            found.extend((left, right, row.number))
            values.extend(scores)
    lefts, rights, numbers = np.asarray(found, np.int32).reshape(-1, 3).T
    return _Rows(lefts, rights, numbers, np.asarray(values).reshape(-1, len(names))), skipped


def _score(text: str) -> float | None:
    value = cells.decimal(text)
    if value is not None and not 0 <= value <= 100:
        raise cells.CellError(f"{text} is not a score from 0 to 1 or from 0 to 100")
    return value


def _scale(file: str, name: str, given: NDArray[np.float64], same: Mask, rows: Indices) -> int:
    """Return the top of a column's scale: 1, or 100 if most same pairs bear that out."""
    if given.max() <= 1:
        return 1
    if given.max() > _LEAST_PERCENT and np.median(given[same] if same.any() else given) > 1:
        return 100
    raise UserError(
        f"{file}, row {rows[given.argmax()]}, column {name}: {given.max():g} is above 1, but the column does "
        "not look like one from 0 to 100. Correct the value, or rescale the column to run from 0 to 1."
    )
