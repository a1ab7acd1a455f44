"""The taught sensors on held-out photos: scenes, boxes, and what a dialogue saves."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.errors import DatasetError
from lookwise.core.progress import Progress
from lookwise.datasets.annotations import Annotations
from lookwise.datasets.class_folders import ClassFolders
from lookwise.evaluation.caching import cache_path, taught_once
from lookwise.evaluation.protocols import Measure, Row, credit, mean_measure
from lookwise.evaluation.scene_problems import SceneProblem
from lookwise.media.folders import expand_folders
from lookwise.media.photos import read_photo
from lookwise.reasoning.metrics import interval
from lookwise.runtime.executors import map_on_cores
from lookwise.sensors.siglip import DEFAULT_MODEL
from lookwise.sensors.taught.training import Truth, average_precision, judge
from lookwise.sensors.taught.views import FOR_OBJECTS, FOR_SCENES, SIDE, View
from lookwise.tasks.dataset_photos import Annotated, DatasetPhotos
from lookwise.tasks.datasets import open_dataset
from lookwise.tasks.dialogue import Dialogue
from lookwise.tasks.taught_sensors import Sensors
from lookwise.tasks.teach import folder_around
from lookwise.tasks.teach_photos import object_candidates, scene_candidates, truths_of

CHOSEN = "best for each class"
_LEAST_TAUGHT, _LEAST_SCORED = 8, 20


def scene_split(folder: Path) -> ClassFolders:
    """Without `train` and `test` folders, every third photo of a class is for testing."""
    return ClassFolders.read(folder, expand_folders, test_every=3)


def taught_scenes(folder: Path, progress: Progress) -> Sensors:
    """Every method's recognisers, from the training photos."""
    train = scene_split(folder).half(0)
    return taught_once(
        cache_path("scenes.sensors", train.paths),
        lambda: scene_candidates(train, FOR_SCENES, DEFAULT_MODEL, progress)[0],
    )


def taught_objects(path: Path, progress: Progress) -> Sensors:
    """Every method's detectors, for the labels that have enough boxes."""
    data = open_dataset(path)
    wanted = np.flatnonzero(np.bincount(data.label) >= _LEAST_TAUGHT).tolist()
    if not wanted:
        raise DatasetError(f"No label in {path} has {_LEAST_TAUGHT} or more boxes.")
    arguments = (data, folder_around(path), wanted, FOR_OBJECTS, DEFAULT_MODEL, progress)
    return taught_once(
        cache_path("objects.sensors", [path]), lambda: object_candidates(*arguments)[0]
    )


def scene_chances(
    files: Sequence[Sensors], paths: Sequence[Path], progress: Progress
) -> list[Floats]:
    """For each file, (photos, scenes). The files share their encoders."""

    def chances(path: Path) -> list[Floats]:
        view = View(read_photo(path, SIDE), files[0].encoders)
        return [sensors.scenes(view) for sensors in files]

    rows = []
    for row in map_on_cores(chances, paths):
        rows.append(row)
        progress("Photos", len(rows), len(paths))
    return list(np.array(rows).swapaxes(0, 1))


def recognisers(folder: Path, progress: Progress) -> Iterator[Row]:
    """Scenes from the whole image, by each method."""
    candidates, test = taught_scenes(folder, progress), scene_split(folder).half(1)
    files = {method: candidates.best([method]) for method in FOR_SCENES}
    files[CHOSEN] = candidates.best()
    for name, chances in zip(
        files, scene_chances(list(files.values()), test.paths, progress), strict=True
    ):
        yield name, [mean_measure("accuracy", credit(np.log(chances), test.truth))]


def detectors(train: Path, test: Path, progress: Progress) -> Iterator[Row]:
    """AP at an overlap of one half, for the labels with 20 or more training boxes."""
    candidates, taught, data = (
        taught_objects(train, progress),
        open_dataset(train),
        open_dataset(test),
    )
    boxes = dict(zip(taught.labels, np.bincount(taught.label).tolist(), strict=False))
    common = [label for label in candidates.labels if boxes[label] >= _LEAST_SCORED]
    labels = sorted(
        set(common or candidates.labels) & set(data.labels), key=lambda x: (-boxes[x], x)
    )
    tried = [each for each in candidates.recognisers if each.label in labels]

    def detect(each: Annotated) -> list[tuple[Floats, Floats]]:
        view = View(each.photo, candidates.encoders)
        return [recogniser.detect(view) for recogniser in tried]

    photos, rows = _all_photos(data, test), []
    for row in map_on_cores(detect, photos):
        rows.append(row)
        progress("Photos", len(rows), len(photos))
    found = {(r.label, r.method): [row[at] for row in rows] for at, r in enumerate(tried)}
    chosen = {each.label: each.method for each in candidates.best().recognisers}
    for label in labels:
        truths = truths_of(data, photos, data.labels.index(label))
        yield (
            f"{label} (chosen: {chosen[label]})",
            [_precision(method, found.get((label, method)), truths) for method in FOR_OBJECTS],
        )


def _all_photos(data: Annotations, path: Path) -> list[Annotated]:
    reader = DatasetPhotos(data, folder_around(path), SIDE)
    photos = list(reader.read(range(len(data.pictures))))
    for message in reader.failures.values():
        raise DatasetError(f"{message}.")
    return photos


def _precision(
    method: str, found: Sequence[tuple[Floats, Floats]] | None, truths: Sequence[Truth]
) -> Measure:
    """A method that could not be taught finds nothing. The interval resamples photos."""
    found = found or [(np.empty((0, 4)), np.empty(0))] * len(truths)
    judged = [judge([each], [truth]) for each, truth in zip(found, truths, strict=True)]
    sizes = np.array([len(truth.boxes) for truth in truths])

    def precision(photos: Indices) -> float:
        scores, is_right = map(np.concatenate, zip(*(judged[at] for at in photos), strict=True))
        return round(average_precision(scores, is_right, sizes[photos].sum()), 3)

    low, high = interval(len(sizes), precision)
    return f"AP of {method}", precision(np.arange(len(sizes))), low, high, int(sizes.sum())


def wall_time(photos: ClassFolders, problem: SceneProblem, progress: Progress) -> Iterator[Row]:
    """Every detector on the whole photo, against a dialogue that may ask 40% of them."""
    everything: dict[str, Any] = {
        "most_questions": 10**6,
        "least_gain": 0,
        "confidence": 1,
        "where": False,
    }
    sensors, known = problem.sensors, problem.counted
    assert sensors is not None
    model, costs = sensors.model, sensors.costs

    def both(path: Path) -> list[list[float]]:
        runs = []
        for options in (everything, {"most_questions": math.ceil(0.4 * len(costs))}):
            start = perf_counter()
            dialogue = Dialogue(
                known, photos.classes, sensors.labels, sensor=model, costs=costs, **options
            )
            best = photos.classes.index(dialogue.run(sensors.sensor(path))[0].label)
            runs.append([best, perf_counter() - start, len(dialogue.transcript)])
        return runs

    rows = []
    for row in map_on_cores(both, photos.paths):
        rows.append(row)
        progress("Photos", len(rows), len(photos.paths))
    guesses, seconds, asked = np.array(rows).T
    right = 1.0 * (guesses == photos.truth)
    for at, name in enumerate(("every detector", "the dialogue")):
        columns = {
            "accuracy": right[at],
            "gain": right[at] - right[0],
            "seconds": seconds[at],
            "questions": asked[at],
        }
        yield name, [mean_measure(*column) for column in columns.items()]
