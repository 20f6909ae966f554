"""Ratings from elsewhere as a panel, with their scale's midpoint and direction settled."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facematch.errors import UserError
from facematch.external_data.ratings import Ratings, name_key
from facematch.stats.estimates import floats
from facematch.stats.judges import Panel
from facematch.tasks.items import SAME

_STATE = "State the scale's ends, surest 'different' first, as in --scale -5 5 or --scale 7 1."
_LONGEST_USUAL_END = 5


def panel_of(
    found: Ratings, algorithms: Sequence[str], scale: tuple[float, float] | None
) -> tuple[Panel, list[str]]:
    """Return the ratings as a panel, with notes on what was assumed.

    Judges and pairs are sorted, so the order of rows changes nothing.
    """
    if unkeyed := [name for item, name in found.items.items() if item not in found.key]:
        raise UserError(
            f"{found.file} does not say whether {', '.join(unkeyed[:5])} show the same person. Fill a column "
            "named same, or give --key, or in a wide table add a row whose judge is key."
        )
    if unknown := [name for name in algorithms if name_key(name) not in found.groups]:
        raise UserError(f"{found.file} has no group {unknown[0]}, only {', '.join(found.groups.values())}.")
    items, judges = sorted(found.items), [found.judges[key] for key in sorted(found.judges)]
    panel = Panel(
        [judge.name for judge in judges],
        [judge.group for judge in judges],
        np.array([found.key[item] == SAME for item in items]),
        floats([[judge.ratings.get(item) for item in items] for judge in judges]),  # type: ignore[arg-type]
        None,
        frozenset(found.groups[name_key(name)] for name in algorithms),
    )
    if not panel.members:
        raise UserError(f"No judge in {found.file} rated both a same pair and a different pair.")
    if scale:
        doubts = [
            f"Group {name} gave fractions, and was taken for people. For algorithms, add --algorithms {name}."
            for name in _fractional(panel)
        ]
        return _centred(panel, *scale), found.notes + doubts
    if not panel.people:
        return panel, found.notes
    _check_one_scale(panel)
    panel, assumed = _inferred(panel)
    return panel, [*found.notes, assumed]


def _centred(panel: Panel, different: float, same: float) -> Panel:
    if different == same or not math.isfinite(same - different):
        raise UserError(f"The scale needs two different ends. {_STATE}")
    end = abs(same - different) / 2
    centred = ((panel.ratings - (same + different) / 2) * np.sign(same - different)).round(12)
    off_scale = np.argwhere((np.abs(centred) > end + 1e-9) & panel.is_human[:, None])
    if len(off_scale):
        judge, item = off_scale[0]
        raise UserError(
            f"{panel.judges[judge]} gave {panel.ratings[judge, item]:g}, off the scale from {different:g} "
            f"to {same:g}. Leave missing ratings empty, and name a group of algorithms with --algorithms."
        )
    return replace(panel, ratings=np.where(panel.is_human[:, None], centred, panel.ratings), end=end)


def _fractional(panel: Panel) -> list[str]:
    return [name for name, rows in panel.people.items() if np.mean(panel.ratings[rows] % 1 > 0) > 0.5]


def _check_one_scale(panel: Panel) -> None:
    if 0 < len(fractional := _fractional(panel)) < len(panel.people):
        raise UserError(
            f"Group {fractional[0]} gave fractions where others gave whole numbers. If these are algorithms' "
            f"scores, add --algorithms {fractional[0]}. If all share one scale: {_STATE}"
        )
    if (mean := np.nanmean(panel.aucs[panel.is_human])) < 0.5:
        raise UserError(f"People's mean AUC is {mean:.2f}, so higher may not mean 'same'. {_STATE}")


def _inferred(panel: Panel) -> tuple[Panel, str]:
    low, high = np.nanmin(panel.ratings[panel.is_human]), np.nanmax(panel.ratings[panel.is_human])
    seen = f"People's ratings run from {low:g} to {high:g}"
    if not low < 0 < high:
        lacking = "criterion, inconclusive answers and errors are left out"
        return panel, f"{seen}, which does not settle the midpoint, so {lacking}. {_STATE}"
    end = math.ceil(max(-low, high))
    if end > _LONGEST_USUAL_END and min(-low, high) < 0.9 * end:
        raise UserError(f"{seen}. If one end is a code for a missing rating, empty those cells. {_STATE}")
    return replace(panel, end=end), f"{seen}, so the scale is taken as -{end} to +{end}, with 0 inconclusive."
