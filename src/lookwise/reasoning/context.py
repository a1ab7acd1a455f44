"""What knowledge alone says about objects, scenes and places. Each function gives log scores."""

from typing import Any

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.knowing import KnowledgeSource, Labels, Relation, Role

# Knowing the object, the scene adds only part of what it would say alone.
_SCENE_GIVEN_OBJECT = 0.5
_OVERLOOKED = 0.05


def damping(observations: Floats | float, redundancy: float) -> Floats:
    """What each of so many correlated observations counts for."""
    return np.maximum(observations, 1.0) ** -redundancy


def context_table(source: KnowledgeSource, candidates: Labels, others: Labels) -> Floats:
    """log P(other | candidate) / P(other), as (candidates, others)."""
    conditional = source.log_conditional(Relation.OBJECT_OBJECT, candidates, others)
    return conditional - source.log_prior(Role.OBJECT, others)


def mutual_lift(source: KnowledgeSource, labels: Labels) -> Floats:
    """The mean of `context_table` both ways."""
    table = context_table(source, labels, labels).astype(np.float32)
    return (table + table.T) / 2


def objects_in_context(
    source: KnowledgeSource, candidates: Labels, near: Labels, scene: Labels
) -> Floats:
    """Le et al.'s eq. 8, with P(object | scene) for the prior when the scene is known."""
    if scene:
        scores = source.log_conditional(Relation.OBJECT_SCENE, scene, candidates)[0]
    else:
        scores = source.log_prior(Role.OBJECT, candidates)
    if near:
        weight = damping(len(near) + len(scene), source.redundancy)
        scores = scores + weight * context_table(source, candidates, near).sum(axis=1)
    return scores


def verbs_in_context(
    source: KnowledgeSource, candidates: Labels, object_: Labels, scene: Labels
) -> Floats:
    scores = prior = source.log_prior(Role.VERB, candidates)
    if object_:
        scores = source.log_conditional(Relation.VERB_OBJECT, object_, candidates)[0]
    if scene:
        lift = source.log_conditional(Relation.VERB_SCENE, scene, candidates)[0] - prior
        scores = scores + lift * (_SCENE_GIVEN_OBJECT if object_ else 1)
    return scores


def answer_weights(there: Floats, base_rate: Floats, together: Floats, asked: Any = 1) -> Floats:
    """What each answer counts for, given the others: two that always agree count as one.

    `there` is how surely each object is there, for one row of answers or many. That a rare object
    is missing tells little, and so takes little from the others.
    """
    there, missing = asked * there, asked * (1 - there)
    telling = missing * np.minimum(2 * base_rate, 1)
    return there / (1 + there @ together) + missing / (1 + telling @ together)


def scene_likelihood(presence: Floats, answers: Floats, together: Floats) -> Floats:
    """log P(answers | scene), up to a constant, for one row of answers or many.

    `presence` is P(object | scene) as (scenes, objects). An answer is the probability that the
    object is there, judged without knowing the scene, so it counts against the object's base rate.
    """
    base_rate = presence.mean(axis=0)
    there = answers[..., None, :]
    ratios = there * presence / base_rate + (1 - there) * (1 - presence) / (1 - base_rate)
    weights = answer_weights(answers, base_rate, together)
    return np.einsum("...so,...o->...s", np.log(ratios), weights)


def places_to_search(presence: Floats, searched: np.ndarray) -> Floats:
    """A place that was searched keeps a small chance, below that of every other place."""
    if searched.all():
        return np.log(presence)
    overlooked = _OVERLOOKED * presence / presence.max() * presence[~searched].min()
    return np.log(np.where(searched, overlooked, presence))
