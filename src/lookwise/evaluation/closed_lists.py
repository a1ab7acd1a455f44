"""Folder names as a list of scenes or actions: plain SigLIP 2, one look, and the dialogue."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lookwise.core.arrays import Floats, softmax
from lookwise.core.labels import plain_name
from lookwise.core.progress import Progress
from lookwise.core.results import Ranked
from lookwise.datasets.class_folders import ClassFolders
from lookwise.evaluation.photo_vectors import PhotoVectors
from lookwise.evaluation.protocols import Measure, Row, mean_measure
from lookwise.media.folders import expand_folders
from lookwise.reasoning.metrics import calibration_error, interval
from lookwise.sensors.prompt_store import PromptStore
from lookwise.sensors.siglip import Siglip
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.see import load

_PLAIN_PROMPTS = {"scenes": "a photo of a {}.", "actions": "a photo of a person {}."}
PLAIN, ONE_LOOK, DIALOGUE = "plain SigLIP 2", "one look", "dialogue"

Verdicts = tuple[Floats, Floats]
"""For each photo: 1 if its best label is right, and that label's probability."""


def plain_logits(paths: Sequence[Path], sentences: Sequence[str], progress: Progress) -> Floats:
    model = Siglip(plain=True)
    vectors = PromptStore(model, progress, use_shipped=False).vectors([(s,) for s in sentences])
    return model.logit_scale * PhotoVectors(model)(paths, progress) @ vectors.T


def verdicts(
    kind: str, photos: ClassFolders, knowledge: Knowledge, progress: Progress
) -> dict[str, Verdicts]:
    sentences = [_PLAIN_PROMPTS[kind].format(plain_name(name)) for name in photos.classes]
    plain = softmax(plain_logits(photos.paths, sentences, progress))
    found = {PLAIN: (1.0 * (plain.argmax(axis=1) == photos.truth), plain.max(axis=1))}
    for name, budget in ((ONE_LOOK, 1), (DIALOGUE, None)):
        labels: dict[str, Any] = {kind: photos.classes}
        eye = load(only=kind, budget=budget, knowledge=knowledge, progress=progress, **labels)
        best = []
        for result in eye.see_all(photos.paths):
            best.append((getattr(result.checked(), kind) or [Ranked("", 0)])[0])
            progress(f"Photos, {name}", len(best), len(photos.paths))
        right = [
            item.label == photos.classes[at] for item, at in zip(best, photos.truth, strict=True)
        ]
        found[name] = np.array(right, float), np.array([item.probability for item in best])
    return found


def rows(found: dict[str, Verdicts]) -> Iterator[Row]:
    for name, (right, confidence) in found.items():
        gain = mean_measure("gain over plain", right - found[PLAIN][0])
        yield name, [mean_measure("accuracy", right), gain, _calibration(right, confidence)]


def closed_list(kind: str, folder: Path, knowledge: Knowledge, progress: Progress) -> Iterator[Row]:
    """Nothing is fitted, so every photo is scored, or those of `test` if there is such a folder."""
    photos = ClassFolders.read(folder / "test" if _is_split(folder) else folder, expand_folders)
    return rows(verdicts(kind, photos, knowledge, progress))


def _is_split(folder: Path) -> bool:
    return (folder / "train").is_dir() and (folder / "test").is_dir()


def _calibration(right: Floats, confidence: Floats) -> Measure:
    ends = interval(len(right), lambda at: calibration_error(confidence[at], right[at]))
    value, low, high = (round(x, 3) for x in (calibration_error(confidence, right), *ends))
    return "calibration error", value, low, high, len(right)
