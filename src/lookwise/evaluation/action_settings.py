"""Le et al.'s Tables 5 and 6: the four energies, with objects and scenes gold or recognised."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.core.arrays import Floats, Indices, log_sum_exp, softmax
from lookwise.core.errors import DatasetError
from lookwise.core.knowing import KnowledgeSource, Labels, Role
from lookwise.core.labels import Label, LabelledImage, parse_labels
from lookwise.core.progress import Progress
from lookwise.datasets.class_folders import ClassFolders
from lookwise.evaluation.photo_vectors import PhotoVectors
from lookwise.evaluation.protocols import Measure, Row, mean_measure
from lookwise.evaluation.taught_experiments import scene_chances
from lookwise.knowledge.image_counts import ImageCounts, count_images
from lookwise.knowledge.phrasing import default_phrasing
from lookwise.knowledge.vocabularies import default_labels, default_verbs
from lookwise.media.folders import expand_folders
from lookwise.reasoning.actions import ActionKnowledge, fit_weights
from lookwise.reasoning.metrics import group_means, ranks
from lookwise.sensors.siglip import DEFAULT_MODEL
from lookwise.tasks.fitted import load_calibration
from lookwise.tasks.see_setup import Lists, Setup
from lookwise.tasks.taught_sensors import Sensors

IMAGES = "labelled images"
GOLD, RECOGNISED = "gold", "recognised"
SETTINGS = {
    "gold object": (GOLD, None),
    "recognised object": (RECOGNISED, None),
    "gold scene": (None, GOLD),
    "recognised scene": (None, RECOGNISED),
    "both gold": (GOLD, GOLD),
    "both recognised": (RECOGNISED, RECOGNISED),
}
_IMPOSSIBLE = -500.0


@dataclass(frozen=True)
class ActionPhotos:
    """Each photo's verb, object and scene, as indices, and what the recognisers make of it."""

    verbs: Labels
    objects: Labels
    scenes: Labels
    truth: Indices
    halves: Indices
    seen_objects: Floats
    seen_scenes: Floats

    def labelled(self, half: int | None = None) -> list[LabelledImage]:
        return [
            LabelledImage(self.scenes[s].text, [], [(self.verbs[v].text, self.objects[o].text)])
            for v, o, s in self.truth[slice(None) if half is None else self.halves == half]
        ]


def action_photos(
    folder: Path,
    source: KnowledgeSource,
    progress: Progress,
    *,
    pairs: Mapping[str, tuple[str | None, str | None]] | None = None,
    verbs: Labels | None = None,
    objects: Labels = (),
    sensors: Sensors | None = None,
) -> ActionPhotos:
    """A folder for each action, whose verb and object are in `pairs`, or else in its name.

    SigLIP 2 recognises the objects, and its scene stands in for the gold one. Taught `sensors`
    name the scenes and recognise them; without any, SigLIP 2's own doubts are all that differs.
    """
    photos = ClassFolders.read(folder, expand_folders)
    if pairs is None:
        phrases = {name: default_phrasing().analyse(Label.parse(name)) for name in photos.classes}
        pairs = {name: (phrase.verb, phrase.object) for name, phrase in phrases.items()}
    done = [pairs.get(photos.classes[at], (None, None)) for at in photos.truth]
    photos = photos.some(np.flatnonzero([all(pair) for pair in done]))
    if len(set(photos.truth)) < 2 or not photos.halves.any():
        raise DatasetError(
            f"{folder} needs two or more folders of photos, each named by a verb and an object."
        )
    named = [[Label.parse(word or "") for word in pair] for pair in done if all(pair)]
    candidates = verbs or [verb for verb in default_verbs() if " " not in verb.name]
    verbs = parse_labels([*candidates, *(verb for verb, _ in named)])
    objects = parse_labels([*objects, *(thing for _, thing in named)])
    scenes = parse_labels(sensors.labels) if sensors else default_labels(Role.SCENE)

    lists = Lists(scenes if sensors else None, objects)
    setup = Setup(lists, ["scenes"], DEFAULT_MODEL, source, load_calibration(), progress)
    vectors = PhotoVectors(setup.siglip)(photos.paths, progress)
    glances = list(map(setup.image_text_sensor().glance, vectors))
    things = np.array([glance.objects[: len(objects)] for glance in glances])
    places = softmax(np.array([glance.scenes for glance in glances]))
    verb_names, object_names = ([label.names for label in side] for side in (verbs, objects))
    truth = [(verb_names.index(v.names), object_names.index(o.names)) for v, o in named]
    seen = scene_chances([sensors], photos.paths, progress)[0] if sensors else places
    return ActionPhotos(
        verbs, objects, scenes, np.column_stack([truth, places.argmax(axis=1)]), photos.halves,
        things - log_sum_exp(things)[:, None], np.log(seen + 1e-30),
    )  # fmt: skip


def settings(
    photos: ActionPhotos, sources: Sequence[tuple[str, KnowledgeSource]], progress: Progress
) -> Iterator[Row]:
    """Each half is ranked with the weights, and the image counts, of the other."""
    counted: list[KnowledgeSource] = [
        ImageCounts(count_images(photos.labelled(half))) for half in (0, 1)
    ]
    by_half = [(IMAGES, counted), *((name, [source] * 2) for name, source in sources)]
    for done, (name, pair) in enumerate(by_half, 1):
        yield name, list(_measures(photos, pair))
        progress("Sources", done, len(by_half))


def _measures(photos: ActionPhotos, sources: Sequence[KnowledgeSource]) -> Iterator[Measure]:
    verb, thing, scene = photos.truth.T
    pairs = np.indices((len(photos.verbs), len(photos.objects))).reshape(2, -1).T
    truth = verb * len(photos.objects) + thing
    correct = truth[:, None] == np.arange(len(pairs))
    objects = {GOLD: _one_hot(thing, photos.objects), RECOGNISED: photos.seen_objects}
    scenes = {GOLD: _one_hot(scene, photos.scenes), RECOGNISED: photos.seen_scenes}
    known = [
        ActionKnowledge.ask(s, photos.scenes, photos.verbs, photos.objects, pairs) for s in sources
    ]
    for name, (of_object, of_scene) in SETTINGS.items():
        used = np.array([bool(of_object), bool(of_scene), True, bool(of_scene)])
        views = list(zip(scenes[of_scene or GOLD], objects[of_object or GOLD], strict=True))
        found = np.zeros(len(truth))
        for half, knowledge in enumerate(known):
            factors = np.array([knowledge.log_factors(*view)[used] for view in views], np.float32)
            fitted = photos.halves == half
            weights = fit_weights(factors[fitted], correct[fitted])
            found[~fitted] = ranks(
                np.einsum("e,pea->pa", weights, factors[~fitted]), truth[~fitted]
            )
        yield mean_measure(name, found)
    yield mean_measure(f"{name}, by action", group_means(found, truth))
    yield mean_measure(f"{name}, by object", group_means(found, thing))


def _one_hot(truth: Indices, labels: Labels) -> Floats:
    return np.where(truth[:, None] == np.arange(len(labels)), 0, _IMPOSSIBLE)
