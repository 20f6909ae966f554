"""What is done to a picture before it is shown: greying, oval masks, equal levels and noise."""

from functools import cache
from io import BytesIO
from random import Random
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageColor, ImageDraw, ImageFilter, ImageOps

from facematch.errors import UserError
from facematch.materials.images import BACKGROUND, to_stored_jpeg
from facematch.materials.sources import ImageSource

SIZE = (300, 400)  # of a prepared picture
OVAL_LANDMARKS = np.array([90 + 156j, 210 + 156j, 150 + 241j])  # the eyes and the base of the nose, x + yj
_CENTRE, _HALF_WIDTH, _HALF_HEIGHT = 150 + 202j, 120, 165
_TAPER = 0.09  # narrower at the jaw, beside which the background would show
_SOFT_EDGE = 0.16  # of the radius
_MEAN, _SD = 146, 30  # of the face's grey levels: lighter than the page, with room left for teeth
_NOISE_GRAINS = 112  # down the picture, so that noise hides as much of a large photo as of a small one
_NORMAL = [NormalDist().inv_cdf((level + 0.5) / 256) for level in range(256)]


def grey_photo(source: ImageSource, file: str) -> Image.Image:
    try:
        return Image.open(BytesIO(to_stored_jpeg(source.read(file)))).convert("L")
    except UserError as error:
        raise UserError(f"The photo {file} {error}.") from None


def oval_radius(points: NDArray[np.complex128]) -> NDArray[np.float64]:
    """Return how far out each point of a masked picture lies: 0 at the oval's centre, 1 on its edge."""
    down = (points - _CENTRE).imag / _HALF_HEIGHT
    across = (points - _CENTRE).real / _HALF_WIDTH / (1 - _TAPER * down.clip(-1, 1))
    return np.asarray(np.hypot(across, down))


@cache
def _opacity() -> NDArray[np.float64]:
    inward = (1 - oval_radius(np.arange(SIZE[0]) + 1j * np.arange(SIZE[1])[:, None])) / _SOFT_EDGE
    return np.asarray(np.sin(inward.clip(0, 1) * np.pi / 2) ** 2)


def equalised_oval(image: Image.Image) -> Image.Image:
    """Mask a grey face that lies on `OVAL_LANDMARKS`, and give it the standard brightness and contrast."""
    levels, opacity, page = np.asarray(image, float), _opacity(), ImageColor.getrgb(BACKGROUND)[0]
    lift = opacity * (_MEAN - page)  # a blank oval
    for _ in range(4):  # clipping the highlights shifts the levels a little
        levels = levels - np.average(levels, weights=opacity)
        detail = opacity * levels
        # This gain gives the whole picture the same variance, however the shading lies under the soft edge.
        a, b, c = (detail**2).sum() + 1, (detail * lift).sum(), (opacity**2).sum() * _SD**2
        levels = (_MEAN + levels * (np.sqrt(b**2 + a * c) - b) / a).clip(0, 255)
    return Image.fromarray((page + opacity * (levels - page)).round().astype(np.uint8))


def _loose_oval(size: tuple[int, int]) -> Image.Image:
    width, height = size
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).ellipse((0.08 * width, 0.12 * height, 0.92 * width, 0.98 * height), fill=255)
    return mask.filter(ImageFilter.BoxBlur(height / 100))


def face_only(image: Image.Image, noise_sd: float, rng: Random, *, masked: bool = False) -> Image.Image:
    """Return an oval of the picture at full contrast, with noise whose SD is in grey levels.

    A picture that is `masked` already keeps its own oval and levels.
    """
    if masked:
        mask, ground = Image.fromarray((255 * _opacity()).round().astype(np.uint8)), image
    else:
        mask, ground = _loose_oval(image.size), Image.new("L", image.size, BACKGROUND)
        image = ImageOps.autocontrast(image, cutoff=0.5, mask=mask)
    if noise_sd:
        size = (max(1, _NOISE_GRAINS * image.width // image.height), _NOISE_GRAINS)
        levels = [min(255, max(0, round(128 + noise_sd * z))) for z in _NORMAL]
        # Pillow's own noise cannot be seeded.
        noise = Image.frombytes("L", size, rng.randbytes(size[0] * size[1])).point(levels)
        image = ImageChops.add(image, noise.resize(image.size, Image.Resampling.NEAREST), offset=-128)
    return Image.composite(image, ground, mask)
