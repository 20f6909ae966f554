from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from scipy.special import expit

from facematch.catalogue import all_tests
from facematch.materials.manifest import Loaded
from facematch.plugins.matching.ability import ability_scores, curve
from facematch.plugins.matching.calibration import best_fixed, calibrated
from facematch.plugins.matching.item_response import estimate, posterior
from facematch.tasks.contract import Response
from facematch.tasks.observer import Observer
from tests.support.lab import pairs, right_answer, wrong_answer
from tests.support.running import bound, run

FORM = pairs().materials
SIDES = np.tile([1, -1], 100)


def always(decide):
    return lambda item: Response(item, decide(int(item.name)))


def fitted_to(ease, slope, materials=FORM):
    rng = np.random.default_rng(1)
    ability, bias = rng.normal(size=(2, 300, 1))
    right = rng.random((300, 200)) < expit(ease + slope * ability + 0.7 * SIDES * bias)
    return calibrated(materials, right.tolist(), "live")


def test_the_posterior_agrees_with_integration_on_a_fine_grid():
    answers = [(curve(item), n % 3 > 0) for n, item in enumerate(FORM.items[:200:5])]
    ability, bias = np.meshgrid(*[np.linspace(-7, 7, 281)] * 2)
    density = np.exp(-(ability**2 + bias**2) / 2)
    for (ease, slope, lean), right in answers:
        chance = expit(ease + slope * ability + lean * bias)
        density *= chance if right else 1 - chance
    mean = np.average(ability, weights=density)
    sd = np.average((ability - mean) ** 2, weights=density) ** 0.5
    assert estimate(posterior(answers)) == pytest.approx(
        (mean, sd, np.average(bias, weights=density)), abs=1e-3
    )


def test_bias_is_not_taken_for_ability():
    same = [Response(item, "same") for item in FORM.items[:200:2]][::5]
    different = [Response(item, "same") for item in FORM.items[1:200:2]][::5]
    scores = ability_scores(FORM, same + different)
    assert scores["bias"] > 2
    assert scores["ability"] < 0


@pytest.mark.parametrize("seed", "abcde")
def test_the_order_of_same_and_different_is_balanced_and_follows_no_answer(seed):
    task = bound("ofmt-adaptive")
    good, poor = (run(task, always(decide), seed)[1] for decide in (right_answer, wrong_answer))
    assert [r.item.key for r in good] == [r.item.key for r in poor]
    assert Counter(r.item.key for r in good) == {"same": 16, "different": 16}
    assert len({r.item.name for r in good}) == len({r.item.name for r in poor}) == 32
    assert sum(r.item.bin for r in good) > sum(r.item.bin for r in poor)


def test_neither_the_place_nor_the_last_pair_foretells_the_answer():
    task = bound("ofmt-adaptive")
    same = np.array(
        [[r.item.key == "same" for r in run(task, always(right_answer), str(n))[1]] for n in range(200)]
    )
    assert abs(same.mean(axis=0) - 0.5).max() < 0.13
    assert (same[:, 1:] == same[:, :-1]).mean() == pytest.approx(15 / 31, abs=0.025)


def test_it_stops_once_precise_enough():
    task, rng = bound("ofmt-adaptive", length=200, stop_se=0.8), Random(1)
    scores = task.score(run(task, lambda item: task.simulate(item, Observer(), rng))[1])
    assert 10 <= scores["trials"] < 60
    assert scores["ability_se"] == pytest.approx(0.79, abs=0.02)


def test_too_few_pairs_are_refused():
    few = replace(FORM, items=FORM.items[:20])
    assert "16 same and 16 different" in all_tests()["ofmt-adaptive"].problems(few, {})[0]


def test_calibration_finds_slopes_bias_and_pairs_below_chance():
    ease, slope = np.linspace(2, -1, 200), np.tile([0.1, 0.1, 0.8, 0.8], 50)
    bank = fitted_to(ease, slope)
    found = np.array([item.curve for item in bank.of_kind("test")])
    assert np.abs(found[:, :2] - np.c_[ease, slope]).mean() < 0.13
    assert found[:, 2] == pytest.approx(0.7 * SIDES, abs=0.1)
    assert found[-10:, 0].max() < 0

    fixed = best_fixed(bank)
    assert {slope[int(item.name)] for item in fixed.of_kind("test")} == {0.8}
    task = bound("ofmt-adaptive", Loaded(fixed, {}))
    responses = run(task, always(right_answer))[1]
    assert {r.item for r in responses} == set(fixed.of_kind("test"))
    assert task.score(responses)["predicted_long"] == ability_scores(bank, responses)["predicted_long"] > 140


def test_slopes_that_do_not_differ_are_shrunk_together():
    bank = fitted_to(np.linspace(2, -1, 200), 0.3)
    assert np.std([item.curve[1] for item in bank.of_kind("test")]) < 0.05


@pytest.mark.parametrize(("before", "after"), [("official", "custom"), ("demo", "demo")])
def test_calibrated_materials_are_never_official(before, after):
    assert fitted_to(1, 0.3, replace(FORM, status=before)).status == after
