"""Ranks, distances and intervals."""

from collections.abc import Callable

import numpy as np

from lookwise.core.arrays import Floats, Indices

_RESAMPLES = 1000


def ranks(scores: Floats, truth: Indices) -> Floats:
    """The rank of each row's true column. Ranks start at 1, and ties get their mean rank."""
    true_scores = np.take_along_axis(scores, truth[:, None], axis=1)
    return (scores > true_scores).sum(axis=1) + ((scores == true_scores).sum(axis=1) + 1) / 2


def group_means(values: Floats, groups: Indices) -> Floats:
    """A mean for each group that occurs. Their mean weighs rare and common alike (eq. 12)."""
    sizes = np.bincount(groups)
    return np.bincount(groups, values)[sizes > 0] / sizes[sizes > 0]


def chi_square(images: Floats, language: Floats) -> Floats:
    """Le et al.'s eq. 11 for each row, summed where the image probability is above 0."""
    support = images > 0
    return np.sum((images - language) ** 2 / np.where(support, images, 1), axis=-1, where=support)


def interval(size: int, statistic: Callable[[Indices], float]) -> tuple[float, float]:
    """A seeded 95% bootstrap interval; `statistic` gets the positions of each resample."""
    random = np.random.default_rng(0)
    draws = [statistic(random.integers(size, size=size)) for _ in range(_RESAMPLES)]
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)


def mean_interval(values: Floats) -> tuple[float, float]:
    return interval(len(values), lambda chosen: float(values[chosen].mean()))


def calibration_error(confidence: Floats, correct: Floats, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over bins of equal width."""
    groups = np.minimum(confidence * bins, bins - 1).astype(int)
    return float(np.abs(np.bincount(groups, confidence - correct)).sum() / len(confidence))
