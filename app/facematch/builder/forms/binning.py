"""Sorting scored pairs into difficulty bins, by the paper's rule or by rank."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from facematch.builder.pair_scores import Floats, Indices, Mask, PairScores, is_same, numbered
from facematch.plugins.matching.requirements import PAIRS_PER_ANSWER
from facematch.tasks.items import BINS, Binning

_EDGE = np.float32(1e-7)  # a score of 0.35 is stored as 0.34999999, yet belongs above that edge
_DROPPED = -1
FULL_FORM = 2 * len(BINS) * PAIRS_PER_ANSWER  # test pairs


@dataclass(frozen=True)
class Labels:
    """Each photo's person, group and condition, as numbers from 0."""

    person: Indices
    group: Indices
    condition: Indices

    @classmethod
    def of(cls, pairs: PairScores) -> "Labels":
        return cls(
            numbered([photo.identity for photo in pairs.photos]),
            numbered([photo.group for photo in pairs.photos]),
            numbered([photo.condition for photo in pairs.photos]),
        )

    @property
    def people(self) -> int:
        return int(self.person.max()) + 1

    def stratum(self, left: Indices, right: Indices) -> NDArray[np.int64]:
        """Return one number for a pair's group and its two conditions, in either order."""
        conditions, one, other = int(self.condition.max()) + 1, self.condition[left], self.condition[right]
        group = self.group[left].astype(np.int64)
        return (group * conditions + np.minimum(one, other)) * conditions + np.maximum(one, other)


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
    quotas: list[int]  # how many pairs of each answer a form takes from each bin

    def sides(self, pool: Pool, members: Indices) -> tuple[Indices, Indices]:
        """Return the left and the right photos of those pairs of the pool."""
        pair = pool.pair[members]
        return self.pairs.left[pair], self.pairs.right[pair]


def bin_pairs(pairs: PairScores, method: Binning, length: int = FULL_FORM) -> BinnedPairs:
    """Bin the pairs for a form of `length` test pairs. A shorter form has fewer bins, of 5 or a few more."""
    each = length // 2
    quotas = [len(part) for part in np.array_split(range(each), each // PAIRS_PER_ANSWER)]
    labels = Labels.of(pairs)
    same, different = _usable(pairs, labels)
    return BinnedPairs(
        pairs,
        labels,
        method,
        _pool(pairs, same, method, quotas, same=True),
        _pool(pairs, different, method, quotas, same=False),
        quotas,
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


def _level(similarity: Floats, widths: Sequence[int] = (1,) * len(BINS)) -> NDArray[np.intp]:
    """Return the similarity bin, from 0. The bins divide 0 to 1 in proportion to `widths`."""
    return np.digitize(similarity, np.cumsum(widths)[:-1] / sum(widths) - _EDGE)


def _pool(pairs: PairScores, chosen: Indices, method: Binning, quotas: list[int], *, same: bool) -> Pool:
    mean, low, high = _over_algorithms(pairs, chosen, ranked=method == "rank")
    widths = quotas[::-1] if same else quotas
    if method == "rank":
        mean = quantiles(mean)
        levels, disagreement = _level(mean, widths), high - low
    else:
        levels, disagreement = _level(mean, widths), np.zeros_like(mean)  # the paper draws at random
        levels[_level(high) - _level(low) >= 2] = _DROPPED
    bins = [_places(levels == level) for level in range(len(quotas))]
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
