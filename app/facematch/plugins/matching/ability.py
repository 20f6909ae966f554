"""The model's score for any run of pairs. NumPy loads only when a run is scored."""

from collections.abc import Sequence
from functools import cache
from math import log
from typing import TYPE_CHECKING

from facematch.plugin import BINS, SAME, Column, Item, Materials, Response, Scores
from facematch.plugins.matching.requirements import PAIRS_PER_ANSWER, typical_accuracy

if TYPE_CHECKING:
    from facematch.plugins.matching.item_response import Array, Curve

# Before calibration. The discrimination gives about the paper's spread of totals; the bias is an assumption.
_DISCRIMINATION, _BIAS = 0.3, 0.43
_TYPICAL_OVER_MEAN = 1.06  # averaging over people pulls log-odds towards 0

ABILITY_COLUMNS = [
    Column("ability", "number", "SD", "The item response model's estimate; 0 is average."),
    Column("ability_se", "number", "SD", "The standard error (posterior SD) of the ability."),
    Column("bias", "number", "SD", "The model's estimate of the leaning to answer 'same'."),
    Column("predicted_long", "number", "trials", "The long-form score, of 200, expected at that ability."),
    Column(
        "calibration",
        "text",
        "",
        "What the model rests on: 'bins', or the 'live', 'preview' or 'simulated' data it was fitted to.",
    ),
]


@cache
def _bin_curve(number: int, same: bool) -> "Curve":
    accuracy = typical_accuracy(number)
    return _TYPICAL_OVER_MEAN * log(accuracy / (1 - accuracy)), _DISCRIMINATION, _BIAS if same else -_BIAS


def curve(item: Item) -> "Curve":
    return item.curve or _bin_curve(item.bin or 0, item.key == SAME)


@cache
def _bin_totals() -> tuple[float, ...]:
    from facematch.plugins.matching.item_response import expected_totals

    return expected_totals([_bin_curve(n, same) for n in BINS for same in (True, False)] * PAIRS_PER_ANSWER)


def ability_posterior(responses: Sequence[Response]) -> "Array":
    from facematch.plugins.matching.item_response import posterior

    return posterior([(curve(r.item), r.response == r.item.key) for r in responses if r.item.kind == "test"])


def ability_scores(materials: Materials, responses: Sequence[Response]) -> Scores:
    from facematch.plugins.matching.item_response import estimate, predicted_total

    weights, fitted = ability_posterior(responses), materials.calibration
    ability, se, bias = estimate(weights)
    return {
        "ability": round(ability, 3),
        "ability_se": round(se, 3),
        "bias": round(bias, 3),
        "predicted_long": round(predicted_total(weights, fitted.totals if fitted else _bin_totals()), 1),
        "calibration": fitted.source if fitted else "bins",
    }
