"""Scenes to name from their objects: labelled ones, or those that the detector finds in photos."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from lookwise.core.answers import SensorModel, Sighting, score_counts
from lookwise.core.arrays import sigmoid
from lookwise.core.boxes import from_pixels
from lookwise.core.calibration import Platt
from lookwise.core.knowing import KnowledgeSource, Labels
from lookwise.core.labels import Label, parse_labels
from lookwise.core.progress import Progress
from lookwise.core.results import Result
from lookwise.datasets.class_folders import ClassFolders
from lookwise.datasets.reading import read_labelled_images
from lookwise.evaluation.caching import cache_path, taught_once
from lookwise.evaluation.problems import Names, object_names, room_split
from lookwise.evaluation.questions import Answers, Problem
from lookwise.media.folders import expand_folders
from lookwise.media.photos import read_photo
from lookwise.runtime.executors import map_on_cores
from lookwise.sensors.taught.views import SIDE, View
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.dialogue import default_sensor
from lookwise.tasks.see import load
from lookwise.tasks.taught_sensors import Sensors

TEXT = "text"
# A detection this probable is counted. In cross-validation on training photos, 0.25 lost 17 points.
_COUNTED = 0.05
# Below this AP a detector is weak, and so many photos show how it scores.
_WEAK, _SAMPLE = 0.05, 60


@dataclass(frozen=True)
class SceneProblem:
    """`sources` are what is known by name; `has_boxes` says whether "where" can be tried."""

    problem: Problem
    sources: dict[str, KnowledgeSource]
    has_boxes: bool
    sensors: Sensors | None = None

    @property
    def counted(self) -> Knowledge:
        """What was counted in the training images."""
        return Knowledge(next(iter(self.sources.values())))


def labelled_problem(path: Path, text: Knowledge) -> SceneProblem:
    images = read_labelled_images(path)
    train, test, _ = room_split(images)
    scenes, objects = Names(image.scene for image in test), object_names(images)
    train_rows, test_rows = (objects.presence(part).astype(bool).tolist() for part in (train, test))
    train_truth, truth = (scenes.numbers(image.scene for image in part) for part in (train, test))
    sensor = SensorModel.yes_or_no()
    problem = Problem(
        scenes.labels, objects.labels, train_rows, train_truth, test_rows, truth, sensor
    )
    counted = Knowledge.from_images(train).source
    return SceneProblem(
        problem, {f"{len(train):,} labelled images": counted, TEXT: text.source}, False
    )


def photo_problem(
    folder: Path, asked: Labels | Sensors, text: Knowledge, progress: Progress
) -> SceneProblem:
    """The pretrained detector is `asked` about some objects, or taught sensors about theirs."""
    photos = ClassFolders.read(folder, expand_folders)
    if isinstance(asked, Sensors):
        asked = _standardised(asked, photos.half(0).paths)
    objects = parse_labels(asked.labels) if isinstance(asked, Sensors) else asked
    results = _detected(photos.paths, asked, progress)
    found, tested = ([results[at] for at in np.flatnonzero(photos.halves == n)] for n in (0, 1))
    train, test = photos.half(0), photos.half(1)
    problem = Problem(
        [Label.parse(name) for name in photos.classes],
        objects,
        _sightings(found, objects),
        train.truth,
        _sightings(tested, objects),
        test.truth,
        asked.model if isinstance(asked, Sensors) else default_sensor(),
    )
    counted = Knowledge.from_images(
        result.labelled(photos.classes[scene], _COUNTED)
        for result, scene in zip(found, train.truth, strict=True)
    )
    sources = {f"detections in {len(found):,} photos": counted.source, TEXT: text.source}
    unlabelled = [result.labelled(least=_COUNTED) for result in found]
    if any(image.objects for image in unlabelled):
        sources[f"{TEXT} + unlabelled"] = text.with_images(unlabelled).source
    return SceneProblem(problem, sources, True, asked if isinstance(asked, Sensors) else None)


def _standardised(sensors: Sensors, paths: Sequence[Path]) -> Sensors:
    """A weak detector is never confident, yet how strongly it fires still tells scenes apart.

    So it is rescaled, on unlabelled training photos, to pass 0.25 in about a sixth of them.
    """
    weak = [each for each in sensors.recognisers if each.quality < _WEAK]

    def best_scores(path: Path) -> list[float]:
        view = View(read_photo(path, SIDE), sensors.encoders)
        return [view.windows(r.method, r.shape).scores(r.weights).max(initial=-1e3) for r in weak]

    sample = paths[:: -(-len(paths) // _SAMPLE)] if weak else []
    rescaled = {}
    for each, scores in zip(weak, np.array(list(map_on_cores(best_scores, sample))).T, strict=True):
        slope = 1.5 / (float(scores.std()) + 1e-6)
        platt = Platt(slope, math.log(0.25 / (1 - 0.25)) - 1.5 - slope * float(scores.mean()))
        chances = sigmoid(platt.slope * scores + platt.offset)
        rescaled[each.label] = replace(
            each, platt=platt, answers=score_counts(chances, chances >= _COUNTED)
        )
    return replace(sensors, recognisers=[rescaled.get(r.label, r) for r in sensors.recognisers])


def _sightings(results: Sequence[Result], objects: Labels) -> Answers:
    rows = []
    for result in results:
        boxes: dict[str, list[Sighting]] = {thing.text: [] for thing in objects}
        for found in result.objects or ():
            box = from_pixels(found.box_xyxy, result.width, result.height)
            boxes[found.label].append(Sighting(found.probability, box))
        rows.append(list(boxes.values()))
    return rows


def _detected(paths: Sequence[Path], asked: Labels | Sensors, progress: Progress) -> list[Result]:
    """The detectors alone on each photo, as a run that resumes."""
    if isinstance(asked, Sensors):
        name = [(r.label, r.method, r.platt) for r in asked.recognisers]
        file = cache_path("detectors.sensors", [], name)
        taught_once(file, lambda: asked)
        eye = load(only="objects", sensors=file, threshold=0, top=10**6)
    else:
        eye = load(only="objects", objects=asked, threshold=0, top=10**6, budget=1)
    results = []
    for result in eye.see_all(paths, cache_path("detections.jsonl", [], eye.job.settings)):
        results.append(result.checked())
        progress("Photos", len(results), len(paths))
    return results
