"""Real faces and real models, which are not part of the project."""

from pathlib import Path

import pytest

from benchmarks.agreement import held_out_agreement
from facematch.builder.photos import read_collection

SHARED = Path(__file__).parents[3] / "shared"
SCORERS = ["dlib", *(str(SHARED / f"models/{name}.onnx") for name in ("mobileface", "faceres"))]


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
