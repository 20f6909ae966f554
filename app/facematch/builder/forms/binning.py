"""Sorting scored pairs into the 20 difficulty bins, by the paper's rule or by rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from facematch.builder.pair_scores import Floats, Indices, Mask, PairScores, is_same, numbered
from facematch.tasks.items import BINS, Binning

_EDGE = np.float32(2e-6)  # in bins: a score of 0.35 is stored as 0.34999999, yet belongs above that edge
_DROPPED = len(BINS)  # a level past the last


@dataclass(frozen=True)
class Labels:
    """Each photo's person, gender and condition, as numbers from 0."""

    person: Indices
    gender: Indices
    condition: Indices

    @classmethod
    def of(cls, pairs: PairScores) -> "Labels":
        return cls(
            numbered([photo.identity for photo in pairs.photos]),
            numbered([photo.gender for photo in pairs.photos]),
            numbered([photo.condition for photo in pairs.photos]),
        )

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

    def stratum(self, left: Indices, right: Indices) -> NDArray[np.int64]:
        """Return one number for a pair's gender and its two conditions, in either order."""
        conditions, one, other = int(self.condition.max()) + 1, self.condition[left], self.condition[right]
        gender = self.gender[left].astype(np.int64)
        return (gender * conditions + np.minimum(one, other)) * conditions + np.maximum(one, other)


@dataclass(frozen=True)
class Pool:
    """The pairs of one answer that may be drawn."""

    pair: Indices  # into PairScores
    similarity: Floats
    disagreement: Floats  # from 0 to 1; the lower is drawn first
    bins: list[Indices]  # into the arrays above, from the easiest bin
    dropped: int  # because the algorithms differ by two or more bins


@dataclass(frozen=True)
class BinnedPairs:
    """The pairs of both answers, sorted into bins."""

    pairs: PairScores
    labels: Labels
    method: Binning
    same: Pool
    different: Pool

    def sides(self, pool: Pool, members: Indices) -> tuple[Indices, Indices]:
        """Return the left and the right photos of those pairs of the pool."""
        pair = pool.pair[members]
        return self.pairs.left[pair], self.pairs.right[pair]


def bin_pairs(pairs: PairScores, method: Binning) -> BinnedPairs:
    labels = Labels.of(pairs)
    same, different = _usable(pairs, labels)
    return BinnedPairs(
        pairs,
        labels,
        method,
        _pool(pairs, same, method, same=True),
        _pool(pairs, different, method, same=False),
    )


def quantiles(values: Floats) -> Floats:
    """Return each value's rank, scaled to lie between 0 and 1. Ties share their mean rank."""
    return np.asarray((rankdata(values) - 0.5) / len(values), np.float32)


def _usable(pairs: PairScores, labels: Labels) -> tuple[Indices, Indices]:
    """Return the same and the different pairs whose stratum has pairs of both answers."""
    same, strata = is_same(pairs), labels.stratum(pairs.left, pairs.right)
    usable = np.isin(strata, np.intersect1d(strata[same], strata[~same]))
    return _places(usable & same), _places(usable & ~same)


def _places(chosen: Mask) -> Indices:
    return np.flatnonzero(chosen).astype(np.int32)


def _level(similarity: Floats) -> NDArray[np.uint8]:
    """Return the similarity bin, from 0."""
    scaled = similarity * np.float32(len(BINS))
    scaled += _EDGE
    return np.minimum(scaled.astype(np.uint8), len(BINS) - 1)


def _pool(pairs: PairScores, chosen: Indices, method: Binning, *, same: bool) -> Pool:
    mean, low, high = _over_algorithms(pairs, chosen, ranked=method == "rank")
    if method == "rank":
        mean = quantiles(mean)
        levels, disagreement = _level(mean), high - low
    else:
        levels, disagreement = _level(mean), np.zeros_like(mean)  # the paper draws at random
        levels[_level(high) - _level(low) >= 2] = _DROPPED
    bins = [_places(levels == level) for level in range(len(BINS))]
    return Pool(chosen, mean, disagreement, bins[::-1] if same else bins, int((levels == _DROPPED).sum()))


def _over_algorithms(pairs: PairScores, chosen: Indices, *, ranked: bool) -> tuple[Floats, Floats, Floats]:
    """Return each chosen pair's mean, lowest and highest score or, if `ranked`, quantile."""
    count, algorithms = len(chosen), len(pairs.scores)
    mean, low, high = np.zeros(count, np.float32), np.ones(count, np.float32), np.zeros(count, np.float32)
    # Mean ranks often tie. The raw scores settle that, and at this weight are too light to do more.
    tie_weight = np.float32(0.4 / max(count, 1) / algorithms)
    for scores in pairs.scores:
        values = quantiles(scores[chosen]) if ranked else scores[chosen]
        mean += values
        np.minimum(low, values, out=low)
        np.maximum(high, values, out=high)
        if ranked:
            mean += scores[chosen] * tie_weight
    mean /= algorithms
    return mean, low, high
