"""Scored pairs of photos: what scoring hands to the drawing of forms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facematch.builder.photos import Photo
from facematch.materials.sources import ImageSource

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]
BATCH = 250_000  # pairs worked on at a time, so that few arrays of them all are held at once


@dataclass(frozen=True)
class PairScores:
    photos: Sequence[Photo]
    algorithms: Sequence[str]
    left: Indices  # into `photos`; each same-gender pair stands once
    right: Indices
    scores: Floats  # algorithms by pairs, 0-1

    def batches(self) -> Iterator[tuple[slice, Indices, Indices]]:
        """Each batch's place among the pairs, with its left and right photos."""
        for start in range(0, len(self.left), BATCH):
            span = slice(start, start + BATCH)
            yield span, self.left[span], self.right[span]


@dataclass(frozen=True)
class ScoredPhotos:
    pairs: PairScores
    pictures: ImageSource  # by Photo.file, as participants will see them
    left_out: Mapping[str, str]  # file -> why
    scorers: Sequence[Mapping[str, object]]  # each algorithm's provenance as JSON, with its name and auc
    departures: Sequence[str]  # from the paper's method
    notes: Sequence[str] = ()


def numbered(labels: Sequence[str]) -> Indices:
    """Equal labels get equal numbers, from 0."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def is_same(pairs: PairScores) -> Mask:
    person, same = numbered([photo.identity for photo in pairs.photos]), np.empty(len(pairs.left), bool)
    for span, left, right in pairs.batches():
        same[span] = person[left] == person[right]
    return same
