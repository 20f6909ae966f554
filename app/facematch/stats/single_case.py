"""Single-case statistics, which compare one person with a sample."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from facematch.stats.estimates import Estimate, InsufficientDataError, noncentral_t_limits
from facematch.stats.groups import TTest

FEWEST_IN_SAMPLE = 5
_FURTHEST_Z = 40  # from here on, both limits of the percentage are 0 or 100 to 30 places


class Summary(NamedTuple):
    mean: float
    sd: float
    n: int


class CaseComparison(NamedTuple):
    z: float
    test: TTest
    percent_below: Estimate


def summarise(scores: Sequence[float]) -> Summary:
    if len(scores) < FEWEST_IN_SAMPLE:
        raise InsufficientDataError(f"It needs at least {FEWEST_IN_SAMPLE} controls to compare with.")
    if len(set(scores)) < 2:
        raise InsufficientDataError("The controls' scores do not vary.")
    return Summary(float(np.mean(scores)), float(np.std(scores, ddof=1)), len(scores))


def leave_one_out(scores: Sequence[float]) -> dict[float, Summary]:
    """Summarise, for each score, the sample without one who has it, unless too few or all alike remain."""
    mean, sd, n = summarise(scores)
    if n - 1 < FEWEST_IN_SAMPLE:
        return {}
    total, samples = sd**2 * (n - 1), {}
    for score in set(scores):
        squares = total - (score - mean) ** 2 * n / (n - 1)
        if squares > total * 1e-12:
            samples[score] = Summary(mean - (score - mean) / (n - 1), (squares / (n - 2)) ** 0.5, n - 1)
    return samples


def crawford_howell(zs: Sequence[float], n: int) -> list[CaseComparison]:
    """Test each z = (score - mean) / SD against n others: t = z √(n / (n + 1)) on n - 1 df, two-sided.

    The test is Crawford and Howell's (1998). The t's percentile estimates how much of the population scores
    lower, with limits Φ(δ / √n) from the noncentral t at z √n (Crawford and Garthwaite 2002).
    """
    z, places = np.unique(zs, return_inverse=True)
    t = z * np.sqrt(n / (n + 1))
    limits = noncentral_t_limits(np.clip(z, -_FURTHEST_Z, _FURTHEST_Z) * np.sqrt(n), n - 1)
    low, high = (100 * stats.norm.cdf(limit / np.sqrt(n)) for limit in limits)
    rows = np.column_stack([z, t, 2 * stats.t.sf(abs(t), n - 1), 100 * stats.t.cdf(t, n - 1), low, high])
    return [
        CaseComparison(z, TTest(t, n - 1, p), Estimate(below, low, high, n))
        for z, t, p, below, low, high in rows[places].tolist()
    ]
