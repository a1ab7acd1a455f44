"""Accuracy against the number of questions, for each way to order them (Yu et al., Figure 2b)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lookwise.core.answers import Answer, SensorModel, Sighting, read_answer
from lookwise.core.arrays import Floats, Indices
from lookwise.core.boxes import WHOLE_PHOTO
from lookwise.core.knowing import KnowledgeSource, Labels
from lookwise.evaluation.protocols import Measure, credit, mean_measure
from lookwise.reasoning.context import answer_weights
from lookwise.reasoning.metrics import interval
from lookwise.reasoning.scene_search import SceneSearch, Stopping
from lookwise.tasks.dialogue import scene_world

MOST_QUESTIONS, SEEDS = 150, 10
BY_GAIN, BY_CART, _ = ORDERS = ("information gain", "CART order", "random order")
_REPORTED = (10, 20, 60)
_NEAR_FINAL, _EARLY = 0.02, 20

Answers = Sequence[Sequence[bool | list[Sighting]]]
"""For each image and object: whether it is there, or the detector's boxes for it."""


@dataclass(frozen=True)
class Problem:
    scenes: Labels
    objects: Labels
    train: Answers
    train_truth: Indices
    test: Answers
    truth: Indices
    sensor: SensorModel


@dataclass(frozen=True)
class Curve:
    """`right` is (orders, images, questions), and `final` is each image's with all asked."""

    right: Floats
    final: Floats
    searched: float

    @property
    def accuracy(self) -> Floats:
        return self.right.mean(axis=(0, 1))

    def questions_needed(self, images: Indices) -> float:
        """To come within two points of the final accuracy, as a mean over the orders."""
        weights = np.bincount(images, minlength=len(self.final)).astype(np.float32) / len(images)
        is_near = weights @ self.right >= weights @ self.final - _NEAR_FINAL - 1e-6
        return float(
            np.where(is_near.any(axis=1), is_near.argmax(axis=1) + 1, MOST_QUESTIONS).mean()
        )

    def measures(self, baseline: "Curve") -> Iterator[Measure]:
        size = len(self.final)
        for count in (count for count in _REPORTED if count <= self.right.shape[2]):
            yield mean_measure(f"after {count}", self.right[..., count - 1].mean(axis=0))
        yield mean_measure("after all", self.final)
        early = (self.right.mean(axis=0) - baseline.right[0])[:, :_EARLY].mean(axis=1)
        yield mean_measure(f"lead in the first {_EARLY}", early)
        needed = self.questions_needed(np.arange(size))
        yield "questions needed", round(needed, 1), *interval(size, self.questions_needed), size
        yield "view searched", *(round(self.searched, 3),) * 3, size


def scores(answers: Answers) -> Floats:
    """(images, objects): the best score anywhere in the view."""
    best = [[a if isinstance(a, bool) else max(a, default=[0])[0] for a in row] for row in answers]
    return np.array(best, np.float32)


def cart(problem: Problem, seed: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(criterion="entropy", random_state=seed)
    return tree.fit(scores(problem.train), problem.train_truth)


class Trial:
    """One source of knowledge on a problem. Without `where`, boxes are anywhere and unused."""

    def __init__(self, problem: Problem, source: KnowledgeSource, where: bool) -> None:
        self._problem, self._where = problem, where
        self._world = world = scene_world(
            source, tuple(problem.scenes), tuple(problem.objects), problem.sensor
        )
        regions = world.regions if where else [WHOLE_PHOTO] * len(problem.objects)
        self._heights = np.array([region[3] - region[1] for region in regions])
        self._answers = [
            [
                self._placed(read_answer(given, "", region))
                for given, region in zip(row, regions, strict=True)
            ]
            for row in problem.test
        ]
        evidence = [[world.evidence(*pair) for pair in enumerate(row)] for row in self._answers]
        self._log_likelihoods = np.array(
            [[logs for logs, _ in row] for row in evidence], np.float32
        )
        self._there = np.array([[there for _, there in row] for row in evidence], np.float32)
        self._length = min(MOST_QUESTIONS, len(problem.objects))
        self.final = self._right(np.ones_like(self._there))

    def curve(self, order: str) -> Curve:
        size = len(self._problem.objects)
        if order == BY_GAIN:
            return self._curve([[self._chosen(row) for row in self._answers]])
        # The objects that the tree never uses come last, in a random order.
        orders = [np.random.default_rng(seed).permutation(size) for seed in range(SEEDS)]
        if order == BY_CART:
            ranks = (-cart(self._problem, seed).feature_importances_ for seed in range(SEEDS))
            orders = [o[r[o].argsort(kind="stable")] for o, r in zip(orders, ranks, strict=True)]
        return self._curve(orders)

    def _placed(self, answer: Answer) -> Sighting | bool:
        assert answer is not None
        return answer if self._where or isinstance(answer, bool) else Sighting(answer.score)

    def _chosen(self, answers: Sequence[Answer]) -> list[int]:
        """The order in which the product's own dialogue asks, if it is never stopped."""
        prior, costs = np.zeros(len(self._problem.scenes)), np.ones(len(answers))
        search = SceneSearch(self._world, prior, costs, Stopping(self._length, 0, 1))
        while look := search.next_look():
            search.take(look, answers[look.about or 0])
        return list(search.answers)

    def _curve(self, orders: Sequence[Indices | list[list[int]]]) -> Curve:
        images = np.arange(len(self.final))
        right = np.zeros((len(orders), len(images), self._length), np.float32)
        searched = []
        for number, given in enumerate(orders):
            order = np.broadcast_to(np.array(given)[..., : self._length], right.shape[1:])
            asked = np.zeros_like(self._there)
            for count in range(self._length):
                asked[images, order[:, count]] = 1
                right[number, :, count] = self._right(asked)
            searched.append(self._heights[order[:, :_EARLY]].mean())
        return Curve(right, self.final, float(np.mean(searched)))

    def _right(self, asked: Floats) -> Floats:
        world = self._world
        weights = answer_weights(self._there, world.base_rate, world.together, asked)
        return credit((weights[:, None] @ self._log_likelihoods)[:, 0], self._problem.truth)
