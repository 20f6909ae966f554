"""From embeddings to the scores of pairs, and how well those scores tell people apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from facematch.builder.pair_scores import Floats, PairScores, is_same
from facematch.builder.photos import Photo

DUPLICATE_CORRELATION = 0.99  # resaved copies lie above this; a neutral and a faintly smiling photo, below
_ROWS = 256  # compared at a time, so that no square matrix is held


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
            later = group[place + 1 :]
            span = slice(start, start + len(later))
            left[span], right[span] = group[place], later
            scores[:, span] = unit_score(np.array(cosines))
            start = span.stop
    return PairScores(photos, list(embeddings), left, right, scores)


def areas_under_curve(pairs: PairScores) -> dict[str, float]:
    """For each algorithm, the chance that a same pair outscores a different one, with ties counting half.

    Empty without pairs of both answers.
    """
    same = is_same(pairs)
    if same.all() or not same.any():
        return {}
    areas = {}
    for name, scores in zip(pairs.algorithms, pairs.scores, strict=True):
        signal, noise = np.sort(scores[same]), scores[~same]
        noise.sort()
        doubled_wins = noise.searchsorted(signal, "left").sum() + noise.searchsorted(signal, "right").sum()
        areas[name] = int(doubled_wins) / (2 * len(signal) * len(noise))
    return areas
