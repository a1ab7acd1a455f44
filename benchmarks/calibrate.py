"""Fit `lookwise/data/calibration.json`: python benchmarks/calibrate.py DATA

It uses the training splits, and the first half of each class of a set that has none.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from detections import dataset_path, owlvit, results_path
from photo_sets import action_classes, class_folders, coco_boxes, is_accepted, posing_photos
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, logsumexp
from sklearn.linear_model import LogisticRegression

import lookwise
from lookwise.core.answers import SensorModel
from lookwise.core.arrays import Floats
from lookwise.core.boxes import area, overlap
from lookwise.core.calibration import (
    Alternatives,
    BoxWeights,
    Calibration,
    ClueWeights,
    EnergyWeights,
    PersonWeights,
    Platt,
    SalienceWeights,
    SceneWeights,
)
from lookwise.core.labels import plain_name
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, Glance, Look
from lookwise.core.progress import no_progress
from lookwise.datasets.class_folders import ClassFolders
from lookwise.evaluation.photo_vectors import PhotoVectors
from lookwise.knowledge.vocabularies import default_scenes
from lookwise.media.photos import read_photo
from lookwise.reasoning.actions import ActionModel, fit_weights
from lookwise.reasoning.objects import LEAST_PROBABILITY
from lookwise.runtime.label_lists import read_labels
from lookwise.sensors.siglip import DEFAULT_MODEL, Siglip
from lookwise.tasks.fitted import CALIBRATION_FILE, load_calibration
from lookwise.tasks.rescore import gather_clues, log_odds
from lookwise.tasks.see_setup import Lists, Setup

# How often a user's list is taken to miss the right label.
MISSING = 0.06
# How many of the photos with people are taken to show them only posing.
POSING = 0.15
SOFTNESS = 0.5
# Other detectors may need less help than the one that rescoring is fitted on.
OTHER_DETECTORS = 0.6
# Set by reading results. Stanford 40 has no class for a posture, so a fit would bar them outright.
POSTURE = -2.0


class Bench:
    """The product's own sensors and models, on image embeddings that are computed once."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self.calibration = load_calibration()
        self.embeddings = PhotoVectors(Siglip())

    def setup(self, kind: str, source: Any = None, **lists: Any) -> Setup:
        labels = Lists(**{name: read_labels(texts) for name, texts in lists.items()})
        source = source or lookwise.Knowledge.load().source
        return Setup(labels, [kind], DEFAULT_MODEL, source, self.calibration, no_progress)

    def glances(self, setup: Setup, paths: Sequence[Path]) -> list[Glance]:
        return list(map(setup.image_text_sensor().glance, self.embeddings(paths)))


def fitted(loss: Callable[[Floats], float], size: int) -> list[float]:
    weights = minimize(lambda w: loss(w) + 1e-4 * w @ w, np.zeros(size), method="BFGS").x
    return [round(float(weight), 3) for weight in weights]


def logistic(features: Floats, truth: np.ndarray, weights: Floats | None = None) -> list[float]:
    signs = np.where(truth, -1, 1)
    return fitted(
        lambda w: np.average(np.logaddexp(0, signs * (features @ w)), weights=weights),
        features.shape[1],
    )


def choice_loss(scores: Floats, correct: np.ndarray) -> float:
    return float(-logsumexp(log_softmax(scores, axis=1), b=correct, axis=1).mean())


def closed_lists(sets: Sequence[tuple[Floats, Floats, np.ndarray]]) -> tuple[Alternatives, float]:
    """From (scores, other evidence, truth), with the weight of the other evidence.

    Taking the right label out of a list shows what a miss looks like.
    """
    marked = [(scores, np.eye(scores.shape[1], dtype=bool)[truth]) for scores, _, truth in sets]
    sharpness, weight = fitted(
        lambda w: sum(
            choice_loss(w[0] * scores + w[1] * other, right)
            for (scores, other, _), (_, right) in zip(sets, marked, strict=True)
        ),
        2,
    )
    covered = np.concatenate([logsumexp(scores, axis=1) for scores, _ in marked])
    missed = np.concatenate([logsumexp(scores, b=~right, axis=1) for scores, right in marked])
    totals, is_covered = np.concatenate([covered, missed]), np.repeat([True, False], len(covered))
    features = np.stack([totals, np.ones(len(totals))], axis=1)
    coverage = logistic(features, is_covered, np.where(is_covered, 1 - MISSING, MISSING))
    return Alternatives(sharpness, *coverage), weight


def fit_default_scenes(bench: Bench, photos: ClassFolders, sharpness: float) -> float:
    """The objects' weight when there is no list. A scene is right if its name holds the class's."""
    setup = bench.setup("scenes")
    names = [" ".join(scene.label.names) for scene in default_scenes()]
    right = np.array([[plain_name(c) in name for name in names] for c in photos.classes])
    kept = np.flatnonzero(right[photos.truth].any(axis=1))
    glances = bench.glances(setup, [photos.paths[at] for at in kept])
    seen, by_objects = np.array([(g.scenes, setup.scenes.by_objects(g)) for g in glances]).swapaxes(
        0, 1
    )
    return fitted(
        lambda w: choice_loss(sharpness * seen + w * by_objects, right[photos.truth[kept]]), 1
    )[0]


def action_factors(model: ActionModel, glances: Sequence[Glance]) -> Floats:
    whole = replace(model, shortlist=model.size)
    return np.stack([whole.log_factors(glance)[1] for glance in glances]).astype(np.float32)


def grid_problem(
    bench: Bench, source: Any = None
) -> tuple[Setup, list[Path], np.ndarray, np.ndarray]:
    """The set-up, the photos, which pair is right for each, and their halves."""
    photos, classes = (
        class_folders(bench.data / "photos/stanford40"),
        action_classes(bench.data),
    )
    lists = {name: bench.data / "actions" / f"{name}.txt" for name in ("verbs", "objects")}
    setup = bench.setup("actions", source, **lists)
    verbs, objects = ([label.text for label in read_labels(path)] for path in lists.values())
    rows = [classes[photos.classes[number]] for number in photos.truth]
    kept = [at for at, row in enumerate(rows) if row["verb"]]
    correct = np.zeros((len(kept), len(verbs), len(objects)), bool)
    for photo, at in enumerate(kept):
        correct[photo, verbs.index(rows[at]["verb"]), objects.index(rows[at]["object"])] = True
    return (
        setup,
        [photos.paths[at] for at in kept],
        correct.reshape(len(kept), -1),
        photos.halves[kept],
    )


def open_problem(
    bench: Bench, source: Any = None
) -> tuple[Setup, list[Path], np.ndarray, np.ndarray]:
    photos, classes = (
        class_folders(bench.data / "photos/stanford40"),
        action_classes(bench.data),
    )
    setup = bench.setup("actions", source)
    phrases = [setup.actions.phrase(at) for at in range(setup.actions.size)]
    correct = [
        [is_accepted(classes[name]["accepted"], p.verb, p.object) for p in phrases]
        for name in photos.classes
    ]
    return setup, photos.paths, np.array(correct)[photos.truth], photos.halves


def fit_actions(
    factors: Floats, features: Floats, correct: np.ndarray
) -> tuple[SalienceWeights, EnergyWeights, float]:
    """Salience by likelihood, then the energies by Le et al.'s grid search, then the sharpness."""
    leading = np.argsort(-factors[:, 4] - 0.3 * factors[:, 2], axis=1)[:, :150]
    right = np.take_along_axis(correct, leading, axis=1)
    has_right = right.any(axis=1)
    own = np.take_along_axis(factors[:, [4, 2]], leading[:, None], axis=2).transpose(0, 2, 1)
    inputs = np.concatenate([own, features[leading]], axis=2)[has_right]
    posture = SalienceWeights._fields.index("posture")
    inputs[..., 0] += POSTURE * inputs[..., 2 + posture]
    inputs[..., 2 + posture] = 0
    phrase, _, *others = fitted(
        lambda w: choice_loss(inputs @ w, right[has_right]), inputs.shape[2]
    )
    salience = np.round(np.array(others) / phrase, 3)
    salience[posture] = POSTURE * features[:, posture].any()
    factors = factors.copy()
    factors[:, 4] += features @ salience
    energies = fit_weights(factors, correct, SOFTNESS)
    scores = np.einsum("e,pea->pa", energies, factors)
    # The sharpness is fitted to whether the top action is right, since that is what is read.
    is_right = correct[np.arange(len(scores)), scores.argmax(axis=1)]

    def loss(sharpness: Floats) -> float:
        top = np.exp(log_softmax((1 + sharpness) * scores, axis=1).max(axis=1)) * 0.98
        return float(-np.log(np.where(is_right, top, 1 - top)).mean())

    return (
        SalienceWeights(*salience.tolist()),
        EnergyWeights(*energies.tolist()),
        round(1 + fitted(loss, 1)[0], 3),
    )


def fit_person(bench: Bench, stanford: Sequence[Path]) -> PersonWeights:
    sizes = {
        path: max((area(box) for name, box in found if name == "person"), default=0)
        for path, found in coco_boxes(bench.data, "train").items()
    }
    truth = {path: size > 0 for path, size in sizes.items() if size == 0 or size > 0.02}
    truth |= dict.fromkeys(stanford[::3], True)
    columns = []
    for unit in np.eye(3).tolist():
        bench.calibration = replace(bench.calibration, person=PersonWeights(*unit))
        columns.append(
            [glance.person for glance in bench.glances(bench.setup("scenes"), list(truth))]
        )
    is_person = np.array(list(truth.values()))
    balanced = np.where(is_person, 1 - is_person.mean(), is_person.mean())
    return PersonWeights(*logistic(np.array(columns).T, is_person, balanced))


def fit_posing(bench: Bench, busy: Sequence[Path]) -> Platt:
    setup = bench.setup("scenes")
    photos = [
        (read_photo(image, 720), Look(IMAGE_TEXT)) for image in posing_photos(bench.data)[::2]
    ]
    glances = [*setup.image_text_sensor().look(photos), *bench.glances(setup, busy)]
    features = np.array([(glance.posing, 1) for glance in glances])
    is_posing = np.arange(len(glances)) < len(photos)
    weights = np.where(is_posing, POSING / len(photos), (1 - POSING) / len(busy))
    return Platt(*logistic(features, is_posing, weights))


def is_hit(boxes: Floats, names: Sequence[str], known: Sequence[tuple[str, Floats]]) -> list[bool]:
    """Whether each box, best first, is the first to match a labelled one."""
    unmatched, hits = list(known), []
    for box, label in zip(boxes, names, strict=True):
        fits = [
            (name == label) * overlap(box[None], other[None])[0, 0] for name, other in unmatched
        ]
        hits.append(max(fits, default=0) > 0.5)
        if hits[-1]:
            unmatched.pop(int(np.argmax(fits)))
    return hits


def fit_detector(bench: Bench) -> tuple[BoxWeights, ClueWeights, SensorModel]:
    labelled = coco_boxes(bench.data, "train")
    setup = bench.setup("objects", objects=bench.data / "vocabularies/coco80.txt")
    detector, model = setup.detector_sensor(), setup.objects
    rows, truth, labels, present = [], [], [], []
    for (path, known), glance in zip(
        labelled.items(), bench.glances(setup, list(labelled)), strict=True
    ):
        detections = detector.look([(read_photo(path, 720), Look(DETECTOR))])
        found, features = model.features(detections, glance, LEAST_PROBABILITY)
        # Across classes, the scene's weight would learn only which things COCO annotates well.
        features[:, len(BoxWeights._fields) + ClueWeights._fields.index("scene")] = 0
        rows.append(features)
        labels.append(found.labels)
        present += [name in dict(known) for name in model.names]
        truth += is_hit(found.boxes, [model.names[label] for label in found.labels], known)
    weights = logistic(np.concatenate(rows), np.array(truth))
    best = np.zeros((len(rows), len(model.names)))
    for scores, features, of_boxes in zip(best, rows, labels, strict=True):
        np.maximum.at(scores, of_boxes, expit(features @ np.array(weights)))
    own = len(BoxWeights._fields)
    return (
        BoxWeights(*weights[:own]),
        ClueWeights(*weights[own:]),
        SensorModel.fit(best.ravel(), present),
    )


def fit_rescoring(bench: Bench) -> ClueWeights:
    """On OWL-ViT's own results. AP ranks within a class, so each gets a throwaway offset."""
    found = lookwise.open_dataset(
        results_path(bench.data, "train", owlvit), dataset=dataset_path(bench.data, "train")
    )
    source, folder = lookwise.Knowledge.load().source, bench.data / "photos/coco/train"
    clues, _ = gather_clues(found, source, folder, no_progress)
    labelled, truth = coco_boxes(bench.data, "train").values(), np.zeros(len(found), bool)
    for rows, known in zip(found.rows_by_image(), labelled, strict=True):
        names = [found.labels[label] for label in found.label[rows]]
        truth[rows] = is_hit(found.fractions()[rows], names, known)
    features = np.column_stack(
        [log_odds(found.scores), clues, 3 * np.eye(len(found.labels))[found.label]]
    )
    rarity = 1 / (np.bincount(found.label, truth) + 3)[found.label]
    fit = LogisticRegression(max_iter=1000).fit(features, truth, rarity / rarity.mean()).coef_[0]
    return ClueWeights(*(OTHER_DETECTORS * fit[1 : 1 + clues.shape[1]] / fit[0]).round(3).tolist())


def first_half(photos: ClassFolders) -> tuple[list[Path], np.ndarray]:
    return photos.half(0).paths, photos.half(0).truth


def calibrate(bench: Bench, keep_boxes: bool) -> Calibration:
    sun22, scene15, stanford = (
        class_folders(bench.data / "photos" / name)
        for name in ("sun22/train", "scene15", "stanford40")
    )
    scene_sets = []
    for classes, (paths, truth) in (
        (sun22.classes, (sun22.paths, sun22.truth)),
        (scene15.classes, first_half(scene15)),
    ):
        setup = bench.setup("scenes", scenes=classes)
        glances = bench.glances(setup, paths)
        by_objects = np.array([setup.scenes.by_objects(glance) for glance in glances])
        scene_sets.append((np.array([glance.scenes for glance in glances]), by_objects, truth))
    scenes, by_objects = closed_lists(scene_sets)
    paths, truth = first_half(stanford)
    glances = bench.glances(bench.setup("actions", actions=stanford.classes), paths)
    scores = np.array([glance.phrases(np.arange(len(stanford.classes))) for glance in glances])
    listed, _ = closed_lists([(scores, 0 * scores, truth)])

    fits = []
    for problem in (grid_problem, open_problem):
        setup, photos, correct, halves = problem(bench)
        factors = action_factors(setup.actions, bench.glances(setup, photos))
        fits.append(
            fit_actions(factors[halves == 0], setup.salience_features, correct[halves == 0])
        )
    paired_salience, paired_energies, paired_sharpness = fits[0]
    default_salience, default_energies, default_sharpness = fits[1]
    kept = bench.calibration
    boxes, clues, sensor = (
        (kept.boxes, kept.box_clues, kept.sensor) if keep_boxes else fit_detector(bench)
    )
    return Calibration(
        scenes=scenes,
        scene_evidence=SceneWeights(by_objects, fit_default_scenes(bench, sun22, scenes.sharpness)),
        listed_actions=listed,
        paired_actions=listed._replace(sharpness=paired_sharpness),
        default_actions=listed._replace(sharpness=default_sharpness),
        paired_energies=paired_energies,
        default_energies=default_energies,
        paired_salience=paired_salience,
        default_salience=default_salience,
        posing=fit_posing(bench, paths),
        boxes=boxes,
        box_clues=clues,
        rescoring=kept.rescoring if keep_boxes else fit_rescoring(bench),
        sensor=sensor,
        person=fit_person(bench, paths),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep-boxes", action="store_true", help="skip the detector's weights")
    options = parser.parse_args()
    text = json.dumps(calibrate(Bench(options.data), options.keep_boxes).to_dict())
    text = json.dumps(json.loads(text, parse_float=lambda x: round(float(x), 4)), indent=2)
    CALIBRATION_FILE.write_text(text + "\n", encoding="utf-8")
    print(text)
