"""Activities taught from a few clips, and named in others by the hierarchical dialogue."""

from pathlib import Path

import numpy as np

from lookwise.core.errors import PhotoError
from lookwise.core.progress import Progress
from lookwise.core.video_results import VideoResult
from lookwise.datasets.class_folders import ClassFolders
from lookwise.evaluation.caching import cache_path
from lookwise.evaluation.protocols import Row, mean_measure
from lookwise.sensors.siglip import DEFAULT_MODEL
from lookwise.tasks.ask import Knowledge
from lookwise.tasks.teach_clips import teach_clips
from lookwise.tasks.watch import find_videos, load_watcher

_CLIPS_TAUGHT = 4


def activities(folder: Path, known: Knowledge, progress: Progress) -> tuple[list[Row], VideoResult]:
    """With the test clip that took the most questions."""
    clips = ClassFolders.read(folder, find_videos)
    train, test = clips.half(0), clips.half(1)
    firsts = [np.flatnonzero(train.truth == at)[:_CLIPS_TAUGHT] for at in range(len(clips.classes))]
    train = train.some(np.concatenate(firsts))
    sensors = cache_path("activities.sensors", train.paths)
    if not sensors.exists():
        teach_clips(train, sensors, DEFAULT_MODEL, progress)
    rows = []
    for name, taught in (("names alone", None), ("taught", sensors)):
        watcher = load_watcher(
            activities=clips.classes,
            sensors=taught,
            only="activities",
            explain=True,
            knowledge=known,
        )
        results: list[VideoResult] = []
        for result in watcher.watch_all(test.paths, cache_path(f"{name}.jsonl", test.paths)):
            if result.error:
                raise PhotoError(result.error.code, result.error.message)
            results.append(result)
            progress(f"Clips, {name}", len(results), len(test.paths))
        best = [[item.label for item in result.activities or ()][:1] for result in results]
        right = np.array(
            [[clips.classes[t]] == b for t, b in zip(test.truth, best, strict=True)], float
        )
        asked = np.array([len(result.dialogue or ()) for result in results], float)
        rows.append((name, [mean_measure("accuracy", right), mean_measure("questions", asked)]))
    return rows, results[int(asked.argmax())]
