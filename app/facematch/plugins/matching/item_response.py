"""An item response model for same/different pairs.

The log-odds of a right answer are intercept + discrimination * ability + loading * bias, where ability and
the bias to say "same" are independent standard normals. The loading is positive for same pairs and negative
for different ones. There is no floor at chance, since a misleading pair is answered wrongly more often than
not.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Curve = tuple[float, float, float]  # intercept, discrimination, bias loading

_ABILITIES, _BIASES = np.linspace(-4.8, 4.8, 33), np.linspace(-3, 3, 11)
ABILITY, BIAS = (axis.ravel() for axis in np.meshgrid(_ABILITIES, _BIASES, indexing="ij"))
TRAITS = np.stack([np.ones_like(ABILITY), ABILITY, BIAS])
LOG_PRIOR = -(ABILITY**2 + BIAS**2) / 2


class Person(NamedTuple):
    ability: float
    se: float
    bias: float


def chances(curves: ArrayLike) -> Array:
    """Return the chance of a right answer to each pair, at each point of the grid."""
    return np.asarray(1 / (1 + np.exp(-np.asarray(curves) @ TRAITS)))


def normalised(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


@lru_cache(maxsize=2048)
def _log_likelihood(curve: Curve, correct: bool) -> Array:
    log_odds = np.array(curve) @ TRAITS
    return np.asarray(-np.logaddexp(0, -log_odds if correct else log_odds))


def posterior(answers: Iterable[tuple[Curve, bool]]) -> Array:
    total = LOG_PRIOR.copy()
    for curve, correct in answers:
        total += _log_likelihood(curve, correct)
    return normalised(total)


def estimate(weights: Array) -> Person:
    """Return the posterior means, and ability's posterior SD."""
    ability = float(weights @ ABILITY)
    return Person(ability, float(weights @ (ABILITY - ability) ** 2) ** 0.5, float(weights @ BIAS))


def gains(table: Array, weights: Array) -> Array:
    """Return how far an answer to each row of `chances` is expected to lower the variance of ability."""
    right = table @ weights
    covariance = table @ (weights * (ABILITY - weights @ ABILITY))
    return np.asarray(covariance**2 / (right * (1 - right)))


def expected_totals(curves: Sequence[Curve]) -> tuple[float, ...]:
    """Return the number right at each ability of the grid, averaged over bias."""
    totals = chances(curves).sum(axis=0).reshape(len(_ABILITIES), -1) @ normalised(-(_BIASES**2) / 2)
    return tuple(totals.round(3).tolist())


def predicted_total(weights: Array, totals: Sequence[float]) -> float:
    return float(weights.reshape(len(_ABILITIES), -1).sum(axis=1) @ np.array(totals))
