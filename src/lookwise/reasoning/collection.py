"""Learn from a collection's unlabelled photos what each of a list's labels looks like in it."""

import numpy as np

from lookwise.core.arrays import Floats, softmax

_ROUNDS = 3
# What the collection's look counts for, and how far its covariance is drawn to a sphere.
_WEIGHT, _SHRINKAGE = 1.5, 10.0
_PHOTOS_OF_PRIOR = 3.0


def fit_collection(embeddings: Floats, beliefs: Floats) -> Floats:
    """Linear discriminants (labels, dimensions + 1) to add to a photo's log-probabilities.

    `beliefs` is what the model alone makes of each photo; a row sums to less than 1 if its label
    may not be listed. Each round judges a photo by the others only, so that no mistake confirms
    itself. No label is taken to be more common than another, so uneven collections lose nothing.
    """
    centre = embeddings.mean(axis=0)
    photos, listed = (embeddings - centre).astype(np.float64), beliefs.sum(axis=1, keepdims=True)
    alone, shares, scatter = np.log(beliefs + 1e-30), beliefs, photos.T @ photos
    for remaining in reversed(range(_ROUNDS + 1)):
        sums, sizes = shares.T @ photos, shares.sum(axis=0) + _PHOTOS_OF_PRIOR
        spread = (scatter - (sums.T * (sizes + _PHOTOS_OF_PRIOR) / sizes**2) @ sums) / len(photos)
        ridge = _SHRINKAGE * max(np.trace(spread) / len(spread), 1e-4)
        precision = _WEIGHT * np.linalg.inv(spread + ridge * np.eye(len(spread)))
        directions = sums @ precision
        lengths = (directions * sums).sum(axis=1)
        if remaining:
            along, own = photos @ directions.T, ((photos @ precision) * photos).sum(axis=1)[:, None]
            without = lengths - 2 * shares * along + shares**2 * own
            scores = (along - shares * own) / (sizes - shares) - without / (sizes - shares) ** 2 / 2
            shares = listed * softmax(alone + scores)
    directions /= sizes[:, None]
    offsets = -directions @ centre - lengths / sizes**2 / 2
    return np.column_stack([directions, offsets]).astype(np.float32)
