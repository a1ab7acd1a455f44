"""Fit codebooks and recognisers. Each is judged, and Platt-scaled, on images that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from lookwise.core.answers import score_counts
from lookwise.core.arrays import Floats, Indices, best_first
from lookwise.core.boxes import containment, matches, overlap
from lookwise.core.calibration import Platt
from lookwise.sensors.taught.parts import Shape
from lookwise.sensors.taught.recognisers import Recogniser
from lookwise.sensors.taught.views import Windows, best_windows

_WORDS = {"sift": 200, "opponent": 400, "texture": 128}
_SCENE_PENALTY, _OBJECT_PENALTY = 5.0, 1.0
_ROUNDS, _EXAMPLES_A_ROUND = 3, 400
_LEAST_FIT, _BACKGROUND = 0.35, 0.3


@dataclass(frozen=True)
class Truth:
    """One class's boxes in one photo, and the crowds of it, in which nothing is right or wrong."""

    boxes: Floats
    crowds: Floats

    def is_judged(self, boxes: Floats) -> np.ndarray:
        return containment(boxes, self.crowds).max(axis=1, initial=0) <= 0.5


def fit_codebook(kind: str, samples: Floats) -> Floats:
    clusters = MiniBatchKMeans(
        min(_WORDS[kind], len(samples)), batch_size=2048, max_iter=10, n_init=1, random_state=0
    )
    return clusters.fit(samples).cluster_centers_.astype(np.float32)


def average_precision(scores: Floats, is_right: np.ndarray, wanted: int) -> float:
    """The mean of the precision at each right answer. Those never given count 0."""
    hits = is_right[best_first(scores)]
    return float((np.cumsum(hits) / (1 + np.arange(len(hits))))[hits].sum() / max(wanted, 1))


def judge(found: Sequence[tuple[Floats, Floats]], truths: Sequence[Truth]) -> tuple[Floats, Floats]:
    """From each photo's boxes and scores, best first: all the scores, and which are right."""
    scores, is_right = [], []
    for (boxes, values), truth in zip(found, truths, strict=True):
        right = matches(boxes, truth.boxes)
        counts = right | truth.is_judged(boxes)
        scores.append(values[counts])
        is_right.append(right[counts])
    return np.concatenate(scores), np.concatenate(is_right)


def teach_scenes(
    labels: Sequence[str], method: str, features: Floats, truth: Indices, folds: Indices
) -> list[Recogniser]:
    """An SVM for each scene against the rest: the mean of those that each fold was left out of."""
    weights: Floats = np.zeros((len(labels), features.shape[1]), np.float32)
    scores, biases = np.zeros((len(labels), len(truth))), np.zeros(len(labels))
    for fold in np.unique(folds):
        is_seen = folds != fold
        sides = truth[is_seen] == np.arange(len(labels))[:, None]
        fitted, bias = _fit_svms(features[is_seen], sides, _SCENE_PENALTY)
        scores[:, ~is_seen] = fitted @ features[~is_seen].T + bias[:, None]
        weights, biases = weights + fitted, biases + bias
    count = len(np.unique(folds))
    return [
        _scaled(label, method, weights[at] / count, scores[at] - biases[at] / count, right, wanted)
        for at, label in enumerate(labels)
        for right, wanted in [(truth == at, int((truth == at).sum()))]
    ]


def teach_object(
    label: str, method: str, shape: Shape, photos: Sequence[Windows], truths: Sequence[Truth]
) -> Recogniser | None:
    """The mean of two models, each judged on the other's half. None if no window fits the boxes."""
    order = np.argsort([-len(truth.boxes) for truth in truths], kind="stable")
    models, found, judged = [], [], []
    for seen, unseen in ((order[::2], order[1::2]), (order[1::2], order[::2])):
        model = _fit_latent([photos[at] for at in seen], [truths[at] for at in seen])
        if model is None:
            return None
        models.append(model)
        for at in unseen:
            scores = photos[at].scores(model[0]) + model[1]
            kept = best_windows(photos[at].boxes, scores)
            found.append((photos[at].boxes[kept], scores[kept]))
            judged.append(truths[at])
    weights, bias = (np.mean(part, axis=0) for part in zip(*models, strict=True))
    scores, is_right = judge(found, judged)
    wanted = sum(len(truth.boxes) for truth in truths)
    taught = _scaled(label, method, weights, scores - bias, is_right > 0, wanted)
    best = np.array([taught.platt.probability(s.max(initial=-1e9) - bias) for _, s in found])
    is_there = np.array([len(truth.boxes) > 0 for truth in judged])
    return replace(taught, shape=shape, answers=score_counts(best, is_there))


def _fit_latent(photos: Sequence[Windows], truths: Sequence[Truth]) -> tuple[Floats, float] | None:
    """Latent SVM: each round chooses each object's best window anew, and adds hard negatives."""
    random, share = np.random.default_rng(0), -(-_EXAMPLES_A_ROUND // len(photos))
    overlaps = [overlap(truth.boxes, p.boxes) for p, truth in zip(photos, truths, strict=True)]
    is_spare = [
        (fits.max(axis=0, initial=0) < _BACKGROUND) & truth.is_judged(photo.boxes)
        for photo, truth, fits in zip(photos, truths, overlaps, strict=True)
    ]
    weights, bias, negatives = None, 0.0, []
    for _ in range(_ROUNDS):
        positives = []
        for photo, fits, spare in zip(photos, overlaps, is_spare, strict=True):
            scores = random.random(len(spare)) if weights is None else photo.scores(weights)
            best = fits.max(axis=1, keepdims=True, initial=0)
            is_near = fits >= np.clip(0.85 * best, _LEAST_FIT, 0.7)
            ranks = np.where(is_near, fits if weights is None else scores, -np.inf)
            rows = np.array([row.argmax() for row in ranks[is_near.any(axis=1)]], np.intp)
            positives.append(photo.features(rows, weights))
            # The very hardest windows are one place many times over.
            hard = np.flatnonzero(spare)[best_first(scores[spare], 3 * share)][::3]
            spare[hard] = False
            negatives.append(photo.features(hard, weights))
        good, bad = (
            random.permutation(np.vstack(positives))[:_EXAMPLES_A_ROUND],
            np.vstack(negatives),
        )
        if not (len(good) and len(bad)):
            return None
        sides = np.arange(len(good) + len(bad))[None] < len(good)
        (weights,), (bias,) = _fit_svms(np.vstack([good, bad]), sides, _OBJECT_PENALTY)
    assert weights is not None
    return weights, bias


def _fit_svms(features: Floats, sides: np.ndarray, penalty: float) -> tuple[Floats, Floats]:
    """Weights and a bias for each row of `sides`. Features get unit spread, to suit one penalty."""
    centre = features.mean(axis=0)
    centred = features - centre
    spread = max(float(np.square(centred).sum(axis=1).mean()), 1e-12)
    kernel = (centred @ centred.T).astype(np.float64) / spread
    weights, biases = [], []
    for side in sides:
        balance = {False: 1, True: ((~side).sum() / side.sum()) ** 0.5}
        svm = SVC(C=penalty, kernel="precomputed", class_weight=balance).fit(kernel, side)
        weights.append(svm.dual_coef_[0].astype(np.float32) @ centred[svm.support_] / spread)
        biases.append(svm.intercept_[0] - weights[-1] @ centre)
    return np.array(weights), np.array(biases)


def _scaled(
    label: str,
    method: str,
    weights: Floats,
    scores: Floats,
    is_right: np.ndarray,
    wanted: int,
) -> Recogniser:
    """Platt's sigmoid, with his softened targets, which keep a few examples from being certain."""
    right, wrong = is_right.sum(), (~is_right).sum()
    targets = np.where(is_right, (right + 1) / (right + 2), 1 / (wrong + 2))
    platt, centre = Platt(0.0, -10.0), scores.mean() if len(scores) else 0.0
    if right:
        fit = LogisticRegression(C=1e3).fit(
            np.tile(scores - centre, 2)[:, None],
            np.repeat([1, 0], len(scores)),
            np.concatenate([targets, 1 - targets]),
        )
        # A slope below 0 is chance, and would put the worst windows first.
        slope = max(float(fit.coef_[0, 0]), 1e-3)
        platt = Platt(slope, float(fit.intercept_[0] - slope * centre))
    logits = np.where(is_right, -1, 1) * (platt.slope * scores + platt.offset)
    quality = average_precision(scores, is_right, wanted)
    return Recogniser(label, method, weights, platt, quality, float(np.logaddexp(0, logits).sum()))
