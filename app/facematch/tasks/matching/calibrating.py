"""Materials that carry fitted item parameters, and the best fixed form among them."""

from collections.abc import Sequence
from dataclasses import replace

from facematch.stats.item_fitting import fit_curves
from facematch.stats.item_response import chances, expected_totals, gains, posterior
from facematch.tasks.items import DIFFERENT, SAME, Calibration, Materials
from facematch.tasks.matching.ability import curve
from facematch.tasks.matching.adaptive import USUAL_LENGTH

SIMULATED_NOTICE = "Item parameters were fitted to simulated data."


def calibrated(materials: Materials, correct: Sequence[Sequence[bool]], source: str) -> Materials:
    """`correct` has a row a person, in the order of the test pairs."""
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
    """The same and the different pairs that say most about someone of whom nothing is known."""
    pairs = materials.of_kind("test")
    gain = gains(chances([curve(pair) for pair in pairs]), posterior([]))
    ranked = [pairs[n] for n in (-gain).argsort(kind="stable")]
    kept = {
        name
        for key in (SAME, DIFFERENT)
        for name in [pair.name for pair in ranked if pair.key == key][: USUAL_LENGTH // 2]
    }
    return replace(materials, items=tuple(i for i in materials.items if i.kind != "test" or i.name in kept))
