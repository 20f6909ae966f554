"""Sorting scored pairs into the 20 difficulty bins, by the paper's rule or by rank."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facematch.builder.forms.ranks import replace_by_quantiles
from facematch.builder.pair_scores import Floats, Indices, Mask, PairScores, is_same, numbered
from facematch.tasks.items import BINS, Binning

_EDGE = np.float32(2e-6)  # in bins: a score of 0.35 is stored as 0.34999999, yet belongs above that edge
_DROPPED = len(BINS)  # a level past the last


@dataclass(frozen=True)
class Labels:
    """Each photo's person, gender and look, as numbers from 0."""

    person: Indices
    gender: Indices
    look: Indices

    @classmethod
    def of(cls, pairs: PairScores) -> "Labels":
        return cls(
            numbered([photo.identity for photo in pairs.photos]),
            numbered([photo.gender for photo in pairs.photos]),
            numbered([photo.look for photo in pairs.photos]),
        )

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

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

    def sides(self, pool: Pool, members: Indices) -> tuple[Indices, Indices]:
        """The left and the right photos of those pairs of the pool."""
        pair = pool.pair[members]
        return self.pairs.left[pair], self.pairs.right[pair]


def bin_pairs(pairs: PairScores, method: Binning) -> Binned:
    labels = Labels.of(pairs)
    same, different = _usable(pairs, labels)
    return Binned(
        pairs,
        labels,
        method,
        _pool(pairs, same, method, same=True),
        _pool(pairs, different, method, same=False),
    )


def _usable(pairs: PairScores, labels: Labels) -> tuple[Indices, Indices]:
    """The same and the different pairs for which the other answer has pairs of their gender and looks."""
    same = is_same(pairs)
    same_kinds = labels.kind(pairs.left[same], pairs.right[same])
    offered = np.unique(same_kinds)
    matched = np.zeros(len(offered), bool)
    different = ~same
    for span, left, right in pairs.batches():
        kinds = labels.kind(left, right)
        different[span] &= np.isin(kinds, offered)
        matched |= np.isin(offered, kinds[different[span]])
    return _places(same)[np.isin(same_kinds, offered[matched])], _places(different)


def _places(chosen: Mask) -> Indices:
    return np.flatnonzero(chosen).astype(np.int32)


def _level(similarity: Floats) -> NDArray[np.uint8]:
    """The similarity bin, from 0."""
    scaled = similarity * np.float32(len(BINS))
    scaled += _EDGE
    return np.minimum(scaled.astype(np.uint8), len(BINS) - 1)


def _pool(pairs: PairScores, chosen: Indices, method: Binning, *, same: bool) -> Pool:
    mean, low, high = _over_algorithms(pairs, chosen, ranked=method == "rank")
    if method == "rank":
        replace_by_quantiles(mean)
        levels, disagreement = _level(mean), high - low
    else:
        levels, disagreement = _level(mean), np.zeros_like(mean)  # the paper draws at random
        levels[_level(high) - _level(low) >= 2] = _DROPPED
    bins = [_places(levels == level) for level in range(len(BINS))]
    return Pool(chosen, mean, disagreement, bins[::-1] if same else bins, int((levels == _DROPPED).sum()))


def _over_algorithms(pairs: PairScores, chosen: Indices, *, ranked: bool) -> tuple[Floats, Floats, Floats]:
    """Each chosen pair's mean, lowest and highest score or, if `ranked`, quantile."""
    count, algorithms = len(chosen), len(pairs.scores)
    mean, low, high = np.zeros(count, np.float32), np.ones(count, np.float32), np.zeros(count, np.float32)
    # Mean ranks often tie. The raw scores settle that, and at this weight are too light to do more.
    tie_weight = np.float32(0.4 / max(count, 1) / algorithms)
    for scores in pairs.scores:
        values = scores[chosen]
        if ranked:
            replace_by_quantiles(values)
        mean += values
        np.minimum(low, values, out=low)
        np.maximum(high, values, out=high)
        if ranked:
            mean += scores[chosen] * tie_weight
    mean /= algorithms
    return mean, low, high
