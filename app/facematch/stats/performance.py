"""Measures of one observer's performance: averages and signal detection.

Each is None, never NaN, where the data cannot support it. Servers import this module, so it loads no library
until one is needed.
"""

import statistics
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def mean(values: Sequence[float]) -> float | None:
    return statistics.fmean(values) if values else None


def median(values: Sequence[float]) -> float | None:
    return statistics.median(values) if values else None


def pearson(xs: Sequence[float], ys: Sequence[float]) -> float | None:
    # Rounding gives a constant column of fractions a tiny variance, so compare the values themselves.
    if len(xs) < 3 or len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    return statistics.correlation(xs, ys)


class Sensitivity(NamedTuple):
    d_prime: float
    criterion: float


def sensitivity(hits: int, signals: int, false_alarms: int, noises: int) -> Sensitivity:
    """Return d' = z(H) - z(F) and c = -(z(H) + z(F)) / 2.

    Both rates take the log-linear correction, (count + 0.5) / (trials + 1), so a perfect score stays finite.
    """
    z = statistics.NormalDist().inv_cdf
    z_hit = z((hits + 0.5) / (signals + 1))
    z_false_alarm = z((false_alarms + 0.5) / (noises + 1))
    criterion = 0 - (z_hit + z_false_alarm) / 2  # A minus sign alone could give -0.0.
    return Sensitivity(z_hit - z_false_alarm, criterion)


def auc(signal: "ArrayLike", noise: "ArrayLike") -> float | None:
    """Return the area under the ROC curve: the chance that a signal is rated above a noise.

    This is Mann and Whitney's U / (n₁ n₂), so ties count half.
    """
    import numpy as np

    signals, noises = np.sort(signal), np.sort(noise)
    if not signals.size or not noises.size:
        return None
    doubled_wins = noises.searchsorted(signals, "left") + noises.searchsorted(signals, "right")
    return int(doubled_wins.sum()) / (2 * signals.size * noises.size)
