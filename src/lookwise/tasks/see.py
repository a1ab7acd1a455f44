"""`see`: the scene, objects and actions of photos."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from lookwise.core.calibration import Calibration, EnergyWeights
from lookwise.core.english import plural
from lookwise.core.errors import PhotoError, SetupError, UsageError
from lookwise.core.looks import DETECTOR, IMAGE_TEXT, Sensor
from lookwise.core.progress import Progress, no_progress
from lookwise.core.results import Failure, Result
from lookwise.media.folders import expand_folders
from lookwise.media.photos import Photo, PhotoSource, read_photo, recall_photo, source_path
from lookwise.reasoning.agenda import Agenda, Names
from lookwise.reasoning.driver import run_dialogues
from lookwise.reasoning.photo_dialogue import PhotoDialogue
from lookwise.render.result_files import writer_for
from lookwise.runtime.executors import core_count, map_on_cores, one_blas_thread
from lookwise.runtime.files import Paths, as_paths
from lookwise.runtime.label_lists import LabelList, read_candidates
from lookwise.sensors.checkpoints import batch_size, uses_gpu
from lookwise.sensors.image_text import ImageTextSensor
from lookwise.sensors.recorded import Recorded
from lookwise.sensors.siglip import DEFAULT_MODEL
from lookwise.tasks.ask import Knowledge, as_knowledge
from lookwise.tasks.fitted import load_calibration
from lookwise.tasks.jobs import Item, Job
from lookwise.tasks.long_runs import resumed
from lookwise.tasks.see_setup import Lists, Setup

if TYPE_CHECKING:
    from lookwise.tasks.see_taught import Taught

KINDS = ("scenes", "objects", "actions")
# The pixels that a photo's short side keeps when it is decoded, with and without the detector.
DETECTOR_SIDE, WHOLE_IMAGE_SIDE = 720, 360
_EVERY_BOX, _BUDGET_FOR_DETECTOR = 10**6, 4


class Eye:
    """Loaded models and labels. Make one with `lookwise.load`."""

    def __init__(
        self,
        agenda: Agenda,
        sensors: Mapping[str, Sensor[Photo]],
        taught: "Taught | None",
        job: Job,
        exclude: Sequence[str] = (),
    ) -> None:
        self.agenda, self.sensors, self.job = agenda, sensors, job
        self._taught, self._exclude = taught, exclude

    def see(self, photo: PhotoSource | Photo) -> Result:
        """One photo: a path, bytes, a PIL image or an RGB array. A bad one raises `PhotoError`."""
        if isinstance(photo, Photo):
            return self._converse([(None, photo)])[0]
        path, decoded = source_path(photo), read_photo(photo, self._side)
        (result,) = self._converse([(path, decoded)])
        return result if path else replace(result, photo=decoded.image)

    def see_all(
        self, photos: Iterable[PhotoSource] | PhotoSource, out: str | os.PathLike[str] | None = None
    ) -> Iterator[Result]:
        """Photos and folders, lazily and in order. A bad photo gives a result with an `error`.

        With `out`, results are written there as they are taken, and a second run resumes.
        """
        is_one = isinstance(photos, str | os.PathLike | bytes | Image.Image) or (
            isinstance(photos, np.ndarray) and photos.ndim < 4
        )
        sources = expand_folders([photos] if is_one else photos, self._exclude)  # type: ignore[list-item,arg-type]
        if out is not None:
            return resumed(self.job, self, sources, Path(out), writer_for(Path(out)), Result)
        outcomes = self.job.run(self, ((_snapshot(source), {}) for source in sources))
        return (result for result, _ in outcomes)

    def sensor(self, photo: PhotoSource) -> Recorded:
        """The photo as a sensor for a `Dialogue`. One pass answers for all the eye's objects."""
        objects = self.agenda.objects
        if objects is None:
            raise UsageError(
                "A sensor needs an eye that looks for objects with the pretrained detector."
            )
        agenda = Agenda(
            None, objects, None, self.agenda.names, True, self.agenda.budget, _EVERY_BOX, 0
        )
        result = Eye(agenda, self.sensors, None, self.job).see(photo)
        return Recorded(result, [name for at in objects.sought if (name := objects.names[at])])

    @property
    def lanes(self) -> tuple[int, int]:
        image_text = self.sensors.get(IMAGE_TEXT)
        if isinstance(image_text, ImageTextSensor) and not image_text.model.runs_alone:
            # A GPU gets a batch from one thread while another decodes the next.
            return 3 if uses_gpu() else 1, batch_size()
        return core_count(), 1

    def work(self, items: Sequence[Item]) -> list[Item]:
        photos = (
            map_on_cores(self._try_reading, items)
            if len(items) > 1
            else map(self._try_reading, items)
        )
        return [
            (result, kept)
            for result, (_, kept) in zip(self._converse(list(photos)), items, strict=True)
        ]

    @property
    def _side(self) -> int:
        return DETECTOR_SIDE if self.agenda.objects or self._taught else WHOLE_IMAGE_SIDE

    def _try_reading(self, item: Item) -> tuple[str | None, Photo | Failure]:
        source, kept = item
        try:
            return source_path(source), recall_photo(source, self._side, kept)
        except PhotoError as error:
            return source_path(source), Failure(error.code, error.message)

    def _converse(self, batch: Sequence[tuple[str | None, Photo | Failure]]) -> list[Result]:
        photos = [photo for _, photo in batch if isinstance(photo, Photo)]
        dialogues = [PhotoDialogue(self.agenda, photo.width, photo.height) for photo in photos]
        finished = iter(dialogues)

        def result(path: str | None, photo: Photo | Failure) -> Result:
            if isinstance(photo, Failure):
                return Result(path, error=photo)
            seen = next(finished).result(path)
            return self._taught.added_to(seen, photo, self.agenda) if self._taught else seen

        with one_blas_thread():
            run_dialogues(list(zip(dialogues, photos, strict=True)), self.sensors)
            return [result(*pair) for pair in batch]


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
    sensors: Paths | None = None,
    knowledge: Knowledge | Paths | None = None,
    prior: str | None = None,
    exclude: str | Iterable[str] = (),
    cluster: str | None = None,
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
    known, name = as_knowledge(knowledge, prior), model_name(model)
    files = [os.path.abspath(path) for path in as_paths(sensors or ())]
    options = {
        **vars(lists), "only": kinds, "top": top, "threshold": threshold, "explain": explain,
        "budget": budget, "model": name, "sensors": files, "weights": weights,
    }  # fmt: skip
    taught = None
    if files:
        from lookwise.tasks.see_taught import Taught

        taught = Taught(files, kinds)
        kinds = [k for k in kinds if k not in taught.kinds or taught.untaught(k, getattr(lists, k))]
        lists = replace(lists, scenes=taught.untaught("scenes", lists.scenes) or None)
    # With a large budget, the detector may be worth its cost for the actions alone.
    may_detect = "actions" in kinds and actions is None and (budget or 0) >= _BUDGET_FOR_DETECTOR
    agenda = Agenda(
        None, None, None, Names(*[()] * 6), "objects" in kinds, budget, top, threshold, explain
    )
    pretrained: dict[str, Sensor[Photo]] = {}
    if kinds:
        try:
            built = [*kinds, *["objects"] * may_detect]
            setup = Setup(lists, built, name, known.source, _calibration(weights), progress)
            agenda, pretrained = _pretrained(setup, agenda, known)
        except SetupError as error:
            if taught is None:
                raise
            only = ",".join(sorted(taught.kinds))
            raise SetupError(
                f"{error} With `--only {only}`, the taught sensors answer alone."
            ) from error
    models = [sensor.model.checkpoint.version for sensor in pretrained.values()]  # type: ignore[attr-defined]
    job = Job(load, options, known, models, files, cluster)
    return Eye(agenda, pretrained, taught, job, patterns(exclude))


def see(photo: PhotoSource, **options: Any) -> Result:
    """One photo, with the options of `load`. For several, keep the eye that `load` returns."""
    return load(**options).see(photo)


def _pretrained(
    setup: Setup, agenda: Agenda, known: Knowledge
) -> tuple[Agenda, dict[str, Sensor[Photo]]]:
    image_text, scenes, name = setup.image_text_sensor(), setup.scenes, setup.siglip.checkpoint.name
    if scenes and (collection := known.collection):
        if collection[0] != name:
            raise UsageError(f"This pack was adapted with the model {collection[0]}, not {name}.")
        scenes = scenes.adapted_to(list(map(image_text.glance, collection[1])))
    sensors: dict[str, Sensor[Photo]] = {IMAGE_TEXT: image_text}
    if setup.objects:
        sensors[DETECTOR] = setup.detector_sensor()
    parts = {"objects": setup.objects, "actions": setup.actions, "names": setup.names}
    return replace(agenda, scenes=scenes, **parts), sensors  # type: ignore[arg-type]


def _calibration(weights: Sequence[float] | None) -> Calibration:
    if weights is None:
        return load_calibration()
    energies = EnergyWeights(*weights)
    return replace(load_calibration(), paired_energies=energies, default_energies=energies)


def model_name(model: str | os.PathLike[str] | None) -> str:
    """A folder's path is made absolute, so that it means the same to a worker and in a file."""
    name = os.fspath(model or DEFAULT_MODEL)
    return os.path.abspath(name) if os.path.isdir(name) else name


def patterns(exclude: str | Iterable[str]) -> list[str]:
    return [exclude] if isinstance(exclude, str) else list(exclude)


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
