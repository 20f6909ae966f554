"""Judges who rated the same pairs: how accurate each is, how they use the scale, and how they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from facematch.stats.estimates import Floats
from facematch.stats.performance import auc, sensitivity

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]
CONFIDENT = 0.8  # of the way to the scale's end: +4 and +5 on the proficiency test
FEWEST_SHARED_PAIRS = 3


@dataclass(frozen=True)
class Panel:
    judges: Sequence[str]
    groups: Sequence[str]  # one for each judge
    same: Mask  # one for each pair
    ratings: Floats  # judges by pairs; higher means same, and NaN is missing
    end: float | None  # people's scale runs from -end to +end; None where its midpoint is unknown
    algorithms: frozenset[str] = frozenset()  # the groups whose scores are on scales of their own

    @cached_property
    def aucs(self) -> Floats:
        return row_aucs(self.ratings, self.same)

    @cached_property
    def is_human(self) -> Mask:
        return np.array([group not in self.algorithms for group in self.groups], bool)

    @cached_property
    def members(self) -> dict[str, Places]:
        """Each group's judges who have an AUC, people's groups first."""
        groups, scored = np.array(self.groups), ~np.isnan(self.aucs)
        names = sorted(set(self.groups), key=lambda name: (name in self.algorithms, name))
        return {name: rows for name in names if len(rows := np.flatnonzero((groups == name) & scored))}

    @property
    def people(self) -> dict[str, Places]:
        return {name: rows for name, rows in self.members.items() if name not in self.algorithms}


class ResponseStyle(NamedTuple):
    criterion: float | None = None
    share_inconclusive: float | None = None
    confident_false_matches: int | None = None


def _ranks(rows: Floats, used: Mask) -> Floats:
    """Return midranks within each row among the used cells, and 0 in the others."""
    return np.where(used, rankdata(np.where(used, rows, np.inf), axis=1), 0.0)


def ratio(above: NDArray[np.number], below: NDArray[np.number]) -> Floats:
    """Divide, giving NaN where there is nothing to divide by."""
    quotients = np.full(np.broadcast(above, below).shape, np.nan)
    np.divide(above, below, out=quotients, where=below > 0)
    return quotients


def row_aucs(ratings: Floats, same: Mask) -> Floats:
    """Return each row's AUC over the pairs that it rated; NaN without both kinds of pair."""
    rated = ~np.isnan(ratings)
    rows = zip(ratings, rated & same, rated & ~same, strict=True)
    return np.array([auc(row[sames], row[differents]) for row, sames, differents in rows], float)


def response_style(panel: Panel, judge: int) -> ResponseStyle:
    """Return how a judge used the scale. The criterion leaves out midpoint answers.

    All is blank without a midpoint, which an algorithm's scores lack.
    """
    row = panel.ratings[judge]
    rated = ~np.isnan(row)
    if panel.end is None or not panel.is_human[judge] or not rated.any():
        return ResponseStyle()
    same, different = (row[rated & (row != 0) & kind] for kind in (panel.same, ~panel.same))
    bias = sensitivity(int((same > 0).sum()), len(same), int((different > 0).sum()), len(different))
    return ResponseStyle(
        bias.criterion if len(same) and len(different) else None,
        float((row[rated] == 0).mean()),
        int((different >= CONFIDENT * panel.end - 1e-9).sum()),
    )


def errors(panel: Panel) -> Mask:
    """Mark the ratings on the wrong side of the midpoint."""
    return np.where(panel.same, panel.ratings < 0, panel.ratings > 0)


def agreement(ratings: Floats) -> Floats:
    """Return Spearman's rho of every two rows over their shared pairs; NaN where either does not vary."""
    rated = ~np.isnan(ratings)
    rho = np.full((len(ratings), len(ratings)), np.nan)
    for at, row in enumerate(ratings):
        both = rated[at:] & rated[at]
        count = both.sum(axis=1)
        x, y = (_ranks(side, both) - both * (count[:, None] + 1) / 2 for side in (row, ratings[at:]))
        spread = np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1)) * (count >= FEWEST_SHARED_PAIRS)
        rho[at, at:] = rho[at:, at] = ratio((x * y).sum(axis=1), spread)
    return rho
