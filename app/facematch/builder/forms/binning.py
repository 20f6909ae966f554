"""Sorting scored pairs into the 20 difficulty bins, by the paper's rule or by rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facematch.builder.pair_scores import PairScores
from facematch.tasks.items import Binning
from facematch.tasks.matching.bins import BINS

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]
_EDGE = np.float32(2e-6)  # in bins: a score of 0.35 is stored as 0.34999999, yet belongs above that edge


@dataclass(frozen=True)
class Labels:
    """Each photo's person, gender and look, as numbers from 0."""

    person: Indices
    gender: Indices
    look: Indices

    @classmethod
    def of(cls, pairs: PairScores) -> "Labels":
        columns = zip(*((photo.identity, photo.gender, photo.look) for photo in pairs.photos), strict=True)
        return cls(*(np.unique(column, return_inverse=True)[1].astype(np.int32) for column in columns))

    def kind(self, left: Indices, right: Indices) -> NDArray[np.int64]:
        """One number for a pair's gender and its two looks, in either order."""
        looks, one, other = int(self.look.max()) + 1, self.look[left], self.look[right]
        gender = self.gender[left].astype(np.int64)
        return (gender * looks + np.minimum(one, other)) * looks + np.maximum(one, other)


@dataclass(frozen=True)
class Pool:
    """The pairs of one answer that may be drawn."""

    pair: Indices  # into PairScores
    similarity: Floats
    disagreement: Floats  # from 0 to 1; the lower is drawn first
    bins: list[Indices]  # into the arrays above, from the easiest bin
    dropped: int  # because the algorithms differ by two or more bins


@dataclass(frozen=True)
class Binned:
    pairs: PairScores
    labels: Labels
    method: Binning
    same: Pool
    different: Pool


def quantiles(values: Floats) -> Floats:
    """Mid-ranks from 0 to 1 of values that are not negative. Ties share one."""
    count = len(values)
    # Such floats sort as their bits do, and sorting value and place as one number beats argsort severalfold.
    keys = np.empty(count, "<u8")
    halves = keys.view("<u4")
    places, bits = halves[0::2], halves[1::2]
    places[:] = np.arange(count, dtype=np.uint32)
    bits[:] = np.abs(values, dtype=np.float32).view(np.uint32)
    keys.sort()
    changes = np.ones(count + 1, bool)
    np.not_equal(bits[1:], bits[:-1], out=changes[1:-1])
    edges = np.flatnonzero(changes).astype(np.int32)
    middles = (edges[:-1] + edges[1:]).astype(np.float32) / np.float32(2 * max(count, 1))
    result = np.empty(count, np.float32)
    result[places] = np.repeat(middles, np.diff(edges))
    return result


def is_same(pairs: PairScores) -> NDArray[np.bool_]:
    person = Labels.of(pairs).person
    return np.equal(person[pairs.left], person[pairs.right])


def bin_pairs(pairs: PairScores, method: Binning) -> Binned:
    labels, same = Labels.of(pairs), is_same(pairs)
    # A pair is of use only if the other answer has pairs of its gender and looks.
    kinds = labels.kind(pairs.left, pairs.right)
    usable = np.isin(kinds, np.unique(kinds[same]))
    usable[same] = np.isin(kinds[same], kinds[usable & ~same])
    del kinds
    pools = (
        _pool(pairs, np.flatnonzero(usable & (same == answer)).astype(np.int32), method, answer)
        for answer in (True, False)
    )
    return Binned(pairs, labels, method, *pools)


def _level(similarity: Floats) -> NDArray[np.uint8]:
    """The similarity bin, from 0."""
    return np.minimum(similarity * np.float32(len(BINS)) + _EDGE, len(BINS) - 1).astype(np.uint8)


def _pool(pairs: PairScores, chosen: Indices, method: Binning, same: bool) -> Pool:
    mean, high = np.zeros((2, len(chosen)), np.float32)
    low = np.ones(len(chosen), np.float32)
    for scores in pairs.scores:
        values = quantiles(scores[chosen]) if method == "rank" else scores[chosen]
        mean += values
        if method == "rank":  # mean ranks often tie; the raw scores settle that, and are too light to do more
            mean += scores[chosen] * np.float32(0.4 / max(len(chosen), 1) / len(pairs.scores))
        np.minimum(low, values, out=low)
        np.maximum(high, values, out=high)
    mean /= len(pairs.scores)
    if method == "rank":
        mean[:] = quantiles(mean)
        levels, dropped = _level(mean), 0
        high -= low
    else:
        levels, apart = _level(mean), _level(high) - _level(low) >= 2
        levels[apart], dropped = len(BINS), int(apart.sum())
        high[:] = 0  # the paper draws at random
    bins = [np.flatnonzero(levels == level).astype(np.int32) for level in range(len(BINS))]
    return Pool(chosen, mean, high, bins[::-1] if same else bins, dropped)
