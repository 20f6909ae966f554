from hashlib import sha256

import pytest

from facematch.demo import orl
from facematch.errors import UserError
from facematch.plugins.matching.requirements import bin_problems


def test_the_demo_is_a_credited_rank_built_form():
    loaded = orl.demo_pairs()
    materials = loaded.materials
    assert (materials.status, materials.binning, loaded.notes) == ("demo", "rank", [])
    assert "AT&T Laboratories Cambridge" in materials.credit
    assert (len(materials.of_kind("test")), len(materials.of_kind("check"))) == (200, 10)
    assert bin_problems(materials.items) == []
    used = {image for item in materials.items for image in item.images}
    assert used == set(loaded.images) == {sha256(data).hexdigest() for data in loaded.images.values()}


def test_only_sound_photos_are_written(orl_folder):
    photos = [path.read_bytes() for path in orl_folder.glob("s*/*.pgm")]
    assert len(photos) == 398
    assert {(photo[:14], len(photo)) for photo in photos} == {(b"P5\n92 112\n255\n", 14 + 92 * 112)}


@pytest.mark.parametrize("path", orl.UNREPAIRABLE)
def test_unrepairable_photos_are_refused(path):
    with pytest.raises(UserError, match="beyond repair"):
        orl.Photos().read(path)
