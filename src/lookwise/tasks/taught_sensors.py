"""Scenes or objects that were taught from photos: their file, and their answers."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.core.answers import SensorModel, Sighting
from lookwise.core.arrays import Floats
from lookwise.core.boxes import WHOLE_PHOTO, Box, as_box, to_pixels
from lookwise.core.calibration import Platt
from lookwise.core.errors import PackError, UsageError
from lookwise.core.labels import Label
from lookwise.core.results import DetectedObject, rounded
from lookwise.knowledge.pack import Pack, Section, write_pack
from lookwise.knowledge.vocabularies import spelling
from lookwise.media.photos import Photo, PhotoSource, read_photo
from lookwise.reasoning.objects import LEAST_PROBABILITY
from lookwise.sensors.taught.recognisers import Recogniser
from lookwise.sensors.taught.views import DESCRIPTORS, SIDE, Encoders, View

SCENES, OBJECTS = "scenes", "objects"
_FIELDS = ("label", "method", "quality", "loss", "seconds", "answers")


@dataclass(frozen=True)
class Sensors:
    """`preparing` is the seconds that each method's features take, which its classes share."""

    kind: str
    recognisers: Sequence[Recogniser]
    encoders: Encoders
    preparing: Mapping[str, float]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Sensors":
        pack = Pack(path)
        kind = pack.metadata.get("taught")
        if kind not in (SCENES, OBJECTS):
            raise PackError(f"{path} holds no scenes or objects. `lookwise teach` makes them.")
        with pack.reading():
            weights = pack["weights"]
            recognisers = [
                Recogniser(
                    weights=weights[str(number)],
                    platt=Platt(*row["platt"]),
                    shape=tuple(row["shape"]),
                    **{name: row[name] for name in _FIELDS},
                )
                for number, row in enumerate(pack.metadata["recognisers"])
            ]
            codebooks = pack["codebooks"] if "codebooks" in pack else {}  # noqa: SIM401
            encoders = Encoders(codebooks, pack.metadata["model"])
            return cls(kind, recognisers, encoders, pack.metadata["preparing"])

    def write(self, path: Path) -> None:
        rows = [
            {name: getattr(each, name) for name in (*_FIELDS, "platt", "shape")}
            for each in self.recognisers
        ]
        used = sorted({kind for row in rows for kind in DESCRIPTORS.get(row["method"], ())})
        sections: dict[str, Section] = {
            "weights": {str(number): r.weights for number, r in enumerate(self.recognisers)},
            "codebooks": {kind: self.encoders.codebooks[kind] for kind in used},
        }
        described = {"recognisers": rows, "model": self.encoders.model, "preparing": self.preparing}
        write_pack(path, {"taught": self.kind, **described}, sections)

    def best(self, methods: Sequence[str] | None = None) -> "Sensors":
        """One recogniser for each label: the one that did best on the held-out images."""
        allowed = [r for r in self.recognisers if methods is None or r.method in methods]
        chosen = {r.label: r for r in sorted(allowed, key=lambda r: (round(r.quality, 3), -r.loss))}
        kept = [chosen[label] for label in self.labels if label in chosen]
        return Sensors(self.kind, kept, self.encoders, self.preparing)

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(each.label for each in self.recognisers))

    @property
    def costs(self) -> dict[str, float]:
        """The seconds that one question about each label took, on one core, when it was taught."""
        return {r.label: self.preparing[r.method] + r.seconds for r in self.recognisers}

    @property
    def model(self) -> SensorModel:
        """For a `Dialogue`: how the detectors scored held-out photos, pooled over the labels."""
        self._require_objects()
        return SensorModel(*(1 + np.sum([each.answers for each in self.recognisers], axis=0)))

    def sensor(self, photo: PhotoSource) -> Callable[[str, Box], list[Sighting] | None]:
        """For a `Dialogue`. A detector runs when it is asked; an untaught label can't be told."""
        self._require_objects()
        view = View(read_photo(photo, SIDE), self.encoders)
        by_name = {spelling(Label.parse(each.label)): each for each in self.recognisers}

        def ask(label: str, region: Box = WHOLE_PHOTO) -> list[Sighting] | None:
            if (recogniser := by_name.get(spelling(Label.parse(label)))) is None:
                return None
            found = zip(*recogniser.detect(view, region), strict=True)
            return [Sighting(float(probability), as_box(box)) for box, probability in found]

        return ask

    def scenes(self, view: View) -> Floats:
        """A probability for each label. They sum to at most 1."""
        features = {method: view.whole(method) for method in {r.method for r in self.recognisers}}
        chances = np.array([each.probability(features[each.method]) for each in self.recognisers])
        return chances / max(chances.sum(), 1)

    def objects(self, photo: Photo) -> list[DetectedObject]:
        view, size = View(photo, self.encoders), (photo.width, photo.height)
        return [
            DetectedObject(each.label, rounded(probability), to_pixels(as_box(box), *size))
            for each in self.recognisers
            for box, probability in zip(*each.detect(view), strict=True)
            if probability >= LEAST_PROBABILITY
        ]

    def _require_objects(self) -> None:
        if self.kind != OBJECTS:
            raise UsageError("A dialogue needs sensors that were taught from boxes.")
