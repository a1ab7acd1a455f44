"""Scenes to name from their objects: labelled ones, or those that the detector finds in photos."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from lookwise.core.answers import SensorModel, Sighting
from lookwise.core.boxes import from_pixels
from lookwise.core.knowing import KnowledgeSource, Labels
from lookwise.core.labels import Label
from lookwise.core.progress import Progress
from lookwise.core.results import Result
from lookwise.datasets.class_folders import ClassFolders
from lookwise.datasets.reading import read_labelled_images
from lookwise.evaluation.problems import Names, object_names, room_split
from lookwise.evaluation.questions import Answers, Problem
from lookwise.media.folders import expand_folders
from lookwise.runtime.files import atomic_path, cache_folder
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.dialogue import default_sensor
from lookwise.tasks.fitted import load_calibration
from lookwise.tasks.see import load

TEXT = "text"
# A detection this probable is counted as an object that is there.
_COUNTED = 0.25


@dataclass(frozen=True)
class SceneProblem:
    """`sources` are what is known by name; `has_boxes` says whether "where" can be tried."""

    problem: Problem
    sources: dict[str, KnowledgeSource]
    has_boxes: bool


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
    folder: Path, objects: Labels, text: Knowledge, progress: Progress
) -> SceneProblem:
    photos = ClassFolders.read(folder, expand_folders)
    train, test = photos.half(0), photos.half(1)
    found, tested = (_detected(part.paths, objects, progress) for part in (train, test))
    problem = Problem(
        [Label.parse(name) for name in photos.classes],
        objects,
        _sightings(found, objects),
        train.truth,
        _sightings(tested, objects),
        test.truth,
        default_sensor(),
    )
    counted = Knowledge.from_images(
        result.labelled(photos.classes[scene], _COUNTED)
        for result, scene in zip(found, train.truth, strict=True)
    )
    sources = {
        f"detections in {len(found):,} photos": counted.source,
        TEXT: text.source,
        f"{TEXT} + unlabelled": text.with_images(r.labelled(least=_COUNTED) for r in found).source,
    }
    return SceneProblem(problem, sources, True)


def _sightings(results: Sequence[Result], objects: Labels) -> Answers:
    rows = []
    for result in results:
        boxes: dict[str, list[Sighting]] = {thing.text: [] for thing in objects}
        for found in result.objects or ():
            box = from_pixels(found.box_xyxy, result.width, result.height)
            boxes[found.label].append(Sighting(found.probability, box))
        rows.append(list(boxes.values()))
    return rows


def _detected(paths: Sequence[Path], objects: Labels, progress: Progress) -> list[Result]:
    """The detector alone on each photo. Each result is cached, so a run resumes."""
    settings = json.dumps([[thing.text for thing in objects], load_calibration().to_dict()])
    files = {}
    for path in paths:
        key = f"{settings} {path.resolve()!a} {path.stat().st_mtime_ns}".encode()
        files[path] = cache_folder("detections") / f"{hashlib.sha256(key).hexdigest()[:24]}.json"
    results = {}
    for path, file in files.items():
        with suppress(OSError, ValueError, TypeError, KeyError):
            results[path] = Result.from_dict(json.loads(file.read_bytes()))
    if missing := [path for path in paths if path not in results]:
        eye = load(only="objects", objects=objects, threshold=0, top=10**6, budget=1)
        for path, result in zip(missing, eye.see_all(missing), strict=True):
            results[path] = result.checked()
            with suppress(OSError), atomic_path(files[path]) as temporary:
                temporary.write_text(json.dumps(result.to_dict()))
            progress("Photos", len(results), len(paths))
    return [results[path] for path in paths]
