"""The mathematics, against brute force on toy worlds."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from lookwise.core.arrays import best_first, softmax
from lookwise.core.boxes import overlap, to_pixels
from lookwise.core.calibration import Alternatives, BoxWeights, ClueWeights, EnergyWeights, Platt
from lookwise.core.errors import SensorError
from lookwise.core.labels import Phrase
from lookwise.core.looks import Detections, Glance, Look
from lookwise.core.results import rounded
from lookwise.reasoning import metrics
from lookwise.reasoning.actions import ActionKnowledge, ActionModel, fit_weights, weight_grid
from lookwise.reasoning.box_clues import BoxContext
from lookwise.reasoning.context import scene_likelihood
from lookwise.reasoning.driver import run_dialogues
from lookwise.reasoning.objects import ObjectModel

seeds = st.integers(0, 10_000).map(np.random.default_rng)


def toy_actions(random, weights, shortlist=12):
    """Three verbs, four objects and two scenes."""
    tables = [random.dirichlet(np.ones(size), rows) for rows, size in ((4, 3), (2, 4), (2, 3))]
    verbs, objects = np.array(list(product(range(3), range(4)))).T
    knowledge = ActionKnowledge(
        verbs, objects, np.log(tables[0][objects, verbs]), *tables[1:], np.zeros(3, int)
    )
    seen = [random.dirichlet(np.ones(size)) for size in (2, 4, 12)]
    asked = []

    def phrases(actions):
        asked.extend(actions)
        return np.log(seen[2])[actions]

    glance = Glance(
        np.empty(0), np.log(seen[0]), np.log(seen[1]), np.empty(0), phrases, 9, -9, 1, np.ones(1)
    )
    model = ActionModel(
        lambda at: Phrase("", "", None, None, None), knowledge, EnergyWeights(*weights),
        Alternatives(1, 0, 50), shortlist, np.zeros(12), *[np.empty(0, int)] * 2, Platt(1, 0),
    )  # fmt: skip
    return model, glance, tables, seen, asked


@given(seeds)
def test_action_scores_are_the_papers_product_of_factors(random):
    w = random.dirichlet(np.ones(5))
    model, glance, (verb_object, object_scene, verb_scene), (scenes, objects, phrases), _ = (
        toy_actions(random, w)
    )
    expected = np.array([
        objects[o] ** w[0]
        * sum(object_scene[s, o] * scenes[s] for s in range(2)) ** w[1]
        * verb_object[o, v] ** w[2]
        * sum(verb_scene[s, v] * scenes[s] for s in range(2)) ** w[3]
        * phrases[4 * v + o] ** w[4]
        for v, o in product(range(3), range(4))
    ])  # fmt: skip
    assert model.judge(glance).probabilities == pytest.approx(expected / expected.sum())


def test_only_the_shortlist_is_scored_as_phrases():
    model, glance, *_, asked = toy_actions(np.random.default_rng(0), [0.2] * 5, shortlist=3)
    assert len(model.judge(glance).actions) == len(asked) == 3


def test_the_grid_is_the_papers():
    grid = weight_grid(4)
    assert len(grid) == 282
    assert np.allclose(grid.sum(axis=1), 1)
    assert grid.max() == 0.9


@given(seeds)
def test_grid_search_finds_the_lowest_average_rank(random):
    factors, truth = random.normal(size=(6, 3, 8)).astype(np.float32), random.integers(8, size=6)

    def average_rank(weights):
        return np.mean(
            [rankdata(-(weights @ rows))[at] for rows, at in zip(factors, truth, strict=True)]
        )

    found = fit_weights(factors, np.eye(8, dtype=bool)[truth])
    assert average_rank(found) == min(map(average_rank, weight_grid(3)))


@given(seeds)
def test_certain_answers_give_the_naive_bayes_posterior(random):
    presence, answers = random.uniform(0.05, 0.95, (3, 5)), random.integers(2, size=5)
    joint = np.prod(np.where(answers, presence, 1 - presence), axis=1)
    apart = np.zeros((len(answers),) * 2)
    assert softmax(scene_likelihood(presence, answers / 1, apart)) == pytest.approx(
        joint / joint.sum()
    )


@given(seeds)
def test_ranks_average_their_ties(random):
    scores, truth = random.integers(3, size=(5, 6)), random.integers(6, size=5)
    assert metrics.ranks(scores, truth).tolist() == [
        rankdata(-row)[at] for row, at in zip(scores, truth, strict=True)
    ]


def test_chi_square_sums_over_the_images_support():
    distance = metrics.chi_square(np.array([0.5, 0.5, 0]), np.array([0.25, 0.25, 0.5]))
    assert distance == pytest.approx(0.25)


@given(st.lists(st.integers(0, 5), max_size=12), st.integers(1, 14))
def test_the_best_few_are_the_start_of_a_stable_sort(scores, most):
    assert (
        best_first(np.array(scores), most).tolist()
        == sorted(range(len(scores)), key=lambda at: -scores[at])[:most]
    )


@given(st.floats(0, 1))
def test_rounding_never_raises_a_probability(probability):
    assert probability * 0.999 <= rounded(probability) <= probability * (1 + 1e-9)


@given(seeds)
def test_overlap_equals_counting_pixels(random):
    boxes = np.sort(random.integers(12, size=(2, 2, 2)), axis=1).reshape(2, 4) + np.array(
        [0, 0, 1, 1]
    )
    masks = np.zeros((2, 13, 13), bool)
    for mask, (left, top, right, bottom) in zip(masks, boxes, strict=True):
        mask[top:bottom, left:right] = True
    assert overlap(boxes / 1, boxes / 1)[0, 1] == pytest.approx(
        masks.all(axis=0).sum() / masks.any(axis=0).sum()
    )


def test_a_box_keeps_a_pixel_even_in_the_smallest_photo():
    assert to_pixels((0.9, 0.9, 1.0, 0.91), 1, 1) == (0, 0, 1, 1)


PERSON, HORSE, PONY, CAT = range(4)


def settled(rows, animals=None, whole_image=(-9, -9, -9, -9)):
    labels, logits, boxes = map(np.array, zip(*rows, strict=True))
    model = ObjectModel(
        ["person", "horse", "pony", "cat"],
        PERSON,
        BoxWeights(1, 0, 0, 0),
        ClueWeights(0, 0, 0, 0, 0, 0),
        BoxContext(np.zeros((4, 4)), np.ones((1, 4))),
        np.arange(4),
        animals,
    )
    flat = np.zeros(1)
    glance = Glance(flat, flat, np.array(whole_image), flat, None, 0, 0, 1, flat)
    found = model.settle([Detections(boxes, labels, logits / 1, np.zeros(len(rows)))], glance, 0.5)
    return [model.names[label] for label in found.labels]


def test_duplicates_go_but_a_users_labels_do_not_compete():
    rows = [
        (HORSE, 3, (0, 0, 0.4, 0.4)),
        (HORSE, 2, (0, 0, 0.4, 0.42)),
        (PONY, 1, (0, 0, 0.4, 0.4)),
        (HORSE, 0.5, (0.5, 0.5, 0.9, 0.9)),
    ]
    assert settled(rows) == ["horse", "pony", "horse"]
    assert settled(rows, np.array([False, True, True, True])) == ["horse", "horse"]


def test_no_default_animal_lands_on_a_person_but_a_held_cat_stays():
    animals, person = np.array([False, True, True, True]), (PERSON, 1, (0.2, 0.1, 0.8, 0.9))
    assert settled([person, (HORSE, 5, (0.2, 0.1, 0.8, 0.88))], animals, (0, 0, 0, 0)) == ["person"]
    assert settled([person, (CAT, 2, (0.4, 0.4, 0.6, 0.6))], animals) == ["person"]
    assert settled([person, (CAT, 2, (0.4, 0.4, 0.6, 0.6))], animals, (0, -9, -9, 0)) == [
        "cat",
        "person",
    ]


class Scripted:
    def __init__(self, *sensors):
        self.plan, self.answers = [Look(name) for name in sensors], []

    def next_look(self):
        return self.plan[0] if self.plan else None

    def take(self, look, answers):
        self.plan.remove(look)
        self.answers.append(answers)


class Echo:
    def __init__(self):
        self.batches = []

    def look(self, views):
        self.batches.append(len(views))
        return [subject for subject, _ in views if subject]


def test_the_driver_batches_looks_and_routes_their_answers():
    steppers, sensors = (
        [Scripted("a", "b"), Scripted("a"), Scripted("a", "b", "a")],
        {"a": Echo(), "b": Echo()},
    )
    run_dialogues(list(zip(steppers, "xyz", strict=True)), sensors)
    assert ["".join(stepper.answers) for stepper in steppers] == ["xx", "y", "zzz"]
    assert (sensors["a"].batches, sensors["b"].batches) == ([3, 1], [2])
    with pytest.raises(SensorError, match="0 answers to 1 looks"):
        run_dialogues([(Scripted("a"), "")], sensors)
