from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from facematch.builder.pair_scores import near_duplicates
from facematch.builder.scoring import faces
from facematch.demo import orl
from facematch.errors import UserError
from tests.support.faces import jpeg, london, needs_faces


@needs_faces
@pytest.mark.parametrize(("tilt", "side"), [(0, 675), (12, 450), (-12, 1500)])
def test_eyes_end_level_and_in_one_place_whatever_the_tilt_and_size(tilt, side):
    photo = london("001_03").rotate(tilt, fillcolor="white").resize((side, side))
    face = faces.prepare(jpeg(photo), crop=True)
    picture = Image.open(BytesIO(face.picture))
    assert (picture.size, picture.mode) == ((300, 400), "L")
    found_again = faces.prepare(face.picture, crop=False).landmarks
    assert abs(faces.eyes_and_nose(found_again)[:2] - [110 + 195j, 190 + 195j]).max() < 4
    assert abs(found_again - face.landmarks).max() < 6


def two_people():
    both = Image.new("RGB", (1350, 675))
    both.paste(london("001_03"))
    both.paste(london("002_03"), (675, 0))
    return jpeg(both)


@needs_faces
@pytest.mark.parametrize(
    ("photo", "reason"),
    [
        (lambda: jpeg(Image.new("L", (2000, 1))), "no face"),
        (two_people, "several faces"),
        (lambda: jpeg(london("001_03").resize((200, 200))), "too small"),
        (lambda: jpeg(london("001_03").crop((200, 200, 480, 520))), "too tight"),
        (lambda: jpeg(london("001_03"))[:5000], "unreadable"),
    ],
)
def test_an_unfit_photo_is_refused_with_its_reason(photo, reason):
    with pytest.raises(UserError, match=reason):
        faces.prepare(photo(), crop=True)


def test_a_tiny_tight_photo_can_be_kept_as_it_is():
    face = faces.prepare(orl.Photos().read("s1/1.pgm"), crop=False)
    assert Image.open(BytesIO(face.picture)).size == (92, 112)
    assert faces.turn(face.landmarks) < faces.MAX_TURN


@needs_faces
def test_a_smaller_darker_or_tilted_copy_is_a_duplicate_and_another_expression_is_not():
    photo = london("001_03")
    copies = [photo.resize((450, 450)), photo.point(lambda level: level * 0.8), photo.rotate(4)]
    images = [photo, london("001_08"), london("002_03"), *copies]
    prints = [faces.fingerprint(faces.prepare(jpeg(image, 70), crop=True)) for image in images]
    assert near_duplicates(np.array(prints)) == {3: 0, 4: 0, 5: 0}


@needs_faces
def test_an_oval_hides_the_surround_and_the_exposure():
    photo = london("001_03")
    changed = photo.point(lambda level: 20 + 0.6 * level)
    changed.paste("black", (0, 0, 675, 150))
    ovals = [faces.prepare(jpeg(image), crop=True, oval=True) for image in (photo, changed, london("002_08"))]
    one, again, other = (np.asarray(oval.image, float) for oval in ovals)
    assert one.shape == (400, 300)
    assert abs(one - again).mean() < abs(one - other).mean() / 2
    assert [other.mean(), other.std()] == pytest.approx([one.mean(), one.std()], abs=0.05)
    assert (one[:24] == 128).all()


@needs_faces
def test_the_mask_does_not_make_two_expressions_a_duplicate():
    ovals = [faces.prepare(jpeg(london(name)), crop=True, oval=True) for name in ("142_03", "142_08")]
    assert near_duplicates(np.array([faces.fingerprint(oval) for oval in ovals])) == {}
