"""Whether a form's order of difficulty holds for an algorithm that had no part in building it."""

import argparse
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from benchmarks.support.targets import judge
from facematch.builder.audit import Auditor
from facematch.builder.cues import Cue
from facematch.builder.forms.assembly import make_forms
from facematch.builder.forms.binning import bin_pairs
from facematch.builder.pair_scores import PairScores
from facematch.builder.photos import read_collection
from facematch.builder.scoring.from_photos import score_photos

SEEDS = range(1, 11)
TARGETS = {"same": 0.8, "different": 0.5}


def held_out_agreement(pairs: PairScores, cues: Sequence[Cue], held: int, seed: int) -> list[float]:
    """Return Spearman's rho of the bins with the algorithm left out: same pairs, then different."""
    others = replace(pairs, scores=np.delete(pairs.scores, held, 0))
    [form] = make_forms(bin_pairs(others, "rank"), seed=seed, cues=cues)
    answers = (
        [(t.bin, pairs.scores[held, t.pair]) for t in form.tests if t.same == s] for s in (True, False)
    )
    return [sign * spearmanr(rows).statistic for sign, rows in zip((-1, 1), answers, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=Path, required=True)
    parser.add_argument("--scorer", action="append", default=[], help="three or more; default: the builder's")
    parser.add_argument("--balance", help="as for `facematch materials build`")
    parser.add_argument("--no-crop", dest="crop", action="store_false")
    parser.add_argument("--mask", choices=["oval", "none"], default="oval")
    options = parser.parse_known_args()[0]
    with tempfile.TemporaryDirectory() as cache:
        photos = read_collection(options.photos, balance=options.balance)
        scored = score_photos(
            photos, options.scorer, cache=Path(cache), crop=options.crop, oval=options.mask == "oval"
        )
        cues = Auditor(scored, photos).photo_cues()
    print(f"Agreement with the algorithm held out: mean (lowest) rho over {len(SEEDS)} seeds")
    lowest = np.ones(len(TARGETS))
    for held, scorer in enumerate(scored.scorers):
        rhos = np.array([held_out_agreement(scored.pairs, cues, held, seed) for seed in SEEDS])
        lowest = np.minimum(lowest, rhos.min(axis=0))
        found = [
            f"{kind} {rho.mean():.2f} ({rho.min():.2f})" for kind, rho in zip(TARGETS, rhos.T, strict=True)
        ]
        print(f"  {scorer['name']:<12} AUC {scorer['auc']:.3f}; {'; '.join(found)}")
    return judge(
        {
            f"Rho of {kind} pairs at least {target}: {rho:.2f}": bool(rho >= target)
            for (kind, target), rho in zip(TARGETS.items(), lowest, strict=True)
        }
    )


if __name__ == "__main__":
    sys.exit(main())
