"""Array types, and the few operations on log-probabilities that every layer needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]


def log_sum_exp(values: Floats, axis: int = -1) -> Floats:
    peak = np.max(values, axis=axis, keepdims=True)
    total = np.log(np.exp(values - peak).sum(axis=axis, keepdims=True)) + peak
    return np.squeeze(total, axis=axis)


def softmax(logits: Floats, axis: int = -1) -> Floats:
    return normalized(np.exp(logits - np.max(logits, axis=axis, keepdims=True)), axis)


def normalized(weights: Floats, axis: int = -1) -> Floats:
    return weights / weights.sum(axis=axis, keepdims=True)


def unit_length(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def sigmoid(logits: Any) -> Any:
    return np.exp(-np.logaddexp(0, -logits))


def best_first(scores: Floats, most: int | None = None) -> Indices:
    """Indices by falling score; ties keep their order."""
    if most is None or not 0 < most < len(scores):
        return np.argsort(-scores, kind="stable")[:most]
    contenders = np.flatnonzero(scores >= np.partition(scores, -most)[-most])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:most]]
