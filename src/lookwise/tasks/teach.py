"""`teach`: learn activities' attributes from a few clips of each."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookwise.core.attributes import ATTRIBUTES
from lookwise.core.errors import DatasetError, PhotoError
from lookwise.core.labels import Label
from lookwise.core.looks import Glance
from lookwise.core.progress import Progress, no_progress
from lookwise.datasets.class_folders import ClassFolders
from lookwise.media.video import Video
from lookwise.runtime.files import refuse_overwriting
from lookwise.sensors.motion.clips import Clip
from lookwise.sensors.siglip import DEFAULT_MODEL
from lookwise.tasks.activity_setup import set_up_activities
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.taught import TaughtClips
from lookwise.tasks.watch import find_videos

FEWEST_CLIPS = 2


@dataclass(frozen=True)
class Teaching:
    """How many clips each activity was taught from, and why any other was not read."""

    examples: dict[str, int]
    unread: list[str]


def teach(
    folder: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    model: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> Teaching:
    """`folder` has a folder of clips for each activity. Of `train` and `test`, `train` is used."""
    folder = Path(folder)
    if not folder.is_dir():
        raise DatasetError(f"{folder} must be a folder with a folder of clips for each activity.")
    clips = ClassFolders.read(
        folder / "train" if (folder / "train").is_dir() else folder, find_videos
    )
    refuse_overwriting(Path(out), clips.paths)
    _check(clips.classes, clips.truth)
    name, labels = os.fspath(model or DEFAULT_MODEL), [Label.parse(text) for text in clips.classes]
    sensor = set_up_activities(labels, None, name, Knowledge.load().source, progress).sensor
    rows, truth, unread = [], [], []
    for done, (path, activity) in enumerate(zip(clips.paths, clips.truth, strict=True), 1):
        try:
            clip = Clip(Video(path))
            readings = [sensor.read(clip, attribute) for attribute in ATTRIBUTES]
        except PhotoError as error:
            unread.append(error.message)
        else:
            rows.append([r.embedding[:-1] if isinstance(r, Glance) else r for r in readings])
            truth.append(activity)
        progress("Clips", done, len(clips.paths))
    counts = _check(clips.classes, np.array(truth, int))
    TaughtClips(clips.classes, np.array(truth), list(zip(*rows, strict=True)), name).write(
        Path(out)
    )
    return Teaching(counts, unread)


def _check(classes: list[str], truth: np.ndarray) -> dict[str, int]:
    counts = dict(zip(classes, np.bincount(truth, minlength=len(classes)).tolist(), strict=True))
    if few := [f"{name} has {count}" for name, count in counts.items() if count < FEWEST_CLIPS]:
        raise DatasetError(
            f"Each activity needs {FEWEST_CLIPS} or more clips that can be read: {', '.join(few)}."
        )
    return counts
