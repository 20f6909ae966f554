"""Ranking millions of scores quickly, in little memory."""

import numpy as np
from numpy.typing import NDArray

from facematch.builder.pair_scores import BATCH, Floats

_ANY_PLACE = np.uint64(0xFFFFFFFF)


def quantiles(values: Floats) -> Floats:
    """Mid-ranks from 0 to 1 of values that are not negative. Ties share one."""
    copy = values.astype(np.float32)
    replace_by_quantiles(copy)
    return copy


def replace_by_quantiles(values: Floats) -> None:
    """`quantiles`, written over the values."""
    keys, start = _sorted_keys(values), 0
    while start < len(keys):
        # A batch runs on to the end of its last tie.
        last = keys[min(start + BATCH, len(keys)) - 1]
        stop = int(keys.searchsorted(last | _ANY_PLACE, "right"))
        places, bits = _halves(keys[start:stop])
        edges = start + np.flatnonzero(np.r_[True, bits[1:] != bits[:-1], True])
        middles = (edges[:-1] + edges[1:]).astype(np.float32) / np.float32(2 * len(keys))
        values[places] = np.repeat(middles, np.diff(edges))
        start = stop


def _sorted_keys(values: Floats) -> NDArray[np.uint64]:
    """Each value and its place as one number. Sorting these beats argsort severalfold."""
    keys = np.arange(len(values), dtype="<u8")
    _, bits = _halves(keys)
    # Floats that are not negative sort as their bits do. The abs is for -0.0.
    np.abs(values, out=bits.view("<f4"))
    keys.sort()
    return keys


def _halves(keys: NDArray[np.uint64]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """Views of the keys' low halves, which hold places, and their high halves, which hold values."""
    halves = keys.view("<u4")
    return halves[0::2], halves[1::2]
