"""`see`: the scene, objects and actions of photos."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from numbers import Integral, Real

import numpy as np
from PIL import Image

from lookwise.core.calibration import EnergyWeights
from lookwise.core.english import plural
from lookwise.core.errors import PhotoError, UsageError
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, Sensor
from lookwise.core.progress import Progress, no_progress
from lookwise.core.results import Failure, Result
from lookwise.media.folders import expand_folders
from lookwise.media.photos import Photo, PhotoSource, read_photo, source_path
from lookwise.reasoning.agenda import Agenda
from lookwise.reasoning.driver import run_dialogues
from lookwise.reasoning.photo_dialogue import PhotoDialogue
from lookwise.runtime.executors import core_count, map_ahead, one_blas_thread
from lookwise.runtime.label_lists import LabelList, read_candidates
from lookwise.sensors.checkpoints import batch_size
from lookwise.sensors.recorded import Recorded
from lookwise.sensors.siglip import DEFAULT_MODEL
from lookwise.tasks.ask import Knowledge, PackPaths, as_knowledge
from lookwise.tasks.fitted import load_calibration
from lookwise.tasks.see_setup import Lists, Setup

KINDS = ("scenes", "objects", "actions")
# The pixels that a photo's short side keeps when it is decoded, with and without the detector.
_DETECTOR_SIDE, WHOLE_IMAGE_SIDE = 720, 360
_EVERY_BOX, _BUDGET_FOR_DETECTOR = 10**6, 4


class Eye:
    """Loaded models and labels. Make one with `lookwise.load`."""

    def __init__(
        self,
        agenda: Agenda,
        sensors: Mapping[str, Sensor[Photo]],
        batch_size: int,
        exclude: Sequence[str] = (),
    ) -> None:
        self.agenda = agenda
        self.sensors = sensors
        self._batch_size = batch_size
        self._exclude = exclude

    def see(self, photo: PhotoSource) -> Result:
        """One photo: a path, bytes, a PIL image or an RGB array. A bad one raises `PhotoError`."""
        return self._converse([(source_path(photo), self._read(photo))])[0]

    def see_all(self, photos: Iterable[PhotoSource] | PhotoSource) -> Iterator[Result]:
        """Photos and folders, lazily and in order. A bad photo gives a result with an `error`."""
        is_one = isinstance(photos, str | os.PathLike | bytes | Image.Image) or (
            isinstance(photos, np.ndarray) and photos.ndim < 4
        )
        sources = expand_folders([photos] if is_one else photos, self._exclude)  # type: ignore[list-item,arg-type]
        with ThreadPoolExecutor(min(core_count(), 8)) as decoders:
            decoded = map_ahead(
                decoders, self._try_reading, map(_snapshot, sources), self._batch_size
            )
            while batch := list(islice(decoded, self._batch_size)):
                yield from self._converse(batch)

    def sensor(self, photo: PhotoSource) -> Recorded:
        """The photo as a sensor for a `Dialogue`. One pass answers for all the eye's objects."""
        objects = self.agenda.objects
        if objects is None:
            raise UsageError("A sensor needs an eye that looks for objects.")
        agenda = Agenda(
            None, objects, None, self.agenda.names, True, self.agenda.budget, _EVERY_BOX, 0
        )
        result = Eye(agenda, self.sensors, self._batch_size).see(photo)
        return Recorded(result, [name for at in objects.sought if (name := objects.names[at])])

    def _read(self, source: PhotoSource) -> Photo:
        return read_photo(source, _DETECTOR_SIDE if self.agenda.objects else WHOLE_IMAGE_SIDE)

    def _try_reading(self, source: PhotoSource) -> tuple[str | None, Photo | Failure]:
        try:
            return source_path(source), self._read(source)
        except PhotoError as error:
            return source_path(source), Failure(error.code, error.message)

    def _converse(self, batch: Sequence[tuple[str | None, Photo | Failure]]) -> list[Result]:
        photos = [photo for _, photo in batch if isinstance(photo, Photo)]
        dialogues = [PhotoDialogue(self.agenda, photo.width, photo.height) for photo in photos]
        with one_blas_thread():
            run_dialogues(list(zip(dialogues, photos, strict=True)), self.sensors)
        finished = iter(dialogues)
        return [
            Result(path, error=photo) if isinstance(photo, Failure) else next(finished).result(path)
            for path, photo in batch
        ]


def _snapshot(source: PhotoSource) -> PhotoSource:
    """A camera's or an animation's next frame may overwrite this one before it is decoded."""
    is_reused = isinstance(source, np.ndarray) or getattr(source, "is_animated", False)
    return source.copy() if is_reused else source  # type: ignore[union-attr]


def load(
    *,
    scenes: LabelList | None = None,
    objects: LabelList | None = None,
    verbs: LabelList | None = None,
    actions: LabelList | None = None,
    only: str | Iterable[str] | None = None,
    top: int | None = None,
    threshold: float | None = None,
    explain: bool = False,
    budget: int | None = None,
    model: str | os.PathLike[str] | None = None,
    knowledge: Knowledge | PackPaths | None = None,
    prior: str | None = None,
    exclude: str | Iterable[str] = (),
    weights: Sequence[float] | None = None,
    progress: Progress = no_progress,
) -> Eye:
    """Get ready to see. The keywords are the options of `lookwise see`.

    `weights` replaces those of the five action energies, in the order of `EnergyWeights`.
    """
    kinds = read_kinds(only, KINDS)
    _check_numbers(top, threshold, budget, weights)
    if verbs is not None and actions is not None:
        raise UsageError("Give whole actions, or verbs to pair with objects, but not both.")
    given = {"scenes": scenes, "objects": objects, "verbs": verbs, "actions": actions}
    lists = Lists(
        **{
            name: read_candidates(labels, name)
            for name, labels in given.items()
            if labels is not None
        }
    )
    knowledge = as_knowledge(knowledge, prior)
    calibration = load_calibration()
    if weights is not None:
        calibration = replace(
            calibration,
            paired_energies=EnergyWeights(*weights),
            default_energies=EnergyWeights(*weights),
        )

    # With a large budget, the detector may be worth its cost for the actions alone.
    may_detect = "actions" in kinds and actions is None and (budget or 0) >= _BUDGET_FOR_DETECTOR
    built = [*kinds, *["objects"] * may_detect]
    name = os.fspath(model or DEFAULT_MODEL)
    setup = Setup(lists, built, name, knowledge.source, calibration, progress)
    image_text, scene_model = setup.image_text_sensor(), setup.scenes
    if scene_model and (collection := knowledge.collection):
        if collection[0] != name:
            raise UsageError(f"This pack was adapted with the model {collection[0]}, not {name}.")
        scene_model = scene_model.adapted_to(list(map(image_text.glance, collection[1])))
    parts = (scene_model, setup.objects, setup.actions, setup.names)
    agenda = Agenda(*parts, "objects" in kinds, budget, top, threshold, explain)
    sensors: dict[str, Sensor[Photo]] = {IMAGE_TEXT: image_text}
    if setup.objects:
        sensors[DETECTOR] = setup.detector_sensor()
    patterns = [exclude] if isinstance(exclude, str) else list(exclude)
    return Eye(agenda, sensors, batch_size(), patterns)


def read_kinds(only: str | Iterable[str] | None, allowed: Sequence[str]) -> list[str]:
    names = allowed if only is None else only.split(",") if isinstance(only, str) else only
    words = (name.strip().lower() for name in names if name.strip())
    kinds = list(dict.fromkeys(word if word.endswith("s") else plural(word) for word in words))
    if not kinds or set(kinds) - set(allowed):
        raise UsageError(f"`only` takes some of {', '.join(allowed)}, not {only!r}.")
    return kinds


def _check_numbers(
    top: int | None, threshold: float | None, budget: int | None, weights: Sequence[float] | None
) -> None:
    for name, number in (("top", top), ("budget", budget)):
        if number is not None and not (isinstance(number, Integral) and number >= 1):
            raise UsageError(f"`{name}` is a whole number from 1, not {number!r}.")
    if threshold is not None and not (isinstance(threshold, Real) and 0 <= threshold <= 1):
        raise UsageError(f"`threshold` is a probability from 0 to 1, not {threshold!r}.")
    if weights is not None and not (
        len(weights) == len(EnergyWeights._fields) and all(0 <= w < np.inf for w in weights)
    ):
        raise UsageError(
            f"`weights` takes a number from 0 for each of {', '.join(EnergyWeights._fields)}."
        )
