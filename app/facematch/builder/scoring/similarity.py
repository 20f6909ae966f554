"""From embeddings to the scores of pairs, and how well those scores tell people apart."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from facematch.builder.pair_scores import PairScores
from facematch.builder.photos import Photo

Floats = NDArray[np.float32]
DUPLICATE_CORRELATION = 0.99  # resaved copies lie above this; a neutral and a faintly smiling photo, below
_ROWS = 256  # compared at a time, so that no square matrix is held
_PAIRS = 1_000_000


def unit_score(cosine: Floats) -> Floats:
    """A cosine of -1 is 0, and one of 1 is 1."""
    return np.asarray(np.clip((cosine + 1) / 2, 0, 1), np.float32)


def _later_products(vectors: Floats) -> Iterator[Floats]:
    """For each vector, its dot products with those after it."""
    for start in range(0, len(vectors), _ROWS):
        for row, products in enumerate(vectors[start : start + _ROWS] @ vectors[start:].T):
            yield products[row + 1 :]


def near_duplicates(fingerprints: Floats) -> dict[int, int]:
    """Each copy's index, with that of the earlier photo that it repeats."""
    copies: dict[int, int] = {}
    for first, correlations in enumerate(_later_products(fingerprints)):
        if first not in copies:
            for offset in np.flatnonzero(correlations >= DUPLICATE_CORRELATION):
                copies.setdefault(first + 1 + int(offset), first)
    return copies


def all_pairs(photos: Sequence[Photo], embeddings: dict[str, Floats]) -> PairScores:
    """Every same-gender pair. `embeddings` holds, for each algorithm, a unit vector for each photo."""
    genders = np.array([photo.gender for photo in photos])
    groups = [np.flatnonzero(genders == gender) for gender in np.unique(genders)]
    count = sum(len(group) * (len(group) - 1) // 2 for group in groups)
    left, right = np.empty(count, np.int32), np.empty(count, np.int32)
    scores = np.empty((len(embeddings), count), np.float32)
    start = 0
    for group in groups:
        rows = zip(*(_later_products(vectors[group]) for vectors in embeddings.values()), strict=True)
        for place, cosines in enumerate(rows):
            span = slice(start, start := start + len(group) - place - 1)
            left[span], right[span] = group[place], group[place + 1 :]
            scores[:, span] = unit_score(np.array(cosines))
    return PairScores(photos, list(embeddings), left, right, scores)


def areas_under_curve(pairs: PairScores) -> list[float]:
    """For each algorithm, the chance that a same pair outscores a different one, with ties counting half."""
    people = np.unique([photo.identity for photo in pairs.photos], return_inverse=True)[1]
    spans = [slice(start, start + _PAIRS) for start in range(0, len(pairs.left), _PAIRS)]
    same = np.concatenate([people[pairs.left[span]] == people[pairs.right[span]] for span in spans])
    areas = []
    for scores in pairs.scores:
        signal, noise = np.sort(scores[same]), scores[~same]
        noise.sort()
        doubled_wins = noise.searchsorted(signal, "left").sum() + noise.searchsorted(signal, "right").sum()
        areas.append(int(doubled_wins) / (2 * len(signal) * len(noise)))
    return areas
