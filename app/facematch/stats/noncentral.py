"""95% limits of a noncentrality parameter, from which effect sizes take their intervals (Steiger 2004)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, stats
from scipy.optimize.elementwise import find_root

from facematch.stats.estimates import LOWER_TAIL, UPPER_TAIL, Floats

_TAILS = (UPPER_TAIL, LOWER_TAIL)


def t_limits(t: ArrayLike, df: int) -> tuple[Floats, Floats]:
    """For each t, the noncentralities that make it the 97.5th and the 2.5th percentile."""
    # A limit is a quantile of t S + Z, with S² = χ²/df. Their own 1% tails bracket it closely enough
    # to keep out of the far tails, where the distribution function fails.
    ends = np.multiply.outer(np.sqrt(stats.chi2.ppf([0.01, 0.99], df) / df), t)
    bracket = ends.min(axis=0) - 2.5, ends.max(axis=0) + 2.5
    low, high = (
        find_root(lambda nc, t, tail: stats.nct.cdf(t, df, nc) - tail, bracket, args=(t, tail)).x
        for tail in _TAILS
    )
    return low, high


def f_limits(f: float, df_effect: int, df_error: int) -> tuple[float, float]:
    """The same for F. A limit is 0 where even the central F is too large."""

    def excess(nc: float, tail: float) -> float:
        return float(stats.ncf.cdf(f, df_effect, df_error, nc)) - tail

    most = (np.sqrt(f * df_effect * stats.chi2.ppf(0.99, df_error) / df_error) + 2.5) ** 2
    low, high = (optimize.brentq(excess, 0, most, (tail,)) if excess(0, tail) > 0 else 0.0 for tail in _TAILS)
    return low, high
