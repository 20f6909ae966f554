"""Signal detection: how well one person tells two classes apart."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple


class Sensitivity(NamedTuple):
    d_prime: float
    criterion: float


def sensitivity(hits: int, signals: int, false_alarms: int, noises: int) -> Sensitivity:
    """d' = z(H) - z(F) and c = -(z(H) + z(F)) / 2.

    Both rates take the log-linear correction, (count + 0.5) / (trials + 1), so a perfect score stays finite.
    """
    z = NormalDist().inv_cdf
    z_hit = z((hits + 0.5) / (signals + 1))
    z_false_alarm = z((false_alarms + 0.5) / (noises + 1))
    return Sensitivity(
        z_hit - z_false_alarm, 0 - (z_hit + z_false_alarm) / 2
    )  # A minus sign alone could give -0.0.


def auc(signal: Sequence[float], noise: Sequence[float]) -> float | None:
    """The chance that a signal trial is rated above a noise trial, with ties counting half."""
    if not signal or not noise:
        return None
    ordered = sorted(noise)
    doubled_wins = sum(bisect_left(ordered, rating) + bisect_right(ordered, rating) for rating in signal)
    return doubled_wins / (2 * len(signal) * len(noise))
