"""Fit the blend's few weights on training splits. No label's own statistics reach the pack."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from lookwise.core.arrays import Floats, log_sum_exp
from lookwise.core.knowing import OBJECTS_IN_VIEW, Labels, Relation, Role
from lookwise.evaluation.problems import HiddenObjects, Images, Names, VerbCases, object_names
from lookwise.knowledge.blend import Blend
from lookwise.knowledge.blend_features import PAIR_FEATURES, Side
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.vocabularies import default_labels
from lookwise.reasoning.context import damping

Weights = dict[str, Any]
Loss = Callable[[torch.Tensor], torch.Tensor]

# From 0, which counts every prediction alike, to 1, which counts every object alike.
_BALANCE = 0.85

OBJECT_PRIORS = [
    "mentions", "in captions", "a place in captions", "a place", "an object",
    "found somewhere", "artifact", "seen in scenes", "next to scenes",
    "shown in scenes", "contained in scenes", "detected in scenes",
    "siglip near scenes", "owlvit near scenes", "meaning near scenes",
]  # fmt: skip
SCENE_PAIRS = [
    "window", "caption window", "coordinated", "placed", "conceptnet", "at location", "siglip",
    "look alike", "owlvit", "meaning", "same uses", "both indoors", "both natural", "holds",
    "held by", "next to", "shows", "shown by", "contains", "contained by",
]  # fmt: skip
CONTEXT_PAIRS = [
    "window", "caption window", "coordinated", "placed", "typedm", "siglip", "look alike", "owlvit",
    "meaning", "same word", "same uses", "same places", "other places", "same places if common",
    "both indoors", "both natural", "next to", "next to it", "shows", "shown by", "contains",
    "contained by",
]  # fmt: skip
VERB_PAIRS = ["done to the like", "caption window", "is used to"]
VERB_PRIORS = ["mentions", "preposition", "being done", "often done"]


class _Model:
    """The features of one table, and its scores for given weights."""

    def __init__(
        self,
        mined: Mined,
        relation: Relation,
        given: Labels,
        targets: Labels,
        names: tuple[list[str], list[str]],
    ) -> None:
        rows, columns = Side(mined, given, relation.given), Side(mined, targets, relation.target)
        self._pairs = _stacked([PAIR_FEATURES[name](rows, columns) for name in names[0]])
        self._priors = _stacked([columns.prior_feature(name) for name in names[1]])
        self._priors -= self._priors.mean(dim=0)

    def pair(self, weights: torch.Tensor) -> torch.Tensor:
        return self._pairs @ weights[: self._pairs.shape[-1]]

    def prior(self, weights: torch.Tensor) -> torch.Tensor:
        return self._priors @ weights[self._pairs.shape[-1] :]


def _stacked(features: Sequence[Floats]) -> torch.Tensor:
    return torch.from_numpy(np.stack(features, axis=-1).astype(np.float32))


def _minimise(losses: Sequence[Loss], names: tuple[list[str], list[str]]) -> Weights:
    weights = torch.zeros(len(names[0]) + len(names[1]), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        value = sum((loss(weights) for loss in losses), 3e-4 * weights.square().sum())
        value.backward()
        return value

    optimiser.step(step)
    values = [round(value, 3) for value in weights.tolist()]
    return {
        "pair": dict(zip(names[0], values, strict=False)),
        "prior": dict(zip(names[1], values[len(names[0]) :], strict=True)),
    }


def fit_verbs(mined: Mined, train: Images) -> Weights:
    cases = VerbCases.of(train, train)
    names = (VERB_PAIRS, VERB_PRIORS)
    model = _Model(mined, Relation.VERB_OBJECT, cases.objects.labels, cases.verbs.labels, names)
    counts = np.zeros((len(cases.objects.labels), len(cases.verbs.labels)))
    np.add.at(counts, (cases.object, cases.verb), 1)
    # Between counting every instance and counting every pair once.
    target = torch.from_numpy(counts**0.4 / (counts**0.4).sum())
    return _minimise(
        [lambda w: -(target * (model.pair(w) + model.prior(w)).log_softmax(dim=1)).sum()], names
    )


def fit_scenes(mined: Mined, sets: Sequence[Images]) -> Weights:
    """Presence should match the images' shares, and tell each set's scenes apart."""
    names = (SCENE_PAIRS, OBJECT_PRIORS)
    return _minimise([_scene_loss(mined, images, names) for images in sets], names)


def _scene_loss(mined: Mined, images: Images, names: tuple[list[str], list[str]]) -> Loss:
    sizes, taken = Counter(image.scene for image in images), Counter[str | None]()
    chosen = []
    for image in images:
        taken[image.scene] += 1
        chosen += [image] if sizes[image.scene] >= 14 and taken[image.scene] <= 30 else []
    scenes, objects = Names(image.scene for image in chosen), object_names(images)
    reference = default_labels(Role.OBJECT)
    model = _Model(
        mined, Relation.OBJECT_SCENE, scenes.labels, [*reference, *objects.labels], names
    )
    present = torch.from_numpy(objects.presence(chosen))
    truth = torch.from_numpy(scenes.numbers(image.scene for image in chosen))
    weight = torch.from_numpy(damping(present.sum(dim=1, keepdim=True).numpy(), Blend.redundancy))

    def loss(weights: torch.Tensor) -> torch.Tensor:
        scores = model.pair(weights) + model.prior(weights)
        rates = (
            OBJECTS_IN_VIEW
            * (scores[:, len(reference) :] - scores[:, : len(reference)].logsumexp(1, True)).exp()
        )
        presence = (-torch.expm1(-rates)).clamp(1e-6, 0.95)
        likelihood = present @ presence.log().T + (1 - present) @ torch.log1p(-presence).T
        return (
            functional.cross_entropy(likelihood * weight * 2, truth)
            - 0.03 * likelihood.gather(1, truth[:, None]).mean()
        )

    return loss


def fit_context(mined: Mined, sets: Sequence[Images]) -> Weights:
    """Minimises a smooth mean rank, with rare objects counted up."""
    names = (CONTEXT_PAIRS, OBJECT_PRIORS)
    losses = []
    for images in sets:
        objects = object_names(images)
        cases = HiddenObjects.of(images, objects)
        # Common objects are subsampled, which both counts rare ones up and saves time.
        sizes = np.bincount(cases.hidden)[cases.hidden]
        chance = np.minimum(1, (20 / sizes) ** _BALANCE)
        kept = np.random.default_rng(0).random(len(sizes)) < chance
        model = _Model(mined, Relation.OBJECT_OBJECT, objects.labels, objects.labels, names)
        losses.append(_context_loss(model, cases.shown[kept], cases.hidden[kept]))
    return with_total(mined, _minimise(losses, names), Role.OBJECT)


def _context_loss(model: _Model, shown_objects: Floats, hidden_objects: np.ndarray) -> Loss:
    shown, hidden = torch.from_numpy(shown_objects), torch.from_numpy(hidden_objects)
    damped = shown * torch.from_numpy(
        damping(shown_objects.sum(axis=1, keepdims=True), Blend.redundancy)
    )

    def loss(weights: torch.Tensor) -> torch.Tensor:
        scores = model.prior(weights) + damped @ model.pair(weights).T - 1e4 * shown
        outranked = torch.sigmoid(2 * (scores - scores.gather(1, hidden[:, None]))).mean()
        return 0.3 * functional.cross_entropy(scores, hidden) + 5 * outranked

    return loss


def with_total(mined: Mined, weights: Weights, role: Role) -> Weights:
    """Add what turns the prior's scores into log-probabilities over the default vocabulary."""
    side = Side(mined, default_labels(role), role)
    scores = np.sum(
        [weight * side.prior_feature(name) for name, weight in weights["prior"].items()], axis=0
    )
    return weights | {"log_total": round(float(log_sum_exp(scores)), 3)}


def scene_verb_weights(mined: Mined) -> Weights:
    """No labels pair verbs with scenes, so these weights are set, not fitted."""
    weights = {
        "pair": {"window": 0.4, "caption window": 0.4, "is where people": 0.5},
        "prior": {"done in scenes": 0.5, "in captions": 0.3},
    }
    return with_total(mined, weights, Role.VERB)
