"""Fit item parameters to people's answers, and find the best fixed form among the pairs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from facematch.plugin import DIFFERENT, SAME, Calibration, Materials
from facematch.plugins.matching.ability import curve
from facematch.plugins.matching.adaptive import USUAL_LENGTH
from facematch.plugins.matching.item_response import (
    BIAS,
    LOG_PRIOR,
    TRAITS,
    Array,
    chances,
    expected_totals,
    gains,
    normalised,
    posterior,
)

_ROUNDS = 80
_FIRST_SPREAD, _LEAST_SPREAD = (0.5, 0.15), 0.02
_LONGEST_STEP = 0.5


def fit_curves(correct: ArrayLike, bins: ArrayLike, start: ArrayLike) -> Array:
    """Fit each pair's item parameters to `correct`, which is people by pairs.

    `start` and the result have a row of intercept, discrimination and bias loading for each pair.
    """
    right, curves = np.asarray(correct, float), np.array(start, float)
    side, level = np.sign(curves[:, 2]), np.asarray(bins, float)
    trend = np.column_stack([np.vander(level / level.max(), 4), side])
    onto_trend = trend @ np.linalg.pinv(trend)
    variance, traits = np.square(_FIRST_SPREAD), TRAITS[:2]
    centre = curves[:, :2].copy()
    for _ in range(_ROUNDS):
        log_odds = curves @ TRAITS
        people = normalised(LOG_PRIOR + right @ log_odds - np.logaddexp(0, log_odds).sum(axis=0))
        present, chance = people.sum(axis=0), chances(curves)
        surprise, weight = right.T @ people - present * chance, present * chance * (1 - chance)

        information = np.einsum("ig,ag,bg->iab", weight, traits, traits)
        covariance = np.linalg.inv(information + np.diag(1 / variance))
        gradient = surprise @ traits.T - (curves[:, :2] - centre) / variance
        step = np.einsum("iab,ib->ia", covariance, gradient)
        curves[:, :2] += step.clip(-_LONGEST_STEP, _LONGEST_STEP)
        curves[:, 2] += side * (side @ surprise @ BIAS) / ((weight @ BIAS**2).sum() + 1)

        centre = onto_trend @ curves[:, :2]
        spread = (curves[:, :2] - centre) ** 2 + np.einsum("iaa->ia", covariance)
        variance = np.maximum(spread.mean(axis=0), _LEAST_SPREAD**2)
    return curves


SIMULATED_NOTICE = "Item parameters were fitted to simulated data."


def calibrated(materials: Materials, correct: Sequence[Sequence[bool]], source: str) -> Materials:
    """Return the materials with fitted parameters. `correct` has a row a person, in the pairs' order."""
    pairs = materials.of_kind("test")
    start = [curve(replace(pair, curve=None)) for pair in pairs]
    fitted = fit_curves(correct, [pair.bin or 0 for pair in pairs], start).round(4).tolist()
    curves = {pair.name: tuple(row) for pair, row in zip(pairs, fitted, strict=True)}
    credit = materials.credit.removesuffix(SIMULATED_NOTICE).strip()
    return replace(
        materials,
        items=tuple(replace(item, curve=curves.get(item.name)) for item in materials.items),
        # One lab's parameters are no part of the published test.
        status="demo" if materials.status == "demo" else "custom",
        credit=f"{credit} {SIMULATED_NOTICE}".strip() if source == "simulated" else credit,
        calibration=Calibration(source, len(correct), expected_totals(list(curves.values()))),
    )


def best_fixed(materials: Materials) -> Materials:
    """Return the same and the different pairs that say most about someone of whom nothing is known."""
    pairs = materials.of_kind("test")
    gain = gains(chances([curve(pair) for pair in pairs]), posterior([]))
    ranked = [pairs[n] for n in (-gain).argsort(kind="stable")]
    kept = {
        name
        for key in (SAME, DIFFERENT)
        for name in [pair.name for pair in ranked if pair.key == key][: USUAL_LENGTH // 2]
    }
    return replace(materials, items=tuple(i for i in materials.items if i.kind != "test" or i.name in kept))
