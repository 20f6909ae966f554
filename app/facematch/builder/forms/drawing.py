"""Drawing the test pairs of one or more forms, so that only the faces tell the answer.

Same pairs are drawn first. The different pairs then mirror them: the same genders and looks and, wherever
a person or photo must recur, the same people or photos equally often.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facematch.builder.forms.binning import Binned, Indices, Pool
from facematch.builder.forms.packing import Numbers, pack
from facematch.builder.forms.shortfalls import check_bins_fill, reuse_error
from facematch.tasks.matching.bins import BINS, PAIRS_PER_ANSWER

PAIRS = len(BINS) * PAIRS_PER_ANSWER  # of each answer
_SHORTLIST = 1500  # pairs of a bin that the search looks at
_ANY = 10 * PAIRS
_ATTEMPTS = 2


@dataclass(frozen=True)
class Draw:
    same: Indices  # bins by five, into the Pool
    different: Indices
    mirrored: bool  # whether recurrence is exactly equal in both answers
    balanced: bool  # whether genders and looks are


@dataclass(frozen=True)
class _Plan:
    photo_cap: int  # both caps count the same pairs alone
    person_cap: int
    fresh: str = ""  # what the different pairs may not share with the same pairs: "people" or "photos"
    slack: int = 0  # how much more often than in the same pairs a photo may stand in the different ones


def draw_forms(binned: Binned, forms: int, rng: np.random.Generator, separate_people: bool) -> list[Draw]:
    """Tries the plans from the least reuse to the most, and gives every form the first that fills all."""
    check_bins_fill(binned, forms)
    for plan in _plans(binned, forms if separate_people else 1):
        for attempt in range(_ATTEMPTS):
            draws = _Drawer(binned, plan, rng).forms(forms, separate_people, share_out=attempt > 0)
            if draws:
                return draws
    raise reuse_error(binned, forms, separate_people)


def _plans(binned: Binned, shares: int) -> Iterator[_Plan]:
    person = binned.labels.person
    least = math.ceil(PAIRS * shares / len(np.unique(person[binned.pairs.left[binned.same.pair]])))
    caps = (least, least + 1, 2 * least + 1, _ANY)
    if person.max() + 1 >= 3 * PAIRS * shares:
        yield _Plan(1, 1, "people")
    if len(person) >= 4 * PAIRS:
        yield from (_Plan(1, cap, "photos") for cap in caps[:2])
    for slack in (0, 1):
        yield from (_Plan(photos, cap, slack=slack) for photos in (1, 2, 3, 5) for cap in caps)
    if binned.method == "paper":  # its outer bins hold few pairs, and the paper itself sets no cap
        yield _Plan(_ANY, _ANY, slack=_ANY)


class _Drawer:
    def __init__(self, binned: Binned, plan: _Plan, rng: np.random.Generator) -> None:
        self._binned, self._plan, self._rng = binned, plan, rng
        self._person = binned.labels.person
        self._people = int(self._person.max()) + 1

    def forms(self, count: int, separate_people: bool, share_out: bool) -> list[Draw] | None:
        """`share_out` deals the people to the forms beforehand, lest the first form take them all."""
        free = np.ones(len(self._person), bool)
        share = self._rng.permutation(self._people)[self._person] % count
        draws = []
        for number in range(count):
            draw = self._form(free & (share == number) if share_out else free)
            if not draw:
                return None
            draws.append(draw)
            used = photos_in(self._binned, draw)
            free[np.isin(self._person, self._person[used]) if separate_people else used] = False
        return draws

    def _form(self, free: NDArray[np.bool_]) -> Draw | None:
        plan, binned = self._plan, self._binned
        same = self._choose(binned.same, free * plan.photo_cap, np.full(self._people, plan.person_cap))
        if same is None:
            return None
        left, right = _ends(binned, binned.same, same.ravel())
        shown = np.bincount(np.r_[left, right], minlength=len(free))
        people = 2 * np.bincount(self._person[left], minlength=self._people)
        photos = free * ((shown == 0) if plan.fresh else shown + plan.slack)
        if plan.fresh == "people":
            people = (people == 0).astype(np.int64)
        elif plan.slack:
            people = people + plan.slack
        elif not plan.fresh:  # the photos settle it, and a second limit only hinders the search
            people = people * _ANY
        kinds, counts = np.unique(binned.labels.kind(left, right), return_counts=True)
        quotas = (kinds, counts) if plan.slack < _ANY else None
        different = self._choose(binned.different, photos, people, quotas)
        return None if different is None else Draw(same, different, not plan.slack, quotas is not None)

    def _choose(
        self, pool: Pool, photos: Numbers, people: Numbers, quotas: tuple[Numbers, Numbers] | None = None
    ) -> Indices | None:
        """`photos` and `people` say how often each may be drawn, and `quotas` each kind of pair."""
        allowed = (photos > 0) & (people[self._person] > 0)
        shortlists: list[Indices] = []
        needs: list[Numbers] = []
        for members in pool.bins:
            left, right = _ends(self._binned, pool, members)
            keep = allowed[left] & allowed[right]
            if quotas:
                keep[keep] = np.isin(self._binned.labels.kind(left[keep], right[keep]), quotas[0])
            shortlists.append(self._shortlist(pool, members[keep]))
            left, right = _ends(self._binned, pool, shortlists[-1])
            sides = (left,) if pool is self._binned.same else (left, right)
            need: list[Indices | Numbers] = [
                left,
                right,
                *(len(photos) + self._person[side] for side in sides),
            ]
            if quotas:
                kind = np.searchsorted(quotas[0], self._binned.labels.kind(left, right))
                need.append(len(photos) + len(people) + kind)
            needs.append(np.array(need, np.int64))
        capacity = np.concatenate([photos, people, *(quotas[1:] if quotas else ())]).astype(np.int64)
        chosen = pack(needs, [pool.disagreement[listed] for listed in shortlists], capacity, self._rng)
        if chosen is None:
            return None
        return np.array([listed[picks] for listed, picks in zip(shortlists, chosen, strict=True)], np.int32)

    def _shortlist(self, pool: Pool, members: Indices) -> Indices:
        """The best-agreeing pairs, and as many at random, since the best may share a few photos."""
        if len(members) <= _SHORTLIST:
            return members
        listed = self._rng.choice(members, _SHORTLIST, replace=False)
        if self._binned.method == "rank":
            costs, half = pool.disagreement[members], _SHORTLIST // 2
            listed[:half] = members[costs <= np.partition(costs, half)[half]][:half]
        return np.unique(listed)


def _ends(binned: Binned, pool: Pool, members: Indices) -> tuple[Indices, Indices]:
    pair = pool.pair[members]
    return binned.pairs.left[pair], binned.pairs.right[pair]


def photos_in(binned: Binned, draw: Draw) -> Indices:
    """Every photo of a form's test pairs, as often as it is shown."""
    same, different = draw.same.ravel(), draw.different.ravel()
    return np.concatenate([*_ends(binned, binned.same, same), *_ends(binned, binned.different, different)])
