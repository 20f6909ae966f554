"""Find the face in a photo, and cut it out. A point is a complex number, x + yj, at a pixel's centre.

A UserError from here is the reason that the photo is left out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from io import BytesIO
from typing import Any

import numpy as np
from PIL import Image

from facematch.builder.pair_scores import Floats, Points
from facematch.builder.retouching import OVAL_LANDMARKS, SIZE, equalised_oval
from facematch.builder.scoring.scorers import dlib_weights
from facematch.errors import UserError
from facematch.materials.images import JPEG_QUALITY, to_stored_jpeg

VERSION = 3  # part of each cache key: raise it with any change to pictures, landmarks or models' input
MIN_EYE_DISTANCE = 40  # pixels; less would be enlarged more than twice
MAX_TURN = 0.15  # the nose's distance from the midline, in eye distances
MAX_OUTSIDE = 0.1  # of the crop's area
_EYES = np.array([110 + 195j, 190 + 195j])
_SEARCH_SIDES = (240, 800)  # of a square of the same area; the detector sees faces from about 80 pixels
_THUMBNAIL = np.array([8 + 9j, 24 + 9j, 16 + 20j])


@dataclass(frozen=True)
class Face:
    picture: bytes  # a JPEG, as participants will see it
    landmarks: Points  # dlib's five: the corners of the picture's right eye, of its left, and the nose base
    unmasked: "Face | None" = None  # the photo that an oval was cut from

    @cached_property
    def image(self) -> Image.Image:
        return Image.open(BytesIO(self.picture))


def eyes_and_nose(landmarks: Points) -> Points:
    """Return the centre of the eye on the picture's left, that of the other, and the base of the nose."""
    return np.array([landmarks[2:4].mean(), landmarks[:2].mean(), landmarks[4]])


def turn(landmarks: Points) -> float:
    left, right, nose = eyes_and_nose(landmarks)
    return float(abs(((nose - left) / (right - left)).real - 0.5))


def prepare(data: bytes, *, crop: bool, oval: bool = False) -> Face:
    """Make the picture that participants see. Without `crop`, no photo is too small or too tight."""
    try:
        stored = to_stored_jpeg(data)
    except UserError as error:
        raise UserError(f"unreadable: it {error}") from None
    image = Image.open(BytesIO(stored))
    image.draft("L", None)
    grey = image.convert("L")
    landmarks = _landmarks(grey)
    if crop:
        _check_croppable(grey, eyes_and_nose(landmarks)[:2], whole_head=not oval)
    if oval:
        return replace(_masked(grey, landmarks), unmasked=Face(stored, landmarks))
    return _cropped(grey, landmarks) if crop else Face(stored, landmarks)


def find_eyes_and_nose(grey: Image.Image) -> Points | None:
    """Look quickly for the one face of a portrait. None if not found, or the builder extra is absent."""
    try:
        return eyes_and_nose(_landmarks(grey, _SEARCH_SIDES[:1]))
    except (ImportError, UserError):
        return None


@cache
def _finders() -> tuple[Any, Any]:
    import dlib

    weights = dlib_weights("shape_predictor_5_face_landmarks.dat")
    return dlib.get_frontal_face_detector(), dlib.shape_predictor(str(weights))


def _landmarks(grey: Image.Image, sides: Sequence[int] = _SEARCH_SIDES) -> Points:
    import dlib

    detect, locate = _finders()
    for side in sides:
        scale = side / (grey.width * grey.height) ** 0.5
        size = (max(1, round(grey.width * scale)), max(1, round(grey.height * scale)))
        boxes = detect(np.asarray(grey.resize(size, Image.Resampling.BILINEAR)), 0)
        if len(boxes) > 1:
            raise UserError(f"several faces ({len(boxes)})")
        if boxes:
            shape = locate(np.asarray(grey), dlib.scale_rect(boxes[0], 1 / scale))
            return np.array([complex(point.x, point.y) for point in shape.parts()])
    raise UserError("no face found")


def _check_croppable(grey: Image.Image, eyes: Points, *, whole_head: bool) -> None:
    if (distance := abs(eyes[1] - eyes[0])) < MIN_EYE_DISTANCE:
        raise UserError(f"too small: the eyes are {distance:.0f} pixels apart, under {MIN_EYE_DISTANCE}")
    zoom, shift = fit_similarity(_EYES, eyes)
    grid = zoom * (np.linspace(0, SIZE[0], 30) + 1j * np.linspace(0, SIZE[1], 40)[:, None]) + shift
    outside = (grid.real < 0) | (grid.imag < 0) | (grid.real > grey.width) | (grid.imag > grey.height)
    if whole_head and outside.mean() > MAX_OUTSIDE:
        raise UserError(f"too tight: {outside.mean():.0%} of the crop would lie outside the photo")


def _cropped(grey: Image.Image, landmarks: Points) -> Face:
    eyes = eyes_and_nose(landmarks)[:2]
    zoom, shift = fit_similarity(_EYES, eyes)
    backdrop = int(np.median(np.asarray(grey.crop((0, 0, grey.width, 1)))))
    cut = aligned(grey, eyes, _EYES, SIZE, backdrop, Image.Resampling.BICUBIC)
    return Face(_jpeg(cut), (landmarks - shift) / zoom)


def _masked(grey: Image.Image, landmarks: Points) -> Face:
    """Return the face in the oval. The eyes level and centre it; the nose helps to scale it to fit."""
    points = eyes_and_nose(landmarks)
    eyes, middle = points[:2], OVAL_LANDMARKS[:2].mean()
    half_apart = abs(eyes[1] - eyes[0]) / abs(fit_similarity(OVAL_LANDMARKS, points)[0]) / 2
    template = middle + np.array([-half_apart, half_apart])
    zoom, shift = fit_similarity(template, eyes)
    cut = aligned(grey, eyes, template, SIZE, int(np.median(np.asarray(grey))), Image.Resampling.BICUBIC)
    return Face(_jpeg(equalised_oval(cut)), (landmarks - shift) / zoom)


def _jpeg(image: Image.Image) -> bytes:
    picture = BytesIO()
    image.save(picture, "JPEG", quality=JPEG_QUALITY)
    return picture.getvalue()


def fit_similarity(start: Points, end: Points) -> tuple[complex, complex]:
    """Return the turn, scale and shift, `zoom * start + shift`, that come nearest to `end`."""
    spread = start - start.mean()
    zoom = (spread.conj() * end).sum() / (abs(spread) ** 2).sum()
    return complex(zoom), complex(end.mean() - zoom * start.mean())


def aligned(
    image: Image.Image,
    points: Points,
    template: Points,
    size: tuple[int, int],
    fill: int = 0,
    resampling: Image.Resampling = Image.Resampling.BILINEAR,
) -> Image.Image:
    """Return the image moved so that `points` fall on `template`."""
    half = 0.5 + 0.5j  # Pillow measures from a pixel's corner
    zoom, shift = fit_similarity(template + half, points + half)
    if (factor := int(abs(zoom))) > 1:  # a transform only samples, so fine hair would alias
        image, zoom, shift = image.reduce(factor), zoom / factor, shift / factor
    matrix = (zoom.real, -zoom.imag, shift.real, zoom.imag, zoom.real, shift.imag)
    return image.transform(size, Image.Transform.AFFINE, matrix, resampling, fillcolor=fill)


def fingerprint(face: Face) -> Floats:
    """Return a tiny picture of the face, scaled so that the dot product of two is their correlation."""
    face = face.unmasked or face  # the mask that all ovals share would make any two correlate
    grey = face.image.convert("L")
    large = aligned(grey, eyes_and_nose(face.landmarks), _THUMBNAIL * 2, (64, 64))
    levels = np.asarray(large.reduce(4), np.float32).ravel()
    levels = levels - levels.mean()
    return np.asarray(levels / max(float(np.linalg.norm(levels)), 1), np.float32)
