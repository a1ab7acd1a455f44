"""The protocols: each splits labelled images, and measures a source on the test part."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats, Indices, normalized
from lookwise.core.errors import DatasetError
from lookwise.core.knowing import KnowledgeSource, Relation, Role
from lookwise.evaluation.problems import (
    HiddenObjects,
    Images,
    Names,
    VerbCases,
    object_names,
    room_split,
    train_and_test,
)
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.reasoning.context import context_table, damping, scene_likelihood
from lookwise.reasoning.metrics import chi_square, group_means, mean_interval, ranks

Measure = tuple[str, float, float, float, int]
"""A metric's name, its value, the ends of its 95% interval, and the sample size."""

Row = tuple[str, list[Measure]]
"""A source's name and its measures."""


@dataclass(frozen=True)
class Protocol:
    train: Images
    measure: Callable[[KnowledgeSource], Iterator[Measure]]


def mean_measure(metric: str, values: Floats) -> Measure:
    low, high = mean_interval(values)
    return metric, round(float(values.mean()), 3), round(low, 3), round(high, 3), len(values)


def _mean_ranks(
    scores: Floats, truth: Indices, groups: Indices, names: tuple[str, str]
) -> Iterator[Measure]:
    found = ranks(scores, truth)
    yield mean_measure(f"rank by {names[0]}", found)
    yield mean_measure(f"rank by {names[1]}", group_means(found, groups))


def context(images: Images) -> Protocol:
    """Hide each object of an image in turn, and rank it among the labels that are not shown."""
    train, test = train_and_test(images)
    objects = object_names(images)
    cases = HiddenObjects.of(test, objects)
    trained = objects.presence(train).sum(axis=0)
    is_rare = trained[cases.hidden] <= np.quantile(trained[np.unique(cases.hidden)], 0.25)

    def measure(source: KnowledgeSource) -> Iterator[Measure]:
        weight = damping(cases.shown.sum(axis=1, keepdims=True), source.redundancy)
        table = context_table(source, objects.labels, objects.labels)
        scores = source.log_prior(Role.OBJECT, objects.labels) + weight * (cases.shown @ table.T)
        scores[cases.shown > 0] = -np.inf
        yield from _mean_ranks(scores, cases.hidden, cases.hidden, ("prediction", "object"))
        rare = group_means(ranks(scores[is_rare], cases.hidden[is_rare]), cases.hidden[is_rare])
        yield mean_measure("rank of the rarest quarter", rare)

    return Protocol(train, measure)


def verbs(images: Images) -> Protocol:
    """Rank each action's verb among all the verbs, given its object."""
    train, test = train_and_test(images)
    cases = VerbCases.of(test, images)

    def measure(source: KnowledgeSource) -> Iterator[Measure]:
        table = source.log_conditional(
            Relation.VERB_OBJECT, cases.objects.labels, cases.verbs.labels
        )
        pairs = cases.object * len(cases.verbs.labels) + cases.verb
        return _mean_ranks(table[cases.object], cases.verb, pairs, ("instance", "pair"))

    return Protocol(train, measure)


def scene_accuracy(
    source: KnowledgeSource, scenes: Names, objects: Names, present: Floats, truth: Indices
) -> Floats:
    scores = scene_likelihood(
        source.presence(scenes.labels, objects.labels), present, source.together(objects.labels)
    )
    return credit(scores, truth)


def credit(scores: Floats, truth: Indices) -> Floats:
    """1 for each row whose true column is best, or a share of 1 for a tie."""
    is_best = scores >= scores.max(axis=1, keepdims=True) - 1e-9
    return is_best[np.arange(len(truth)), truth] / is_best.sum(axis=1)


def rooms(images: Images) -> Protocol:
    """Name the scene from its objects."""
    train, test, _ = room_split(images)
    scenes, objects = Names(image.scene for image in test), object_names(images)
    present, truth = objects.presence(test), scenes.numbers(image.scene for image in test)

    def measure(source: KnowledgeSource) -> Iterator[Measure]:
        yield mean_measure("accuracy", scene_accuracy(source, scenes, objects, present, truth))

    return Protocol(train, measure)


def where(images: Images) -> Protocol:
    """For each object, order the scenes to search; rank the scene that each instance is in."""
    train, test, _ = room_split(images)
    scenes, objects = Names(image.scene for image in test), object_names(test)
    image_rows, found = np.nonzero(objects.presence(test))
    truth = scenes.numbers(image.scene for image in test)[image_rows]

    def measure(source: KnowledgeSource) -> Iterator[Measure]:
        return _mean_ranks(
            source.presence(scenes.labels, objects.labels).T[found],
            truth,
            found,
            ("instance", "object"),
        )

    return Protocol(train, measure)


def agreement(images: Images) -> Protocol:
    """Each conditional's χ² distance from the test images' (eq. 11), as a mean over its rows."""
    train, test = train_and_test(images)
    counts = ImageCounts(count_images(test))
    tables = []
    for relation in Relation:
        given, targets = counts.candidates(relation.given), counts.candidates(relation.target)
        together = (
            counts.images_with(relation, given, targets) if given and targets else np.zeros((0, 0))
        )
        is_other = (
            ~np.eye(len(given), dtype=bool)
            if relation is Relation.OBJECT_OBJECT
            else np.ones_like(together, bool)
        )
        seen = (together * is_other).any(axis=1)
        if seen.any():
            rows = [label for label, is_seen in zip(given, seen, strict=True) if is_seen]
            tables.append(
                (relation, rows, targets, is_other[seen], normalized((together * is_other)[seen]))
            )
    if not tables:
        raise DatasetError("No image has two labels, so there is no conditional to compare.")

    def measure(source: KnowledgeSource) -> Iterator[Measure]:
        for relation, given, targets, is_other, shares in tables:
            language = normalized(source.distribution(relation, given, targets) * is_other)
            yield mean_measure(
                f"χ² of P({relation.target.value} | {relation.given.value})",
                chi_square(shares, language),
            )

    return Protocol(train, measure)
