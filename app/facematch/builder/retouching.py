"""What is done to a photo before it goes into a derived set."""

from io import BytesIO
from random import Random
from statistics import NormalDist

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

from facematch.errors import UserError
from facematch.materials.images import BACKGROUND, to_stored_jpeg
from facematch.materials.sources import ImageSource

_NOISE_GRAINS = 112  # down the picture, so that noise hides as much of a large photo as of a small one
_NORMAL = [NormalDist().inv_cdf((level + 0.5) / 256) for level in range(256)]


def grey_photo(source: ImageSource, file: str) -> Image.Image:
    try:
        return Image.open(BytesIO(to_stored_jpeg(source.read(file)))).convert("L")
    except UserError as error:
        raise UserError(f"The photo {file} {error}.") from None


def _oval(size: tuple[int, int]) -> Image.Image:
    width, height = size
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).ellipse((0.08 * width, 0.12 * height, 0.92 * width, 0.98 * height), fill=255)
    return mask.filter(ImageFilter.BoxBlur(height / 100))


def face_only(image: Image.Image, noise_sd: float, rng: Random) -> Image.Image:
    """Return an oval of the picture at full contrast, with noise whose SD is in grey levels."""
    mask = _oval(image.size)
    image = ImageOps.autocontrast(image, cutoff=0.5, mask=mask)
    if noise_sd:
        size = (max(1, _NOISE_GRAINS * image.width // image.height), _NOISE_GRAINS)
        levels = [min(255, max(0, round(128 + noise_sd * z))) for z in _NORMAL]
        # Pillow's own noise cannot be seeded.
        noise = Image.frombytes("L", size, rng.randbytes(size[0] * size[1])).point(levels)
        image = ImageChops.add(image, noise.resize(image.size, Image.Resampling.NEAREST), offset=-128)
    return Image.composite(image, Image.new("L", image.size, BACKGROUND), mask)
