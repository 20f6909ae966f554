"""How a simulated observer judges a pair, tuned to the OFMT paper's accuracy by bin and its spread."""

from functools import cache
from random import Random
from statistics import NormalDist

from facematch.tasks.contract import Response
from facematch.tasks.items import DIFFERENT, SAME, Item
from facematch.tasks.matching.bins import typical_accuracy
from facematch.tasks.observer import Observer, reaction_time_ms
from facematch.tasks.screens import Slider

_ABILITY_WEIGHT = 0.175
_CHECK_EASE = 3.5
# Ability and bias spread the evidence beyond one trial's noise, which would flatten the accuracies below.
_TOTAL_SPREAD = 1.055


@cache
def _bin_ease(difficulty_bin: int) -> float:
    """Mean evidence for the right answer."""
    return NormalDist().inv_cdf(typical_accuracy(difficulty_bin)) * _TOTAL_SPREAD


def _ease(item: Item, observer: Observer) -> float:
    if item.kind == "check":
        return _CHECK_EASE
    if item.bin:
        return _bin_ease(item.bin) + _ABILITY_WEIGHT * observer.matching
    return 1.02 + 0.42 * observer.comparing  # as on the GFMT: 81%, with an SD of 11%


def judge_pair(item: Item, observer: Observer, slider: Slider | None, rng: Random) -> Response:
    if rng.random() < observer.lapse:
        evidence_for_same = rng.gauss()
    else:
        ease = _ease(item, observer)
        evidence_for_same = (ease if item.key == SAME else -ease) + observer.bias + rng.gauss()
    rating = None
    if slider:
        share = NormalDist(0, 1.5).cdf(evidence_for_same + rng.gauss(0, 0.4))
        rating = slider.low + round(share * (slider.high - slider.low))
    response = SAME if evidence_for_same > 0 else DIFFERENT
    return Response(item, response, rating, reaction_time_ms(rng, 2200 if slider else 700))
