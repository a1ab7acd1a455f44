"""Classical descriptors of RGB pixels. The local ones have a vector for each cell of a grid."""

from functools import cache

import cv2
import numpy as np

from lookwise.core.arrays import Floats, unit_length

CELL = 8
# OpenCV's descriptor spans six times a keypoint's size.
_KEYPOINT = 4
_GIST_SIDE, _GIST_CELLS = 128, 4


def sift(pixels: np.ndarray) -> Floats:
    return _dense_sift(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))


def opponent_sift(pixels: np.ndarray) -> Floats:
    """SIFT on red against green, yellow against blue, and intensity (van de Sande et al.)."""
    red, green, blue = pixels.astype(np.int16).transpose(2, 0, 1)
    colours = ((red - green) // 2 + 128, (red + green - 2 * blue) // 4 + 128)
    return np.dstack([*(_dense_sift(c.astype(np.uint8)) for c in colours), sift(pixels)])


def _dense_sift(channel: np.ndarray) -> Floats:
    rows, columns = _grid(channel)
    points = [
        cv2.KeyPoint(CELL * (x + 0.5), CELL * (y + 0.5), _KEYPOINT, 0)
        for y in range(rows)
        for x in range(columns)
    ]
    _, found = cv2.SIFT.create().compute(channel, points)
    return unit_length(np.sqrt(found)).reshape(rows, columns, -1)


def texture(pixels: np.ndarray) -> Floats:
    """The mean colour, and the energy of oriented filters at three scales (Hoiem et al.)."""
    lab = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    maps = [lab / (40, 12, 12)]
    for scale in (0.7, 1.6, 3.5):
        smooth = scale * cv2.GaussianBlur(lab[..., 0], (0, 0), scale)
        down, across = np.gradient(smooth)
        spots = scale * cv2.Laplacian(smooth, -1)
        slopes = (across, down, (across + down) / 2**0.5, (across - down) / 2**0.5, spots)
        maps.append(np.log1p(np.abs(np.dstack(slopes))))
    rows, columns = _grid(pixels)
    stacked = np.dstack(maps)[: rows * CELL, : columns * CELL].astype(np.float32)
    return stacked.reshape(rows, CELL, columns, CELL, -1).mean(axis=(1, 3))


def hog(pixels: np.ndarray) -> Floats:
    """Blocks of two cells by two, one cell apart."""
    rows, columns = _grid(pixels)
    window, cell = (CELL * columns, CELL * rows), (CELL, CELL)
    finder = cv2.HOGDescriptor(window, (2 * CELL, 2 * CELL), cell, cell, 9)  # type: ignore[attr-defined,unused-ignore]
    blocks = finder.compute(np.ascontiguousarray(pixels[: window[1], : window[0]]))
    return np.reshape(blocks, (columns - 1, rows - 1, -1)).swapaxes(0, 1)


def gist(pixels: np.ndarray) -> Floats:
    """Oliva and Torralba's: the energy of 32 Gabor filters in 4 × 4 parts of the picture."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    image = np.log1p(cv2.resize(grey, (_GIST_SIDE,) * 2, interpolation=cv2.INTER_AREA) / 1)
    image -= cv2.GaussianBlur(image, (0, 0), 6)
    image /= 0.2 + np.sqrt(cv2.GaussianBlur(image**2, (0, 0), 6))
    energy = np.abs(np.fft.ifft2(np.fft.fft2(image).astype(np.complex64) * _gabor_filters()))
    part = _GIST_SIDE // _GIST_CELLS
    means = energy.reshape(-1, _GIST_CELLS, part, _GIST_CELLS, part).mean(axis=(2, 4))
    return unit_length(np.sqrt(means.ravel()))


@cache
def _gabor_filters() -> Floats:
    """As gains for each frequency."""
    waves = np.fft.fftfreq(_GIST_SIDE) + 1j * np.fft.fftfreq(_GIST_SIDE)[:, None]
    gains = [
        np.exp(-3.5 * (abs(waves) / peak - 1) ** 2 - 2 * np.pi * np.angle(waves * turn) ** 2)
        for peak in 0.3 / 1.85 ** np.arange(4)
        for turn in np.exp(1j * np.pi * np.arange(8) / 8)
    ]
    return np.array(gains, np.float32)


def _grid(pixels: np.ndarray) -> tuple[int, int]:
    return pixels.shape[0] // CELL, pixels.shape[1] // CELL


LOCAL = {"sift": sift, "opponent": opponent_sift, "texture": texture}
