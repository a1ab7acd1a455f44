"""Decode a photo as a viewer shows it: upright, in sRGB, and no larger than is needed."""

import io
import os
import struct
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, BinaryIO

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from lookwise.core.arrays import Floats
from lookwise.core.boxes import WHOLE_PHOTO, Box, to_pixels
from lookwise.core.errors import PhotoError, UsageError

PhotoSource = str | os.PathLike[str] | bytes | Image.Image | np.ndarray
Kept = dict[str, bytes]

MOST_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "HEIF", "JPEG2000", "PPM")

_SIZE = "size"
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_DECODER_ERRORS = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)

register_heif_opener()
# Pillow's own limit would refuse the 200-megapixel photos that phones take.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MOST_PIXELS)


@dataclass(eq=False)
class Photo:
    """`width` and `height` are the upright original's; `image` may be smaller.

    `pixels` may be a function, so that a photo whose looks are all `kept` is never decoded.
    """

    pixels: Image.Image | Callable[[], Image.Image]
    width: int
    height: int
    orientation: int = 1
    """The EXIF orientation that was undone."""
    kept: Kept = field(default_factory=dict)
    """What sensors made of it, small enough to store beside the results."""
    held: dict[str, Any] = field(default_factory=dict)
    """What is too large to store, and lasts only as long as this object."""

    @property
    def image(self) -> Image.Image:
        if callable(self.pixels):
            self.pixels = self.pixels()
        return self.pixels

    @property
    def is_flat(self) -> bool:
        return is_flat(self.image)

    def crop(self, region: Box) -> Image.Image:
        if region == WHOLE_PHOTO:
            return self.image
        return self.image.crop(to_pixels(region, *self.image.size))


def is_flat(image: Image.Image) -> bool:
    """An image whose channels vary by less than 2, out of 255, shows nothing."""
    return bool(np.asarray(image.resize((64, 64), 0)).std(axis=(0, 1)).max() < 2)


def recall_photo(source: PhotoSource, shortest_side: int, kept: Kept) -> Photo:
    """As `read_photo`, for one that may have been read before. It adds to `kept`."""
    if _SIZE not in kept:
        photo = read_photo(source, shortest_side)
        kept[_SIZE] = np.array([photo.width, photo.height], np.int32).tobytes()
        return replace(photo, kept=kept)
    width, height = np.frombuffer(kept[_SIZE], np.int32).tolist()
    return Photo(lambda: read_photo(source, shortest_side).image, width, height, kept=kept)


def upright_boxes(boxes: Floats, orientation: int) -> Floats:
    """Boxes given as fractions of a file's stored pixels, as fractions of the upright photo."""
    if orientation >= 5:
        boxes = boxes[:, [1, 0, 3, 2]]
    for axis, orientations in enumerate([(2, 3, 6, 7), (3, 4, 7, 8)]):
        if orientation in orientations:
            boxes = boxes.copy()
            boxes[:, [axis, axis + 2]] = 1 - boxes[:, [axis + 2, axis]]
    return boxes


def source_path(source: PhotoSource) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def read_photo(source: PhotoSource, shortest_side: int, most_pixels: int = MOST_PIXELS) -> Photo:
    """Decode `source`, reduced by a whole factor that leaves at least `shortest_side` pixels."""
    if isinstance(source, np.ndarray):
        return _as_viewed(_from_array(source), shortest_side)
    if isinstance(source, Image.Image):
        return _decode(source, "The image", shortest_side, most_pixels)
    if isinstance(source, bytes):
        return _decode(io.BytesIO(source), "The image", shortest_side, most_pixels)
    path = source_path(source)
    if path is None:
        raise UsageError(
            f"A photo is a path, bytes, a PIL image or an RGB array, not {type(source).__name__}."
        )
    try:
        with open(path, "rb") as file:
            return _decode(
                file if file.seekable() else io.BytesIO(file.read()),
                path,
                shortest_side,
                most_pixels,
            )
    except FileNotFoundError as error:
        raise PhotoError("not_found", f"{path} does not exist") from error
    except OSError as error:
        raise PhotoError("unreadable", f"{path} cannot be read: {error.strerror}") from error


def _from_array(array: np.ndarray) -> Image.Image:
    if not (array.size and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4)))):
        raise UsageError(f"An image array is height × width × 3 (RGB), not {array.shape}.")
    if array.dtype != np.uint8:
        array = _eight_bit(array)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)


def _decode(
    source: BinaryIO | Image.Image, name: str, shortest_side: int, most_pixels: int
) -> Photo:
    size = 0 if isinstance(source, Image.Image) else source.seek(0, os.SEEK_END)
    too_large = PhotoError("too_large", f"{name} is over the limit of {most_pixels:,} pixels")
    try:
        image = source if isinstance(source, Image.Image) else Image.open(source, formats=FORMATS)
        width, height = image.size
        if width * height > most_pixels:
            raise too_large
        if not width * height:
            raise PhotoError("empty", f"{name} has no pixels")
        if image is source or image.format not in ("JPEG", "MPO"):
            return _as_viewed(image, shortest_side)
        # JPEG can decode at a half, a quarter or an eighth of its size for a fraction of the work.
        image.draft(None, (shortest_side, shortest_side))
        return _as_viewed(image, shortest_side, (width, height))
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        if not size:
            raise PhotoError("empty", f"{name} is empty") from error
        message = f"{name} is not a photo in a format that Lookwise reads, or its header is damaged"
        raise PhotoError("not_an_image", message) from error
    except _DECODER_ERRORS as error:
        if size and any(sign in str(error).lower() for sign in ("truncated", "end of file")):
            raise PhotoError("truncated", f"{name} ends after {size:,} bytes") from error
        raise PhotoError("damaged", f"{name} is damaged or cut short: {error}") from error


def _as_viewed(
    image: Image.Image, shortest_side: int, full_size: tuple[int, int] | None = None
) -> Photo:
    # Read the size and orientation after loading: the TIFF decoder turns the image itself.
    image.load()
    width, height = full_size or image.size
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    profile = image.info.get("icc_profile")

    if image.mode.startswith(("I", "F")):
        pixels = np.asarray(image)
        image = Image.fromarray(_eight_bit(pixels))
    if image.has_transparency_data:
        image = image.convert("RGBA")
    elif image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    if (factor := min(image.size) // shortest_side) > 1:
        image = image.reduce(factor)
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    if profile and (to_srgb := _srgb_transform(profile, image.mode)):
        image = to_srgb.apply(image)
    image = image.convert("RGB")

    if orientation in _UPRIGHT:
        image = image.transpose(_UPRIGHT[orientation])
        if orientation >= 5:
            width, height = height, width
    return Photo(image, width, height, orientation)


def _eight_bit(pixels: np.ndarray) -> np.ndarray:
    """Rescale by the bit depth in use, since 10- and 12-bit cameras fill 16-bit files."""
    values = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)
    peak = float(values.max())
    white = (
        1.0 if peak <= 1 and pixels.dtype.kind in "fb" else 2 ** max(8, int(peak).bit_length()) - 1
    )
    if pixels.dtype.kind in "ui" and 4095 < peak <= 65535:
        white = 65535
    return np.clip(np.rint(values * (255 / white)), 0, 255).astype(np.uint8)


@lru_cache(maxsize=16)
def _srgb_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        embedded = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "srgb" in ImageCms.getProfileDescription(embedded).lower():
            return None
        return ImageCms.buildTransform(embedded, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (OSError, ImageCms.PyCMSError):
        # Viewers ignore a profile that is damaged or is for other channels.
        return None
