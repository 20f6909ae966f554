"""The search for each bin's pairs, such that no photo, person or stratum is used too often.

This is an integer program. Solvers for those take many seconds over it and often find nothing, so a
min-conflicts search solves it, guided by the linear relaxation where cues must be evened out.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog
from scipy.sparse import coo_array, vstack

from facematch.builder.cues import AIM
from facematch.builder.pair_scores import Floats

Numbers = NDArray[np.int64]
Costs = NDArray[np.float64]
_STEPS = 2000
_JITTER = 0.05  # lets the seed choose among pairs that agree about equally well
_INSISTENCE = 0.05  # a place that stays overdrawn costs more and more, which breaks deadlocks
_PENALTIES = {0.04: 2, 0.09: 6}  # how far from chance a cue may lean, and the cost of each unit beyond
_GUIDANCE = (0.7,) * 7 + (0.3, 0.3, 0.1)  # for each try; with less, a choice is found more surely


def choose_pairs(
    needs: Sequence[Numbers],
    costs: Sequence[Floats],
    capacity: Numbers,
    quotas: Sequence[int],
    rng: np.random.Generator,
    leanings: Floats | None = None,
) -> Numbers | None:
    """Return each bin's quota of candidates, numbered through all bins, or None if no choice was found.

    `needs[bin][:, candidate]` are the places in `capacity` that a candidate takes one from. `leanings` holds,
    cues by candidates, the placements whose means over the choice should lie near 0.
    """
    if _plainly_impossible(needs, capacity, quotas):
        return None
    levels = np.repeat(np.arange(len(needs)), [len(cost) for cost in costs])
    # A bin is one more place to take from, so that a swap may pass through other bins on its way.
    takes, room = np.vstack([np.hstack(needs), len(capacity) + levels]), np.r_[capacity, quotas]
    cost = 0.9 * np.concatenate(costs) + _JITTER * rng.random(len(levels))
    best = _min_conflicts(takes, room, quotas, cost, rng)
    if best is None or leanings is None or _lean(leanings, best) <= AIM - 0.5:
        return best
    regrets = _reduced_costs(takes, room, quotas, cost, leanings)
    for weight in _GUIDANCE:
        chosen = _min_conflicts(takes, room, quotas, weight * regrets + _JITTER * rng.random(len(cost)), rng)
        if chosen is not None and _lean(leanings, chosen) < _lean(leanings, best):
            best = chosen
        if _lean(leanings, best) <= AIM - 0.5:
            break
    return best


def _lean(leanings: Floats, chosen: Numbers) -> float:
    """Return how far the choice's cues lean from chance, with most weight on the worst."""
    return float(np.linalg.norm(leanings[:, chosen].mean(axis=1), 8))


def _reduced_costs(
    takes: Numbers, room: Numbers, quotas: Sequence[int], cost: Costs, leanings: Floats
) -> Costs:
    """Return what taking each candidate would add to the cost of the best fractional choice."""
    count, cues, tiers = len(cost), len(leanings), len(_PENALTIES)
    # After the candidates come variables for how far each cue leans beyond each tolerance.
    excess = -np.eye(cues * tiers)
    places = (takes.ravel(), np.tile(np.arange(count), len(takes)))
    uses = coo_array((np.ones(takes.size), places), shape=(len(room), count + len(excess))).tocsr()
    leans = [coo_array(np.c_[sign * np.tile(leanings, (tiers, 1)), excess]) for sign in (1, -1)]
    allowed = sum(quotas) * np.repeat(list(_PENALTIES), cues)
    result = linprog(
        np.r_[cost, np.repeat(list(_PENALTIES.values()), cues)],
        vstack([uses[: -len(quotas)], *leans]),
        np.r_[room[: -len(quotas)], allowed, allowed],
        uses[-len(quotas) :],
        quotas,
        [(0, 1)] * count + [(0, None)] * len(excess),
    )
    # Of the many candidates that would add nothing, those in that choice come first.
    return np.asarray(result.lower.marginals[:count] - 0.15 * result.x[:count])


def _min_conflicts(
    takes: Numbers, capacity: Numbers, quotas: Sequence[int], cost: Costs, rng: np.random.Generator
) -> Numbers | None:
    """Take the cheapest candidates, then swap out those that overdraw a place until none does."""
    room, weight = capacity.copy(), np.ones(len(capacity))
    barred, chosen = np.zeros(len(cost), bool), np.empty(sum(quotas), np.int64)

    def fill(slot: int, among: slice) -> None:
        price = (weight * (room <= 0))[takes[:, among]].sum(axis=0) + cost[among]
        chosen[slot] = best = among.start + np.where(barred[among], np.inf, price).argmin()
        barred[best] = True
        room[takes[:, best]] -= 1

    starts = takes[-1].searchsorted(np.arange(len(room) - len(quotas), len(room) + 1))
    order = rng.permutation(len(quotas))
    for slot, level in enumerate(
        level for turn in range(max(quotas)) for level in order if turn < quotas[level]
    ):
        fill(slot, slice(starts[level], starts[level + 1]))
    for _ in range(_STEPS):
        overdrawn = (room[takes[:, chosen]] < 0).sum(axis=0)
        if not overdrawn.any():
            return np.sort(chosen)
        weight[room < 0] += _INSISTENCE
        slot = int((overdrawn + rng.random(len(chosen))).argmax())
        out = chosen[slot]
        room[takes[:, out]] += 1
        barred[out] = len(chosen) < len(cost)  # it may not come straight back, unless there is no other
        fill(slot, slice(0, len(cost)))
        barred[out] = chosen[slot] == out
    return None


def _plainly_impossible(needs: Sequence[Numbers], capacity: Numbers, quotas: Sequence[int]) -> bool:
    if any(need.shape[1] < quota for need, quota in zip(needs, quotas, strict=True)):
        return True
    every, wanted = np.hstack(needs), sum(quotas)
    photos, others = every[:2], every[2:]  # the two photos share their places
    if capacity[np.unique(photos)].sum() < 2 * wanted:
        return True
    return any(capacity[np.unique(places)].sum() < wanted for places in others)
