"""Cues that are not the face: what can be measured of a picture, or read from the photo table."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import laplace

from facematch.builder.pair_scores import Floats, Indices, Points, numbered
from facematch.builder.retouching import OVAL_LANDMARKS, SIZE, oval_radius
from facematch.builder.scoring.faces import find_eyes_and_nose, fit_similarity

AIM = 0.6  # a draw stops evening out a cue at this AUC
# The smallest difference that counts. An AUC ignores scale, so it would make a cue of what nobody can see.
_STEPS = {
    "surround": 1,  # grey level
    "brightness": 0.5,
    "contrast": 0.5,
    "colour": 0.5,
    "sharpness": 0.02,  # of a logarithm, so 2%
    "size": 0.03,
}
_CELL = 20  # pixels; pictures are compared in cells, so that a slight shift does not hide a likeness
_CELLS = _CELL * (np.arange(0.5, SIZE[0] / _CELL) + 1j * np.arange(0.5, SIZE[1] / _CELL)[:, None]).ravel()
_DETAIL_SCALES = (1, 2, 4)  # pixels; a draw that evened out only the finest would leave the others
_HEAD_LANDMARKS = np.array([110 + 195j, 190 + 195j, 150 + 252j])  # in a frame that holds hair and collar
_FACE, _SURROUND = 0.8, 1.15  # the oval's radii within which a whole cell is face, and beyond which none is


@dataclass(frozen=True)
class Measurements:
    """One picture's value of each cue."""

    values: Mapping[str, Floats]
    face_found: bool


@dataclass(frozen=True)
class Cue:
    """Something that a participant could compare in place of the faces."""

    name: str
    values: Floats  # a row for each picture or photo; NaN where there is nothing to compare
    step: float
    is_column: bool = False
    is_category: bool = False

    @property
    def label(self) -> str:
        return f"column {self.name}" if self.is_column else self.name

    def differences(self, left: Indices, right: Indices) -> Floats:
        """Return the root-mean-square difference within each pair of rows, in whole steps."""
        gaps = abs(self.values[left] - self.values[right])
        if self.is_category:
            return np.asarray(gaps[:, 0] > 0, np.float32)
        mean_squares = np.nansum(gaps**2, axis=1) / np.isfinite(gaps).sum(axis=1).clip(1)
        return np.asarray(np.sqrt(mean_squares) // self.step, np.float32)


def measure(stored: bytes, landmarks: Points | None = None) -> Measurements:
    """Measure a picture as it is stored for participants. Its eyes and nose are looked for unless given.

    If they are not found, the face is taken to fill the picture as a masked one does.
    """
    image = Image.open(BytesIO(stored))
    grey = image.convert("L")
    found = find_eyes_and_nose(grey) if landmarks is None else landmarks
    points = _stretched(OVAL_LANDMARKS, grey) if found is None else found
    zoom, shift = fit_similarity(OVAL_LANDMARKS, points)
    radii = oval_radius((_stretched(_CELLS, grey) - shift) / zoom)
    shown = grey.resize(SIZE, Image.Resampling.BICUBIC)
    levels, face = np.asarray(shown, np.float32), radii <= max(_FACE, radii.min())
    tint = image.convert("YCbCr").reduce(image.size).getpixel((0, 0)) if image.mode != "L" else (0, 128, 128)
    values = {
        "surround": _surround(grey, points),
        "brightness": levels.mean(),
        "contrast": levels.std(),
        "colour": np.ravel(np.array(tint))[1:],
        "sharpness": np.log([_detail(shown, scale)[face].mean() + 0.1 for scale in _DETAIL_SCALES]),
        # Of the picture, and of the face within it.
        "size": np.log(
            [(grey.width * grey.height) ** 0.5, np.nan if found is None else abs(zoom) / grey.height]
        ),
    }
    return Measurements({k: np.ravel(v).astype(np.float32) for k, v in values.items()}, found is not None)


def _surround(grey: Image.Image, points: Points) -> Floats:
    """Return the grey levels around the face, lined up on it. Cells on it or off the picture are NaN."""
    zoom, shift = fit_similarity(_HEAD_LANDMARKS, points)
    centres = zoom * _CELLS + shift
    inside = (
        (centres.real > 0) & (centres.real < grey.width) & (centres.imag > 0) & (centres.imag < grey.height)
    )
    zoom, shift = fit_similarity(OVAL_LANDMARKS, points)
    around = oval_radius((centres - shift) / zoom) > _SURROUND
    smooth = np.asarray(grey.filter(ImageFilter.BoxBlur(float(abs(centres[1] - centres[0])) / 2)), np.float32)
    levels = np.full(len(centres), np.nan, np.float32)
    seen = centres[inside & around]
    levels[inside & around] = smooth[seen.imag.astype(int), seen.real.astype(int)]
    return levels


def _stretched(points: Points, image: Image.Image) -> Points:
    """Return the points of a prepared picture, moved to the same places in this one."""
    return np.asarray(points.real * image.width / SIZE[0] + 1j * points.imag * image.height / SIZE[1])


def _detail(shown: Image.Image, scale: int) -> Floats:
    """Return each cell's amount of detail at this scale, as the mean size of the Laplacian."""
    edges = abs(laplace(np.asarray(shown.reduce(scale), np.float32)))
    return np.asarray(Image.fromarray(edges).reduce(_CELL // scale), np.float32).ravel()


def picture_cues(pictures: Sequence[Measurements]) -> list[Cue]:
    """Return the cues of these pictures. Colour is one only if they differ in it."""
    cues = [Cue(name, np.array([one.values[name] for one in pictures]), s) for name, s in _STEPS.items()]
    return [cue for cue in cues if cue.name != "colour" or np.ptp(cue.values, axis=0).any()]


def column_cues(columns: Mapping[str, Mapping[str, float | str]], files: Sequence[str]) -> Iterator[Cue]:
    """Yield a cue for each column. Numbers, such as ages, differ in steps of half their SD."""
    for name, column in columns.items():
        values = [column[file] for file in files]
        if _is_numeric(column):
            step = float(np.std([value for value in column.values() if isinstance(value, float)])) / 2
            numbers = [[np.nan if value == "" else value] for value in values]
            yield Cue(name, np.array(numbers, np.float64), step, is_column=True)
        else:
            labels = numbered([str(value) for value in values])[:, None].astype(np.float32)
            yield Cue(name, labels, 1, is_column=True, is_category=True)


def is_label(column: Mapping[str, float | str], people: Mapping[str, str]) -> bool:
    """Say whether a column only names or numbers the photos or their `people`, and so describes nothing."""
    holders = Counter(value for value, _ in {(value, people[file]) for file, value in column.items()})
    shared = sum(holders[value] > 1 for value in column.values())
    if _is_numeric(column):
        return not shared and all(isinstance(value, str) or value.is_integer() for value in holders)
    return 2 * shared < len(column)


def _is_numeric(column: Mapping[str, float | str]) -> bool:
    values = set(column.values()) - {""}
    return len(values) > 2 and all(isinstance(value, float) for value in values)


def placements(differences: Floats, reference: Floats) -> Floats:
    """Return the share of `reference` that each difference exceeds, less a half. Ties count half.

    Their mean is how far from chance the cue's AUC lies, so a draw can weigh each pair's part in it.
    """
    ordered = np.sort(reference)
    below = ordered.searchsorted(differences, "left") + ordered.searchsorted(differences, "right")
    return np.asarray(below / (2 * len(ordered)) - 0.5, np.float32)
