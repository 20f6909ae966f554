"""Real faces and real models, which are not part of the project."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr

from facematch.builder.collection import read_collection
from facematch.builder.forms.assembly import make_forms
from facematch.builder.forms.binning import bin_pairs

SHARED = Path(__file__).parents[3] / "shared"
SCORERS = ["dlib", *(str(SHARED / f"models/{name}.onnx") for name in ("mobileface", "faceres"))]


def held_out_agreement(pairs, held, seed):
    """Spearman's rho of the similarity bins with the algorithm left out: same pairs, then different."""
    [form] = make_forms(bin_pairs(replace(pairs, scores=np.delete(pairs.scores, held, 0)), "rank"), seed=seed)
    answers = (
        [(t.bin, pairs.scores[held, t.pair]) for t in form.tests if t.same == s] for s in (True, False)
    )
    return [sign * spearmanr(rows).statistic for sign, rows in zip((-1, 1), answers, strict=True)]


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the London photos and two ONNX models")
def test_two_algorithms_order_the_bins_as_the_third_does(tmp_path):
    pytest.importorskip("dlib", reason="needs the builder extra")
    from facematch.builder.scoring.from_photos import score_photos

    photos = read_collection(SHARED / "faces/london/photos.csv", balance="expression")
    pairs = score_photos(photos, SCORERS, cache=tmp_path).pairs
    for held in range(len(SCORERS)):
        same, different = held_out_agreement(pairs, held, seed=1)
        assert same >= 0.8
        assert different >= 0.5
