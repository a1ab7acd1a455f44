"""Find a moving hand and the tool that it holds, in the five steps of Yu et al.'s Figure 5."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.measure import regionprops
from skimage.morphology import convex_hull_image

from lookwise.core.arrays import Floats
from lookwise.core.boxes import as_box, to_pixels
from lookwise.sensors.motion.flow import grey, own_flow

SIDE, _CUT_SIDE = 240, 200
# Skin of every tone has about the same hue, and differs in lightness. Hues are in CIELAB.
_SKIN_HUES, _SKIN_CHROMAS = (22, 85), (5, 48)
_LEAST_MOVE = 0.5
_SMALLEST_HAND, _SMALLEST_PART = 60, 12
_ALIKE, _LARGEST_TOOL = 0.6, 6

Mask = np.ndarray


@dataclass(frozen=True)
class Ellipse:
    """The centre and the two full axes in pixels, and the long one's degrees from the x axis."""

    x: float
    y: float
    length: float
    width: float
    angle: float


@dataclass(frozen=True)
class Grip:
    """A frame with a hand. `tool` and `ellipse` are None if it seems to hold nothing."""

    time: float
    pixels: np.ndarray
    hand: Mask
    tool: Mask | None = None
    ellipse: Ellipse | None = None


def find_grip(
    time: float, first: np.ndarray, second: np.ndarray, proposed: Floats | None = None
) -> Grip | None:
    """From two RGB frames a moment apart. None if no hand moves between them.

    `proposed` are boxes, in fractions, that may hold hands. Without them, skin colour proposes.
    """
    if first.shape != second.shape or min(first.shape[:2]) < 32:
        return None
    flow, _, change = own_flow(grey(first), grey(second), cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    speed = np.hypot(flow[..., 0], flow[..., 1])
    moving = _moving(flow, speed * _grown(change > 10, 7))
    hand = (
        _hand(first, moving, speed)
        if proposed is None
        else _hand_in(first, proposed, speed * _grown(change > 10, 5))
    )
    if hand is None:
        return None
    together = np.median(flow[hand & (speed >= np.median(speed[hand]))], axis=0)
    apart = np.hypot(*(flow - together).transpose(2, 0, 1))
    tool = _tool(first, hand, moving & (apart < _ALIKE * np.hypot(*together)))
    return Grip(time, first, hand, tool, None if tool is None else _ellipse(first, tool))


def _grown(mask: Mask, by: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * by + 1,) * 2)
    return cv2.dilate(mask.astype(np.uint8), disc) > 0


def _cut(image: np.ndarray, likely: Mask, allowed: Mask, rounds: int) -> Mask:
    """A CRF solved by graph cut: `likely` seeds the foreground, which may fill `allowed`."""
    if likely.sum() < _SMALLEST_PART:
        return np.zeros_like(likely)
    left, top, width, height = cv2.boundingRect(_grown(allowed, 10).astype(np.uint8))
    window = np.s_[top : top + height, left : left + width]
    labels = np.select([likely, allowed], [cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD)[window]
    if (labels != cv2.GC_PR_FGD).sum() < _SMALLEST_PART:
        return likely
    # The price of an outline is fixed, and would wipe out a thing of few pixels.
    zoom = int(np.clip(_CUT_SIDE // max(width, height), 1, 4))
    labels = labels.astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)
    colours = cv2.resize(image[window], labels.shape[::-1])
    # Its k-means starts at random, and a perfectly flat colour would get a model of no width.
    cv2.setRNGSeed(0)
    colours = (colours + np.random.default_rng(0).integers(-4, 5, colours.shape)).clip(0, 255)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(
        colours.astype(np.uint8), labels, (0, 0, 0, 0), *models, rounds, cv2.GC_INIT_WITH_MASK
    )
    found = np.zeros_like(likely)
    found[window] = labels[zoom // 2 :: zoom, zoom // 2 :: zoom] == cv2.GC_PR_FGD
    return found


def _moving(flow: Floats, speed: Floats) -> Mask:
    fastest = float(np.quantile(speed, 0.995))
    likely = speed > max(_LEAST_MOVE, 0.35 * fastest)
    field = np.dstack([flow, speed]) * (100 / max(fastest, _LEAST_MOVE)) + 128
    return _cut(field.clip(0, 255).astype(np.uint8), likely, _grown(likely, 6), 1)


def _is_skin(pixels: np.ndarray) -> Mask:
    _, red, yellow = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab).transpose(
        2, 0, 1
    )
    hue, chroma = np.degrees(np.arctan2(yellow, red)), np.hypot(red, yellow)
    is_hue = (hue > _SKIN_HUES[0]) & (hue < _SKIN_HUES[1])
    return is_hue & (chroma > _SKIN_CHROMAS[0]) & (chroma < _SKIN_CHROMAS[1])


def _hand_in(pixels: np.ndarray, boxes: Floats, speed: Floats) -> Mask | None:
    """In the box that moves most. Its middle gives the colours, so a glove will do too."""
    windows = [to_pixels(as_box(box), *speed.shape[::-1]) for box in boxes]
    moves = [speed[top:bottom, left:right].mean() for left, top, right, bottom in windows]
    if max(moves, default=0) < _LEAST_MOVE / 2:
        return None
    left, top, right, bottom = windows[int(np.argmax(moves))]
    rows, columns = np.indices(speed.shape)
    across, down = (
        (2 * columns + 1 - left - right) / (right - left),
        (2 * rows + 1 - top - bottom) / (bottom - top),
    )
    middle = np.hypot(across, down) < 0.7
    skin = middle & _is_skin(pixels)
    likely = skin if skin.sum() > middle.sum() / 3 else middle
    hand = _cut(pixels, likely, np.maximum(abs(across), abs(down)) < 1.1, 2)
    return hand if hand.sum() > middle.sum() / 3 else likely if likely.any() else None


def _hand(pixels: np.ndarray, moving: Mask, speed: Floats) -> Mask | None:
    """Skin colour only proposes: the hand's own colours are learnt from this frame."""
    is_skin = _is_skin(pixels)
    skin = _cut(pixels, is_skin & ~_grown(~moving, 2), is_skin, 2)
    skin = _grown(~_grown(~skin, 1), 1) & _grown(moving, 20)
    count, parts, stats, _ = cv2.connectedComponentsWithStats(skin.astype(np.uint8))
    energy = np.bincount(parts.ravel(), (speed * moving).ravel(), count)
    is_hand = (stats[:, cv2.CC_STAT_AREA] >= _SMALLEST_HAND) & (energy > 0) & (np.arange(count) > 0)
    return parts == np.where(is_hand, energy, 0).argmax() if is_hand.any() else None


def _tool(pixels: np.ndarray, hand: Mask, with_hand: Mask) -> Mask | None:
    """What moves with the hand and touches it, less the background that flow drags along."""
    free = ~_grown(hand, 1)
    surroundings = _grown(with_hand | hand, 25) & ~_grown(with_hand, 4) | hand
    likely = with_hand & free & _unlike(pixels, surroundings)
    parts = _cut(pixels, likely & _touching(likely, hand), free & _grown(with_hand, 30), 2)
    tool = _sharpened(pixels, _touching(parts, hand))
    return tool if tool.sum() >= 2 * _SMALLEST_PART else None


def _sharpened(pixels: np.ndarray, mask: Mask) -> Mask:
    """Blur spreads a colour past its edge, so the rim keeps what is nearer the inside's colour."""
    core, outside, colours = ~_grown(~mask, 2), ~_grown(mask, 1), pixels.astype(np.float32)

    def distance(side: Mask) -> Floats:
        total, count = (
            cv2.blur(x, (9, 9)) for x in (colours * side[..., None], side.astype(np.float32))
        )
        mean = total / np.maximum(count, 1e-6)[..., None]
        return np.where(count > 1e-6, np.square(colours - mean).sum(axis=-1), np.nan)

    return core | mask & ~(distance(outside) < distance(core))


def _unlike(pixels: np.ndarray, others: Mask) -> Mask:
    """The pixels whose colour is rare among `others`."""
    cells = tuple((pixels // 16).transpose(2, 0, 1))
    counts = np.zeros((18, 18, 18))
    np.add.at(counts[1:, 1:, 1:], tuple(cell[others] for cell in cells), 1 / max(others.sum(), 1))
    nearby = np.lib.stride_tricks.sliding_window_view(counts, (3, 3, 3)).sum(axis=(3, 4, 5))
    return nearby[cells] < 0.02


def _touching(mask: Mask, hand: Mask) -> Mask:
    """The parts that touch the hand. One that leaves the frame, or dwarfs it, is a sleeve."""
    _, parts, stats, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    edge = np.concatenate(
        [parts[:2].ravel(), parts[-2:].ravel(), parts[:, :2].ravel(), parts[:, -2:].ravel()]
    )
    near = np.setdiff1d(parts[_grown(hand, 5)], [0, *edge])
    areas = stats[near, cv2.CC_STAT_AREA]
    return np.isin(
        parts,
        near[
            (areas >= max(_SMALLEST_PART, 0.08 * areas.max(initial=0)))
            & (areas < _LARGEST_TOOL * hand.sum())
        ],
    )


def hull_of(mask: Mask) -> Mask:
    # OpenCV's fill also takes every pixel that the outline grazes, which thickens a thin tool.
    return convex_hull_image(mask, offset_coordinates=False) | mask


def _ellipse(pixels: np.ndarray, tool: Mask) -> Ellipse:
    """The ellipse with the moments of what the tool's edges enclose, so fingers do not split it."""
    edges = (cv2.Canny(pixels, 50, 120) > 0) & tool
    outline = tool & _grown(~tool, 1)
    (region,) = regionprops(hull_of(edges | outline).astype(np.uint8))
    row, column = region.centroid
    angle = (90 - np.degrees(region.orientation)) % 180
    return Ellipse(column, row, region.axis_major_length, region.axis_minor_length, angle)
