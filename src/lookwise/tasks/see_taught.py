"""Taught sensors in `see`. Their labels stand beside a user's lists, in place of the defaults."""

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lookwise.core.errors import UsageError
from lookwise.core.knowing import Labels
from lookwise.core.labels import Label
from lookwise.core.looks import TAUGHT
from lookwise.core.results import DetectedObject, Ranked, Result, Step, rounded
from lookwise.knowledge.vocabularies import spelling
from lookwise.media.photos import Photo
from lookwise.reasoning.agenda import DEFAULT_ALTERNATIVES, DEFAULT_OBJECTS, Agenda
from lookwise.reasoning.information import divergence_bits
from lookwise.sensors.taught.views import View
from lookwise.tasks.taught_sensors import SCENES, Sensors

_BELIEFS_SHOWN = 3


class Taught:
    def __init__(self, paths: Iterable[str | os.PathLike[str]], kinds: Iterable[str]) -> None:
        self._files = [each for each in map(Sensors.load, paths) if each.kind in kinds]
        if not self._files:
            raise UsageError("`only` leaves out all that these sensors were taught.")
        if sum(each.kind == SCENES for each in self._files) > 1:
            raise UsageError(
                "Scenes are alternatives, so give one file of them. Teach them together."
            )
        self.kinds = {each.kind for each in self._files}

    def untaught(self, kind: str, listed: Labels | None) -> Labels:
        """What a list leaves to the pretrained models."""
        names = {_name(text) for each in self._files if each.kind == kind for text in each.labels}
        return [label for label in listed or () if spelling(label) not in names]

    def added_to(self, result: Result, photo: Photo, agenda: Agenda) -> Result:
        for sensors in self._files:
            add = _with_scenes if sensors.kind == SCENES else _with_objects
            result, best, gain, belief = add(result, sensors, photo, agenda)
            if result.dialogue is not None:
                methods = ", ".join(sorted({each.method for each in sensors.recognisers}))
                question = f"Which taught {sensors.kind} does it show? (By {methods}.)"
                label, answer = (best.label, best.probability) if best else (None, None)
                region = (0, 0, result.width, result.height)
                step = Step(question, label, TAUGHT, region, answer, gain, belief)
                result = replace(result, dialogue=[*result.dialogue, step])
        return result


Addition = tuple[Result, Ranked | None, float, list[Ranked]]


def _with_scenes(result: Result, sensors: Sensors, photo: Photo, agenda: Agenda) -> Addition:
    """The listed scenes share what the taught ones leave."""
    chances = sensors.scenes(View(photo, sensors.encoders)) * (not photo.is_flat)
    rest = [
        Ranked(s.label, rounded(s.probability * max(1 - chances.sum(), 0)))
        for s in result.scenes or ()
    ]
    scenes = [*map(Ranked, sensors.labels, map(rounded, chances)), *rest]
    least = max(agenda.threshold or 0, 1e-300)
    kept = sorted((s for s in scenes if s.probability >= least), key=lambda s: -s.probability)
    kept = kept[: agenda.top or DEFAULT_ALTERNATIVES]
    gain = divergence_bits(chances, np.ones(len(chances)))
    return replace(result, scenes=kept), next(iter(kept), None), gain, kept[:_BELIEFS_SHOWN]


def _with_objects(result: Result, sensors: Sensors, photo: Photo, agenda: Agenda) -> Addition:
    least, names = agenda.object_threshold, set(map(_name, sensors.labels))
    found: list[DetectedObject] = [] if photo.is_flat else sensors.objects(photo)
    found = [each for each in found if each.probability >= least]
    others = [each for each in result.objects or () if _name(each.label) not in names]
    objects = sorted([*found, *others], key=lambda each: -each.probability)
    best = max(found, key=lambda each: each.probability, default=None)
    return replace(result, objects=objects[: agenda.top or DEFAULT_OBJECTS]), best, 0.0, []


def _name(text: str) -> str:
    return spelling(Label.parse(text))
