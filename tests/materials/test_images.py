import struct
import zlib
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, JpegImagePlugin

from facematch.errors import UserError
from facematch.materials.images import to_stored_jpeg

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def encoded(image, kind="PNG", **options):
    out = BytesIO()
    image.save(out, kind, **options)
    return out.getvalue()


def stored(image, kind="PNG", **options):
    return Image.open(BytesIO(to_stored_jpeg(encoded(image, kind, **options))))


def test_exif_rotation_is_applied_and_all_metadata_dropped():
    photo = Image.new("RGB", (40, 20), "blue")
    photo.paste("red", (0, 0, 20, 20))
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010E: "secret"})
    data = to_stored_jpeg(
        encoded(photo, "JPEG", exif=exif, comment="secret", xmp=b"secret", icc_profile=SRGB)
    )
    result = Image.open(BytesIO(data))
    assert result.size == (20, 40)
    assert result.getpixel((10, 5)) == pytest.approx((255, 0, 0), abs=4)
    assert b"secret" not in data
    assert [marker for marker, _ in result.applist] == ["APP0"]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "TIFF", "GIF", "WEBP", "PPM"])
def test_every_format_is_stored_as_jpeg_without_subsampling(kind):
    result = stored(Image.new("RGB", (30, 40), (200, 120, 90)), kind)
    assert (result.format, JpegImagePlugin.get_sampling(result)) == ("JPEG", 0)
    assert result.getpixel((5, 5)) == pytest.approx((200, 120, 90), abs=4)


def test_a_colour_profile_is_applied():
    swapped = SRGB.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    result = stored(Image.new("RGB", (8, 8), "red"), icc_profile=swapped)
    assert result.getpixel((0, 0)) == pytest.approx((0, 0, 255), abs=4)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "CMYK"])
def test_grey_stays_grey(mode):
    result = stored(Image.new("L", (8, 8), 90).convert(mode), "TIFF")
    assert (result.mode, result.getpixel((0, 0))) == ("L", 90)


def test_a_grey_photo_may_keep_its_colour_profile():
    assert stored(Image.new("L", (8, 8), 90), "JPEG", icc_profile=SRGB).getpixel((0, 0)) == 90


@pytest.mark.parametrize(
    ("mode", "kind"), [("I;16", "PNG"), ("I;16", "TIFF"), ("I;16B", "TIFF"), ("I;16", "PPM")]
)
def test_sixteen_bits_are_scaled_and_not_clipped(mode, kind):
    image = Image.frombytes(mode, (8, 8), struct.pack(">H" if "B" in mode else "<H", 25_650) * 64)
    assert stored(image, kind).getpixel((0, 0)) == 100


@pytest.mark.parametrize(
    ("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0}), ("L", {"transparency": 0})]
)
def test_transparency_becomes_mid_grey(mode, options):
    assert stored(Image.new(mode, (8, 8), 0), **options).getpixel((0, 0)) == 0x80


@settings(derandomize=True, deadline=None, database=None, max_examples=20)
@given(st.integers(50, 2600), st.integers(50, 2600))
def test_a_face_is_never_stretched_or_enlarged(width, height):
    scale = min(1, 1600 / max(width, height))
    size = stored(Image.new("L", (width, height)), "BMP").size
    assert size == pytest.approx((width * scale, height * scale), abs=0.99)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "GIF", "WEBP", "PPM"])
def test_a_truncated_file_is_refused(kind):
    data = encoded(Image.radial_gradient("L"), kind)
    with pytest.raises(UserError, match=r"cut short|not a readable"):
        to_stored_jpeg(data[: len(data) * 3 // 4])


def test_a_pgm_with_converted_line_ends_is_refused():
    with pytest.raises(UserError, match="CRLF"):
        to_stored_jpeg(encoded(Image.radial_gradient("L"), "PPM").replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("side", [9_000, 10_000, 60_000])
def test_a_pixel_bomb_is_refused_from_its_header(side):
    data = encoded(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(UserError, match="million pixels"):
        to_stored_jpeg(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_very_large_photo_is_stored_upright_and_in_proportion(kind):
    photo = Image.new("L", (7001, 3601), 40)
    photo.paste(200, (0, 0, 3500, 1800))
    exif = Image.Exif()
    exif[0x0112] = 6
    result = stored(photo, kind, exif=exif, compress_level=1)
    assert result.size == (823, 1600)
    corners = [result.getpixel(point) for point in ((0, 0), (822, 0), (420, 790), (822, 1599))]
    assert corners == pytest.approx([40, 200, 200, 40], abs=3)
