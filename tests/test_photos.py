import io
import os
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from lookwise.core.errors import PhotoError, UsageError
from lookwise.media.folders import expand_folders
from lookwise.media.photos import read_photo


def quadrants(width=96, height=64):
    """Four flat colours, so that any turn or flip shows."""
    corners = np.array([[[220, 40, 40], [40, 220, 40]], [[40, 40, 220], [128, 128, 128]]], np.uint8)
    return Image.fromarray(corners).resize((width, height), Image.Resampling.NEAREST)


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def distance(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second, float)).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
def test_formats_are_read_by_content(tmp_path, format):
    path = tmp_path / "photo.TXT"
    path.write_bytes(encoded(quadrants(), format))
    assert distance(read_photo(path, 224).image, quadrants()) < 6


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(format, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = encoded(quadrants(), format, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB")
    photo = read_photo(data, 224)
    assert (photo.width, photo.height) == ((64, 96) if orientation > 4 else (96, 64))
    assert distance(photo.image, upright) < 1


@pytest.mark.parametrize(
    ("mode", "format"), [("P", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF"), ("RGBA", "PNG")]
)
def test_colour_modes_keep_their_colours(mode, format):
    image = quadrants().quantize(4) if mode == "P" else quadrants().convert(mode)
    assert distance(read_photo(encoded(image, format), 224).image, quadrants()) < 6


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("white", [65535, 4095])
def test_sixteen_bits_are_rescaled(format, white):
    grey = quadrants().convert("L")
    deep = Image.fromarray((np.asarray(grey, float) * white / 255).astype(np.uint16))
    assert distance(read_photo(encoded(deep, format), 224).image.convert("L"), grey) < 1


def test_transparency_shows_white_and_hides_what_is_under_it():
    image = quadrants().convert("RGBA")
    image.putalpha(0)
    assert np.asarray(read_photo(encoded(image, "PNG"), 224).image).min() == 255


def test_a_profile_for_other_channels_is_ignored():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    assert (
        distance(
            read_photo(encoded(quadrants(), "PNG", icc_profile=profile), 224).image, quadrants()
        )
        == 0
    )


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_large_photo_is_reduced_but_reports_its_own_size(format):
    photo = read_photo(encoded(quadrants(4000, 3000), format), 224)
    assert (photo.width, photo.height) == (4000, 3000)
    assert 224 <= photo.image.height < 448


def test_a_callers_image_is_left_as_it_is():
    image = Image.open(io.BytesIO(encoded(quadrants(2000, 1000), "JPEG")))
    read_photo(image, 224)
    assert image.size == (2000, 1000)


@pytest.mark.parametrize("convert", [np.asarray, lambda image: np.asarray(image) / 255.0])
def test_arrays_of_bytes_and_of_fractions(convert):
    assert distance(read_photo(convert(quadrants()), 224).image, quadrants()) == 0


@pytest.mark.parametrize("source", [np.zeros((3, 64, 64)), np.zeros((0, 4, 3)), 7, None])
def test_what_is_not_a_photo_is_a_usage_error(source):
    with pytest.raises(UsageError):
        read_photo(source, 224)


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return (
        b"\x89PNG\r\n\x1a\n\0\0\0\r"
        + chunk
        + struct.pack(">I", zlib.crc32(chunk))
        + b"\0\0\0\0IDAT"
    )


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 255, (200, 200, 3), np.uint8))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"", "empty"),
        (b"<html>404</html>", "not_an_image"),
        (encoded(NOISE, "JPEG")[:4096], "truncated"),
        (encoded(NOISE, "PNG")[:4096], "truncated"),
        (png_header(20_000, 20_000), "too_large"),
        (png_header(100_000, 100_000), "too_large"),
        (None, "not_found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, code):
    path = tmp_path / "bad.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(PhotoError, match=r"bad\.jpg") as raised:
        read_photo(path, 224)
    assert raised.value.code == code


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"])
@pytest.mark.parametrize("kept", [0.001, 0.02, 0.5])
def test_no_cut_off_file_passes_or_crashes(format, kept):
    data = encoded(NOISE, format)
    with pytest.raises(PhotoError):
        read_photo(data[: int(len(data) * kept)], 224)


def test_a_folder_gives_its_photos_once_each_in_order(tmp_path):
    wanted = ["B.JPG", "a.jpg", "no extension", "sub/写真.png", "z.jpg"]
    clutter = [
        ".DS_Store",
        "._a.jpg",
        "@eaDir/a.jpg/thumb.jpg",
        "a.thm",
        "a.lookwise.jpg",
        "skip/x.jpg",
    ]
    for name in wanted + clutter:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(encoded(quadrants(), "JPEG"))
    (tmp_path / "a.jpg.xmp").write_text("<x/>")
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    (tmp_path / "alias.jpg").symlink_to(tmp_path / "z.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    found = expand_folders([tmp_path, tmp_path / "sub"], exclude=["skip", ""])
    assert [os.path.relpath(path, tmp_path) for path in found] == wanted


def test_a_turned_heic_comes_out_upright_and_a_cut_one_is_an_error():
    """The file is `quadrants()` stored on its side. pi-heif has no encoder to make it here."""
    data = Path(__file__).with_name("quadrants_turned.heic").read_bytes()
    photo = read_photo(data, 224)
    assert (photo.width, photo.height) == (96, 64)
    assert distance(photo.image, quadrants()) < 6
    with pytest.raises(PhotoError):
        read_photo(data[:-60], 224)
