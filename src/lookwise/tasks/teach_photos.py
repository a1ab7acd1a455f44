"""Teach every method on photos: scenes from a folder for each, and objects from boxes."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, zip_longest
from time import perf_counter

import numpy as np

from lookwise.core.arrays import Floats, Indices
from lookwise.core.errors import DatasetError, PhotoError
from lookwise.core.progress import Progress
from lookwise.datasets.annotations import Annotations
from lookwise.datasets.class_folders import ClassFolders, too_few
from lookwise.media.photos import Photo, read_photo
from lookwise.runtime.executors import map_on_cores
from lookwise.sensors.taught import descriptors, training
from lookwise.sensors.taught.parts import shape_for
from lookwise.sensors.taught.recognisers import Recogniser
from lookwise.sensors.taught.views import DESCRIPTORS, SIDE, Encoders, View, working_pixels
from lookwise.tasks.dataset_photos import Annotated, DatasetPhotos
from lookwise.tasks.taught_sensors import OBJECTS, SCENES, Sensors

FEWEST_PHOTOS = 4
MOST_SCENE_PHOTOS, MOST_OBJECT_PHOTOS = 5_000, 500
_FOLDS, _CODEBOOK_PHOTOS, _CODEBOOK_SAMPLES = 5, 60, 24_000
_TIMED_PHOTOS = 3


def scene_candidates(
    folders: ClassFolders, methods: Sequence[str], model: str, progress: Progress
) -> tuple[Sensors, dict[str, int], list[str]]:
    """A recogniser for each class and method, the photos of each class, and what was not read."""
    folders.counts(FEWEST_PHOTOS, "photos")
    by_class = [np.flatnonzero(folders.truth == at) for at in range(len(folders.classes))]
    chosen, unread = _in_turn(by_class, MOST_SCENE_PHOTOS), list[str]()

    def read(at: int) -> Photo | PhotoError:
        try:
            return read_photo(folders.paths[at], SIDE)
        except PhotoError as error:
            return error

    sample = [p for p in map(read, chosen[:_CODEBOOK_PHOTOS]) if isinstance(p, Photo)]
    if not sample:
        raise DatasetError(f"No photo can be read: {read(chosen[0])}.")
    encoders = _encoders(sample, methods, model, progress)

    def describe(at: int) -> list[Floats] | PhotoError:
        if isinstance(photo := read(at), PhotoError):
            return photo
        return list(map(View(photo, encoders).whole, methods))

    rows = {}
    for at, row in zip(chosen, map_on_cores(describe, chosen), strict=True):
        if isinstance(row, PhotoError):
            unread.append(row.message)
        else:
            rows[at] = row
        progress("Photos", len(rows) + len(unread), len(chosen))
    kept = folders.some(np.array(list(rows)))
    counts, folds = kept.counts(FEWEST_PHOTOS, "photos"), np.zeros(len(rows), int)
    folds[np.argsort(kept.truth, kind="stable")] = np.arange(len(rows)) % _FOLDS
    recognisers = [
        recogniser
        for method, features in zip(methods, zip(*rows.values(), strict=True), strict=True)
        for recogniser in training.teach_scenes(
            kept.classes, method, np.array(features, np.float32), kept.truth, folds
        )
    ]
    preparing = {m: _seconds(lambda view, m=m: view.whole(m), sample, encoders) for m in methods}  # type: ignore[misc]
    return Sensors(SCENES, recognisers, encoders, preparing), counts, unread


def object_candidates(
    data: Annotations,
    folder: str | os.PathLike[str],
    wanted: Sequence[int],
    methods: Sequence[str],
    model: str,
    progress: Progress,
) -> tuple[Sensors, dict[str, int], list[str]]:
    """As `scene_candidates`, for the `wanted` labels. One in too few photos gets no recogniser."""
    is_boxed = ~np.isnan(data.corners[:, 0])
    having = [np.unique(data.image[is_boxed & (data.label == label)]) for label in wanted]
    without = np.setdiff1d(range(len(data.pictures)), data.image[np.isin(data.label, wanted)])
    reader = DatasetPhotos(data, folder, SIDE)
    photos = list(reader.read(_in_turn([*having, without], MOST_OBJECT_PHOTOS)))
    truths = {data.labels[label]: truths_of(data, photos, label) for label in wanted}
    counts = {name: sum(len(t.boxes) > 0 for t in found) for name, found in truths.items()}
    truths = {name: found for name, found in truths.items() if counts[name] >= FEWEST_PHOTOS}
    if not truths:
        raise too_few(counts, FEWEST_PHOTOS, "photos")
    sample = [each.photo for each in photos[:_CODEBOOK_PHOTOS]]
    encoders, recognisers, preparing = _encoders(sample, methods, model, progress), [], {}
    for method in methods:
        recognisers += _teach_objects(method, photos, truths, encoders, progress)
        prepare = partial(View.windows, method=method, shape=shape_for(1))
        preparing[method] = _seconds(prepare, sample, encoders)
    if not recognisers:
        raise DatasetError("The boxes are too small for any method. Teach on closer photos.")
    recognisers.sort(key=lambda each: list(truths).index(each.label))
    sensors = Sensors(OBJECTS, recognisers, encoders, preparing)
    return sensors, counts, list(reader.failures.values())


def truths_of(data: Annotations, photos: Sequence[Annotated], label: int) -> list[training.Truth]:
    """A label with no box is somewhere in its photo, so it is taken as a crowd."""
    is_vague, truths = data.is_crowd | np.isnan(data.corners[:, 0]), []
    for each in photos:
        is_it, vague = data.label[each.rows] == label, is_vague[each.rows]
        truths.append(training.Truth(each.boxes[is_it & ~vague], each.boxes[is_it & vague]))
    return truths


def _teach_objects(
    method: str,
    photos: Sequence[Annotated],
    truths: dict[str, list[training.Truth]],
    encoders: Encoders,
    progress: Progress,
) -> list[Recogniser]:
    views = [View(each.photo, encoders) for each in photos]
    prepared = map_on_cores(lambda view: view.windows(method, shape_for(1)), views)
    for done, _ in enumerate(prepared, 1):
        progress(f"Photos, for {method}", done, len(views))

    def teach(label: str) -> Recogniser | None:
        sizes = np.vstack([
            (truth.boxes[:, 2:] - truth.boxes[:, :2]) * each.photo.image.size + 1
            for truth, each in zip(truths[label], photos, strict=True)
        ])  # fmt: skip
        shape = shape_for(float(np.median(sizes[:, 0] / sizes[:, 1])))
        windows = [view.windows(method, shape) for view in views]
        if taught := training.teach_object(label, method, shape, windows, truths[label]):
            start = perf_counter()
            for view in views[:_TIMED_PHOTOS]:
                taught.detect(view)
            return replace(taught, seconds=(perf_counter() - start) / _TIMED_PHOTOS)
        return None

    recognisers = []
    for recogniser in map_on_cores(teach, truths):
        recognisers.append(recogniser)
        progress(f"Classes, for {method}", len(recognisers), len(truths))
    return list(filter(None, recognisers))


def _in_turn(groups: Iterable[Indices], most: int) -> list[int]:
    """One from each group in turn, so that a limit takes least from the rare classes."""
    random = np.random.default_rng(0)
    turns = chain.from_iterable(zip_longest(*(random.permutation(g).tolist() for g in groups)))
    return list(dict.fromkeys(at for at in turns if at is not None))[:most]


def _encoders(
    photos: Sequence[Photo], methods: Sequence[str], model: str, progress: Progress
) -> Encoders:
    def sample(kind: str, photo: Photo) -> Floats:
        grid = descriptors.LOCAL[kind](working_pixels(photo))
        rows = np.random.default_rng(0).permutation(grid.reshape(-1, grid.shape[-1]))
        return rows[: _CODEBOOK_SAMPLES // len(photos)]

    kinds = sorted({kind for method in methods for kind in DESCRIPTORS.get(method, ())})
    codebooks = {}
    for kind in kinds:
        samples = np.vstack(list(map_on_cores(partial(sample, kind), photos)))
        codebooks[kind] = training.fit_codebook(kind, samples)
        progress("Visual words", len(codebooks), len(kinds))
    return Encoders(codebooks, model)


def _seconds(work: Callable[[View], object], photos: Sequence[Photo], encoders: Encoders) -> float:
    def timed(photo: Photo) -> float:
        start = perf_counter()
        work(View(Photo(photo.image, photo.width, photo.height), encoders))
        return perf_counter() - start

    return float(np.median(list(map_on_cores(timed, photos[:_TIMED_PHOTOS]))))
