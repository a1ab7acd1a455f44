"""Learn activities' attributes from a few clips of each."""

from pathlib import Path

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.core.attributes import ATTRIBUTES
from lookwise.core.errors import PhotoError
from lookwise.core.labels import Label
from lookwise.core.looks import Glance
from lookwise.core.progress import Progress
from lookwise.datasets.class_folders import ClassFolders
from lookwise.media.video import Video
from lookwise.runtime.executors import map_on_cores
from lookwise.sensors.motion.clips import Clip
from lookwise.tasks.activity_setup import set_up_activities
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.taught_clips import TaughtClips

FEWEST_CLIPS = 2


def teach_clips(
    clips: ClassFolders, out: Path, model: str, progress: Progress
) -> tuple[dict[str, int], list[str]]:
    """How many clips each activity was taught from, and why any other was not read."""
    clips.counts(FEWEST_CLIPS, "clips")
    labels = [Label.parse(text) for text in clips.classes]
    sensor = set_up_activities(labels, None, model, Knowledge.load().source, progress).sensor

    def measure(path: Path) -> list[Floats | None] | PhotoError:
        clip = Clip(Video(path))
        try:
            readings = [sensor.read(clip, attribute) for attribute in ATTRIBUTES]
        except PhotoError as error:
            return error
        return [r.embedding[:-1] if isinstance(r, Glance) else r for r in readings]

    rows, unread = {}, []
    for at, row in enumerate(map_on_cores(measure, clips.paths)):
        if isinstance(row, PhotoError):
            unread.append(row.message)
        else:
            rows[at] = row
        progress("Clips", at + 1, len(clips.paths))
    kept = clips.some(np.array(list(rows), int))
    counts = kept.counts(FEWEST_CLIPS, "clips")
    TaughtClips(kept.classes, kept.truth, list(zip(*rows.values(), strict=True)), model).write(out)
    return counts, unread
