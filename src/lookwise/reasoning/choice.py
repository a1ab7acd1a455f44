"""Fit a few weights so that a weighted sum of clues chooses the right one of many labels."""

import numpy as np

from lookwise.core.arrays import Floats, Indices, softmax

_STEPS = 8


def fit_choice(
    clues: Floats, barred: np.ndarray, truth: Indices, start: Floats, stiffness: float, noise: float
) -> Floats:
    """Maximum likelihood by Newton's method, held near `start`. `clues` is (clues, cases, labels).

    A share `noise` of the truth is taken to be drawn at random, so wrong labels do not bend it.
    """
    weights, cases = start.astype(np.float32), np.arange(len(truth))
    chance, flat = noise / (~barred).sum(axis=1), clues.reshape(len(clues), -1)
    for _ in range(_STEPS):
        belief = softmax(np.where(barred, -np.inf, np.tensordot(weights, clues, 1)))
        trust = (belief[cases, truth] / (belief[cases, truth] + chance)).astype(np.float32)
        means = np.einsum("fcl,cl->fc", clues, belief)
        slope = (clues[:, cases, truth] - means) @ trust - stiffness * (weights - start)
        curve = (flat * (belief * trust[:, None]).ravel()) @ flat.T - (means * trust) @ means.T
        step = np.linalg.solve(curve + stiffness * np.eye(len(weights)), slope)
        weights += (step / max(1, 2 * np.abs(step).max())).astype(np.float32)
    return weights
