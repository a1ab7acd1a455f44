"""`teach`: sensors for objects from boxes, and for scenes or activities from a folder for each."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lookwise.core.errors import DatasetError, SetupError, UsageError, needs_extra
from lookwise.core.progress import Progress, no_progress
from lookwise.datasets.annotations import Annotations
from lookwise.datasets.class_folders import ClassFolders, too_few
from lookwise.datasets.reading import NoAnnotationsError, read_annotations
from lookwise.knowledge.pack import refuse_replacing
from lookwise.knowledge.vocabularies import spelling
from lookwise.media.folders import expand_folders
from lookwise.runtime.label_lists import LabelList, read_candidates
from lookwise.sensors.checkpoints import Checkpoint
from lookwise.sensors.owlvit import DEFAULT_DETECTOR
from lookwise.sensors.taught.recognisers import Recogniser
from lookwise.sensors.taught.views import FOR_OBJECTS, FOR_SCENES, PROBE
from lookwise.tasks.datasets import DatasetSource, Mapping, open_dataset
from lookwise.tasks.see import model_name
from lookwise.tasks.teach_clips import teach_clips
from lookwise.tasks.watch import find_videos


@dataclass(frozen=True)
class Teaching:
    """`examples` counts each class's photos or clips, and `unread` says why any was not read.

    `candidates` are all the recognisers that were tried, and `chosen` those that were written.
    """

    kind: str
    examples: dict[str, int]
    unread: list[str]
    candidates: Sequence[Recogniser] = field(default=(), repr=False)
    chosen: Sequence[Recogniser] = field(default=(), repr=False)


def teach(
    dataset: DatasetSource,
    *,
    out: str | os.PathLike[str],
    images: str | os.PathLike[str] | None = None,
    objects: LabelList | None = None,
    methods: str | Iterable[str] | None = None,
    mapping: Mapping | None = None,
    model: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> Teaching:
    """`dataset` is boxes in any format, or a folder of photos or clips for each class.

    Boxes' photos are below `images`, or beside the annotations. `objects` keeps to some labels.
    Without `methods` all are tried, but for the probe if its model cannot be had.
    """
    target, name = Path(out), model_name(model)
    refuse_replacing(target)
    try:
        data = dataset if isinstance(dataset, Annotations) else read_annotations(dataset)
    except NoAnnotationsError:
        if isinstance(dataset, Annotations) or not os.path.isdir(dataset):
            raise
        return _from_folders(Path(dataset), target, methods, name, progress)
    data = open_dataset(data, mapping).confident()
    if np.isnan(data.corners).all():
        raise DatasetError("These annotations have no boxes. For scenes, give a folder for each.")
    if images is None and isinstance(dataset, Annotations):
        raise UsageError("Give the folder of the annotations' photos as `images`.")
    with needs_extra("teach"):
        from lookwise.tasks.teach_photos import FEWEST_PHOTOS, object_candidates
    wanted, tried = _wanted(data, objects), _methods(methods, FOR_OBJECTS, DEFAULT_DETECTOR)
    folder = images or folder_around(Path(dataset))  # type: ignore[arg-type]
    found, counts, unread = object_candidates(data, folder, wanted, tried, name, progress)
    if objects is not None and min(counts.values()) < FEWEST_PHOTOS:
        raise too_few(counts, FEWEST_PHOTOS, "photos")
    found.best().write(target)
    return Teaching(found.kind, counts, unread, found.recognisers, found.best().recognisers)


def _from_folders(
    folder: Path, out: Path, methods: str | Iterable[str] | None, model: str, progress: Progress
) -> Teaching:
    folder = folder / "train" if (folder / "train").is_dir() else folder
    if len(list(find_videos([folder]))) > len(list(expand_folders([folder]))):
        clips = ClassFolders.read(folder, find_videos)
        return Teaching("activities", *teach_clips(clips, out, model, progress))
    with needs_extra("teach"):
        from lookwise.tasks.teach_photos import scene_candidates
    photos, tried = ClassFolders.read(folder, expand_folders), _methods(methods, FOR_SCENES, model)
    found, counts, unread = scene_candidates(photos, tried, model, progress)
    found.best().write(out)
    return Teaching(found.kind, counts, unread, found.recognisers, found.best().recognisers)


def _methods(given: str | Iterable[str] | None, known: Sequence[str], model: str) -> list[str]:
    classical = [method for method in known if method != PROBE]
    if given is None:
        try:
            return list(known) if Checkpoint(model).folder else classical
        except SetupError:
            return classical
    names = {n.strip().lower() for n in (given.split(",") if isinstance(given, str) else given)}
    if not names or names - {*known, "classical"}:
        raise UsageError(f"The methods here are {', '.join(known)} and classical, not {given!r}.")
    return [m for m in known if m in names or ("classical" in names and m in classical)]


def _wanted(data: Annotations, objects: LabelList | None) -> list[int]:
    if objects is None:
        return np.unique(data.label).tolist()
    numbers = {spelling(label): at for at, label in enumerate(data.parsed_labels())}
    labels = read_candidates(objects, "objects")
    if missing := [label.text for label in labels if spelling(label) not in numbers]:
        raise DatasetError(f"The annotations have no {', '.join(missing)}.")
    return [numbers[spelling(label)] for label in labels]


def folder_around(path: Path) -> Path:
    """Annotations often have a folder of their own, beside that of the photos."""
    folder = (path if path.is_dir() else path.parent).resolve()
    return folder.parent if folder.name.lower() in ("annotations", "labels") else folder
