"""Scored pairs of photos: made from embeddings or a table, and handed to the drawing of forms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from facematch.builder.photos import Photo
from facematch.materials.sources import ImageSource
from facematch.plugin import auc

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]
Points = NDArray[np.complex128]  # x + yj
SAMPLE_SIZE = 200_000  # pairs of each answer behind a scorer's AUC and plots
DUPLICATE_CORRELATION = 0.99  # resaved copies lie above this; a neutral and a faintly smiling photo, below
_ROWS = 256  # compared at a time, so that no square matrix is held


@dataclass(frozen=True)
class PairScores:
    """Each algorithm's score for each pair of photos."""

    photos: Sequence[Photo]
    algorithms: Sequence[str]
    left: Indices  # into `photos`; each pair of one group stands once
    right: Indices
    scores: Floats  # algorithms by pairs, 0-1


@dataclass(frozen=True)
class ScoredPhotos:
    """The scored pairs, with their pictures and a record of how they were made."""

    pairs: PairScores
    pictures: ImageSource  # by Photo.file, as participants will see them
    left_out: Mapping[str, str]  # file -> why
    scorers: Sequence[Mapping[str, object]]  # each algorithm's provenance as JSON, with its name and auc
    departures: Sequence[str]  # from the paper's method
    notes: Sequence[str] = ()
    landmarks: Mapping[str, Points] = field(default_factory=dict)  # each picture's eyes and nose, if known
    masked: bool = False  # whether the pictures are ovals


def numbered(labels: Sequence[str] | Sequence[tuple[str, ...]]) -> Indices:
    """Number the labels from 0, giving equal labels equal numbers."""
    return np.unique(labels, return_inverse=True, axis=0)[1].ravel().astype(np.int32)


def is_same(pairs: PairScores) -> Mask:
    person = numbered([photo.identity for photo in pairs.photos])
    return np.asarray(person[pairs.left] == person[pairs.right])


def unit_score(cosine: Floats) -> Floats:
    """Rescale a cosine to run from 0 to 1."""
    return np.asarray(np.clip((cosine + 1) / 2, 0, 1), np.float32)


def _later_products(vectors: Floats) -> Iterator[Floats]:
    """Yield, for each vector, its dot products with those after it."""
    for start in range(0, len(vectors), _ROWS):
        for row, products in enumerate(vectors[start : start + _ROWS] @ vectors[start:].T):
            yield products[row + 1 :]


def near_duplicates(fingerprints: Floats) -> dict[int, int]:
    """Return each copy's index, with that of the earlier photo that it repeats."""
    copies: dict[int, int] = {}
    for first, correlations in enumerate(_later_products(fingerprints)):
        if first not in copies:
            for offset in np.flatnonzero(correlations >= DUPLICATE_CORRELATION):
                copies.setdefault(first + 1 + int(offset), first)
    return copies


def all_pairs(photos: Sequence[Photo], embeddings: dict[str, Floats]) -> PairScores:
    """Score every pair of one group. `embeddings` holds, for each algorithm, each photo's unit vector."""
    labels = numbered([photo.group for photo in photos])
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    count = sum(len(group) * (len(group) - 1) // 2 for group in groups)
    left, right = np.empty(count, np.int32), np.empty(count, np.int32)
    scores = np.empty((len(embeddings), count), np.float32)
    start = 0
    for group in groups:
        rows = zip(*(_later_products(vectors[group]) for vectors in embeddings.values()), strict=True)
        for place, cosines in enumerate(rows):
            later = group[place + 1 :]
            span = slice(start, start + len(later))
            left[span], right[span] = group[place], later
            scores[:, span] = unit_score(np.array(cosines))
            start = span.stop
    return PairScores(photos, list(embeddings), left, right, scores)


def areas_under_curve(pairs: PairScores) -> dict[str, float]:
    """Return each algorithm's AUC for telling same pairs from different ones; nothing without both."""
    same, different = sample_pairs(pairs).values()
    areas = (auc(scores[same], scores[different]) for scores in pairs.scores)
    return {name: area for name, area in zip(pairs.algorithms, areas, strict=True) if area is not None}


def sample_pairs(pairs: PairScores) -> dict[str, NDArray[np.int64]]:
    """Return up to `SAMPLE_SIZE` pairs of each answer, in a random order that is always the same."""
    same, rng = is_same(pairs), np.random.default_rng(0)
    return {
        answer: rng.choice(members, min(len(members), SAMPLE_SIZE), replace=False)
        for answer, members in (("same", np.flatnonzero(same)), ("different", np.flatnonzero(~same)))
    }
