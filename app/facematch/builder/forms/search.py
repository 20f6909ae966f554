"""A min-conflicts search for each bin's pairs, such that no photo, person or stratum is used too often."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from facematch.plugins.matching.requirements import PAIRS_PER_ANSWER

Numbers = NDArray[np.int64]
_STEPS = 2000
_JITTER = 0.05  # lets the seed choose among pairs that agree about equally well
_INSISTENCE = 0.05  # a place that stays overdrawn costs more and more, which breaks deadlocks


def choose_pairs(
    needs: Sequence[Numbers],
    costs: Sequence[NDArray[np.float32]],
    capacity: Numbers,
    rng: np.random.Generator,
) -> Numbers | None:
    """Return the chosen candidates, bins by five, or None if no choice was found.

    `needs[bin][:, candidate]` are the places in `capacity` that a candidate takes one from. Cheap candidates
    are taken first; then those that overdraw a place are swapped until none does (a min-conflicts search).
    """
    if _plainly_impossible(needs, capacity):
        return None
    sizes = [len(cost) for cost in costs]
    levels = np.repeat(np.arange(len(needs)), sizes)
    # A bin is one more place to take from, so that a swap may pass through other bins on its way.
    takes = np.vstack([np.hstack(needs), len(capacity) + levels])
    room = np.r_[capacity, [PAIRS_PER_ANSWER] * len(needs)]
    cost = 0.9 * np.concatenate(costs) + _JITTER * rng.random(len(levels))
    barred = np.zeros(len(levels), bool)
    chosen = np.empty(len(needs) * PAIRS_PER_ANSWER, np.int64)
    weight = np.ones(len(room))

    def fill(slot: int, among: slice) -> None:
        price = (weight * (room <= 0))[takes[:, among]].sum(axis=0) + cost[among]
        chosen[slot] = best = among.start + np.where(barred[among], np.inf, price).argmin()
        barred[best] = True
        room[takes[:, best]] -= 1

    starts = np.r_[0, np.cumsum(sizes)]
    for slot, level in enumerate(np.tile(rng.permutation(len(needs)), PAIRS_PER_ANSWER)):
        fill(slot, slice(starts[level], starts[level + 1]))
    for _ in range(_STEPS):
        overdrawn = (room[takes[:, chosen]] < 0).sum(axis=0)
        if not overdrawn.any():
            return np.asarray(np.sort(chosen).reshape(len(needs), -1) - starts[:-1, None])
        weight[room < 0] += _INSISTENCE
        slot = int((overdrawn + rng.random(len(chosen))).argmax())
        out = chosen[slot]
        room[takes[:, out]] += 1
        barred[out] = len(chosen) < len(levels)  # it may not come straight back, unless there is no other
        fill(slot, slice(0, len(levels)))
        barred[out] = chosen[slot] == out
    return None


def _plainly_impossible(needs: Sequence[Numbers], capacity: Numbers) -> bool:
    if min(need.shape[1] for need in needs) < PAIRS_PER_ANSWER:
        return True
    every, wanted = np.hstack(needs), len(needs) * PAIRS_PER_ANSWER
    photos, others = every[:2], every[2:]  # the two photos share their places
    if capacity[np.unique(photos)].sum() < 2 * wanted:
        return True
    return any(capacity[np.unique(places)].sum() < wanted for places in others)
