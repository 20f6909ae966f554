"""How well each short form predicts a separate long-form sitting, in simulated people.

They answer by a probit model with lapses; the fitted model is logistic, and has none.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from random import Random
from statistics import NormalDist
from typing import Any

import numpy as np

from benchmarks.support.targets import judge
from facematch.catalogue import all_tests
from facematch.plugins.matching.ability import ability_scores
from facematch.plugins.matching.calibration import best_fixed, calibrated
from facematch.plugins.matching.requirements import typical_accuracy
from facematch.tasks.contract import Response, Task
from facematch.tasks.items import DIFFERENT, SAME, Item, Materials

SEEDS, CALIBRATED_ON, TESTED_ON = 5, 300, 2000
MEAN_SLOPE, EASE_SD, BIAS_SD, MOST_LAPSES = 0.175, 0.3, 0.25, 0.06
LOG_SLOPE_SD = {"equal": 0.0, "varied": 0.6}
MARGINS = {"threshold": {"equal": 0.04, "varied": 0.15}, "random 32": {"equal": 0.02, "varied": 0.10}}
BELOW_RANGE, END_SHARE = 0.5, 0.05
FORM = Materials(
    "pairs", tuple(Item(str(n), key=DIFFERENT if n % 2 else SAME, bin=n // 10 + 1) for n in range(200))
)


def sit(task: Task[Any], seed: str, answers: dict[str, Response]) -> list[Response]:
    given: list[Response] = []
    while trials := task.next_trials(seed, given):
        given += [answers[trial.item] for trial in trials]
    return given


def study(seed: int, log_slope_sd: float) -> dict[str, list[float]]:
    """For each form: r with the long form, the error at each end, the intervals' coverage, and trials."""
    rng, picker = np.random.default_rng(seed), Random(seed)
    ease = np.array([1.1 * NormalDist().inv_cdf(typical_accuracy(item.bin or 0)) for item in FORM.items])
    ease += rng.normal(0, EASE_SD, 200)
    slope = MEAN_SLOPE * rng.lognormal(-(log_slope_sd**2) / 2, log_slope_sd, 200)
    people = CALIBRATED_ON + TESTED_ON
    ability, bias = rng.normal(size=people), rng.normal(0, BIAS_SD, people)
    evidence = ease + np.outer(ability, slope) + np.outer(bias, np.tile([1, -1], 100))
    lapses = rng.uniform(0, MOST_LAPSES, (people, 1))
    long, short = (
        np.where(rng.random(evidence.shape) < lapses, 0, evidence) + rng.normal(size=evidence.shape) > 0
        for _ in range(2)
    )

    bank = calibrated(FORM, long[:CALIBRATED_ON].tolist(), "simulated")
    fixed = [item.name for item in best_fixed(bank).items]
    adaptive, staircase = (all_tests()[name].bind(bank, {}) for name in ("ofmt-adaptive", "ofmt-short"))
    possible = [
        (Response(i, SAME if i.key == DIFFERENT else DIFFERENT), Response(i, i.key or "")) for i in bank.items
    ]
    names = [item.name for item in bank.items]
    found: dict[str, list[Sequence[Any]]] = defaultdict(list)
    for person, rights in enumerate(short[CALIBRATED_ON:].tolist()):
        answers = {name: both[right] for name, both, right in zip(names, possible, rights, strict=True)}
        drawn = picker.sample(names[::2], 16) + picker.sample(names[1::2], 16)
        stairs = staircase.score(sit(staircase, f"{seed}/{person}", answers))
        found["threshold"].append((stairs["threshold"] or BELOW_RANGE, np.nan, stairs["trials"]))
        for form, scores in {
            "random 32": ability_scores(bank, [answers[name] for name in drawn]),
            "best fixed 32": ability_scores(bank, [answers[name] for name in fixed]),
            "adaptive 32": adaptive.score(sit(adaptive, f"{seed}/{person}", answers)),
            "model-scored staircase": stairs,
        }.items():
            found[form].append((scores["ability"], scores["ability_se"], scores.get("trials", 32)))

    truth, totals = ability[CALIBRATED_ON:], long[CALIBRATED_ON:].sum(axis=1)
    ends = truth < np.quantile(truth, END_SHARE), truth > np.quantile(truth, 1 - END_SHARE)
    figures = {}
    for form, rows in found.items():
        score, se, trials = np.array(rows).T
        error = score - truth
        covered = abs(error) <= 1.96 * se
        on_scale = [
            *(np.sqrt(np.mean(error[end] ** 2)) for end in ends),
            covered.mean(),
            *(covered[end].mean() for end in ends),
        ]
        r = np.corrcoef(score, totals)[0, 1]
        figures[form] = [r, *([np.nan] * 5 if form == "threshold" else on_scale), trials.mean()]
    return figures


def main() -> int:
    print(f"Simulated: calibrated on {CALIBRATED_ON}, tested on {TESTED_ON}, means of {SEEDS} seeds")
    header = ["r", "RMSE low", "RMSE high", "coverage", "cov. low", "cov. high", "trials"]
    targets = {}
    for condition, spread in LOG_SLOPE_SD.items():
        runs = [study(seed, spread) for seed in range(SEEDS)]
        print(f"{condition + ' discrimination':26}" + "".join(f"{name:>10}" for name in header))
        for form in runs[0]:
            means = np.mean([run[form] for run in runs], axis=0)
            print(f"  {form:24}" + "".join(f"{value:10.3f}" for value in means).replace("nan", "  -"))
        for rival, margins in MARGINS.items():
            leads = np.array([run["adaptive 32"][0] - run[rival][0] for run in runs])
            result = f"{leads.mean():.3f} (seeds {leads.min():.3f} to {leads.max():.3f})"
            wanted = margins[condition]
            targets[f"{condition}: adaptive 32 beats {rival} by {wanted}: {result}"] = leads.mean() >= wanted
    return judge(targets)


if __name__ == "__main__":
    sys.exit(main())
