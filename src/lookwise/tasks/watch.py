"""`watch`: a video's timeline of scenes and actions, and which activity it shows."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from threading import current_thread, main_thread
from typing import Any

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats, unit_length
from lookwise.core.errors import PhotoError, UsageError
from lookwise.core.looks import CLIP, IMAGE_TEXT, Look
from lookwise.core.progress import Progress, no_progress
from lookwise.core.results import Failure, Ranked, Result
from lookwise.core.video_results import Segment, VideoResult
from lookwise.media.folders import expand_folders
from lookwise.media.shots import samples
from lookwise.media.video import Video, is_video
from lookwise.reasoning.activity_search import ActivitySearch
from lookwise.reasoning.agenda import DEFAULT_ALTERNATIVES
from lookwise.reasoning.driver import run_dialogues
from lookwise.reasoning.photo_dialogue import PhotoDialogue
from lookwise.reasoning.scene_search import Stopping
from lookwise.reasoning.timeline import Stretch, stretches
from lookwise.render.videos import video_writer
from lookwise.runtime.executors import one_blas_thread, stop_if_abandoned
from lookwise.runtime.files import Paths, as_paths
from lookwise.runtime.label_lists import LabelList, read_candidates
from lookwise.sensors.image_text import ImageTextSensor
from lookwise.sensors.motion.clips import Clip
from lookwise.tasks.activity_setup import Activities, set_up_activities
from lookwise.tasks.ask import Knowledge, as_knowledge
from lookwise.tasks.box_viewer import batches
from lookwise.tasks.jobs import Item, Job
from lookwise.tasks.long_runs import resumed
from lookwise.tasks.see import Eye, load, model_name, patterns, read_kinds
from lookwise.tasks.taught_clips import TaughtClips

VideoPath = str | os.PathLike[str]

KINDS = ("scenes", "actions", "activities")
STOPPING = Stopping(most_questions=10, least_gain=0.01, confidence=0.97)


class Watcher:
    """Loaded models and labels. Make one with `lookwise.load_watcher`."""

    def __init__(
        self,
        eye: Eye,
        activities: Activities | None,
        kinds: Sequence[str],
        job: Job,
        exclude: Sequence[str],
        progress: Progress,
    ) -> None:
        self._eye, self._activities, self._kinds = eye, activities, kinds
        self._job, self._exclude, self._progress = job, exclude, progress

    def watch(self, path: VideoPath) -> VideoResult:
        """One video. A bad one raises `PhotoError`."""
        video, agenda = Video(path), self._eye.agenda
        result = VideoResult(video.path, round(video.duration, 3))
        with one_blas_thread():
            if self._kinds != ["activities"] or self._activities is None:
                result = self._with_timeline(video, result)
            if self._activities is None or "activities" not in self._kinds:
                return result
            stopping = replace(STOPPING, most_questions=agenda.budget or STOPPING.most_questions)
            search = ActivitySearch(self._activities.lessons, stopping)
            run_dialogues([(search, Clip(video))], {CLIP: self._activities.sensor})
        ranked = self._activities.ranked(search)[: agenda.top or DEFAULT_ALTERNATIVES]
        kept = [item for item in ranked if item.probability >= (agenda.threshold or 0)]
        return replace(
            result,
            activities=kept,
            dialogue=self._activities.steps(search) if agenda.explain else None,
        )

    def watch_all(self, paths: Paths, out: VideoPath | None = None) -> Iterator[VideoResult]:
        """Videos and folders, lazily and in order. A bad video gives a result with an `error`.

        With `out`, results are written there as they are taken, and a second run resumes.
        """
        videos = find_videos(as_paths(paths), self._exclude)
        if out is not None:
            return resumed(self._job, self, videos, Path(out), video_writer(Path(out)), VideoResult)
        return (result for result, _ in self._job.run(self, ((path, {}) for path in videos)))

    @property
    def lanes(self) -> tuple[int, int]:
        threads, size = self._eye.lanes
        return threads if size == 1 else 1, 1

    def work(self, items: Sequence[Item]) -> list[Item]:
        return [(self._try_watching(path), kept) for path, kept in items]

    def _try_watching(self, path: str) -> VideoResult:
        try:
            return self.watch(path)
        except PhotoError as error:
            return VideoResult(path, error=Failure(error.code, error.message))

    def _with_timeline(self, video: Video, result: VideoResult) -> VideoResult:
        """Neighbours within a shot that come out the same are joined, and judged again."""
        parts: list[tuple[float, Segment]] = []
        last: Floats = np.zeros(0)
        whole: Floats = np.zeros(1, np.float32)
        for stretch in stretches(self._looks(video)):
            segment, whole = self._segment(stretch.total), whole + stretch.total
            if parts and not stretch.follows_cut and _gist(parts[-1][1]) == _gist(segment):
                last = last + stretch.total
                parts[-1] = parts[-1][0], self._segment(last)
            else:
                parts, last = [*parts, (round(stretch.start, 3), segment)], stretch.total
        ends = [*(start for start, _ in parts[1:]), max(result.duration, parts[-1][0])]
        segments = [
            replace(s, start=start, end=end) for (start, s), end in zip(parts, ends, strict=True)
        ]
        overall = self._judged(whole)
        doings = [Ranked(action.label, action.probability) for action in overall.actions or ()]
        return replace(
            result,
            activities=doings if "activities" in self._kinds else None,
            segments=None if self._kinds == ["activities"] else segments,
            dialogue=overall.dialogue
            and [replace(step, region_xyxy=None) for step in overall.dialogue],
        )

    @property
    def _image_text(self) -> ImageTextSensor:
        sensor = self._eye.sensors[IMAGE_TEXT]
        assert isinstance(sensor, ImageTextSensor)
        return sensor

    def _looks(self, video: Video) -> Iterator[Stretch]:
        embedding: Floats = np.zeros(0)
        for batch in batches(samples(video)):
            images = [
                Image.fromarray(sample.pixels) for sample in batch if sample.pixels is not None
            ]
            glances = iter(self._image_text.look_at(images))
            for sample in batch:
                embedding = embedding if sample.pixels is None else next(glances).embedding[:-1]
                yield Stretch(sample.time, embedding, sample.follows_cut)
            stop_if_abandoned()
            # Of several videos at once, only their number is reported.
            if current_thread() is main_thread():
                stage = f"Seconds of {os.path.basename(video.path)}"
                self._progress(stage, int(batch[-1].time), int(video.duration))

    def _judged(self, total: Floats) -> Result:
        dialogue = PhotoDialogue(replace(self._eye.agenda, budget=1), 1, 1)
        dialogue.take(Look(IMAGE_TEXT), self._image_text.glance(unit_length(total)))
        return dialogue.result(None)

    def _segment(self, total: Floats) -> Segment:
        judged = self._judged(total)
        return Segment(0, 0, judged.scenes, judged.actions if "actions" in self._kinds else None)


def _gist(segment: Segment) -> list[str]:
    """What a person would notice changing: the action or, with nobody there, the scene."""
    return [item.label for item in (segment.actions or segment.scenes or [])[:1]]


def find_videos(paths: Iterable[VideoPath], exclude: Sequence[str] = ()) -> Iterator[str]:
    return (os.fspath(path) for path in expand_folders(paths, exclude, is_video))  # type: ignore[arg-type]


def load_watcher(
    *,
    activities: LabelList | None = None,
    sensors: str | os.PathLike[str] | None = None,
    only: str | Iterable[str] | None = None,
    model: str | os.PathLike[str] | None = None,
    knowledge: Knowledge | Paths | None = None,
    prior: str | None = None,
    exclude: str | Iterable[str] = (),
    cluster: str | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Watcher:
    """Get ready to watch. The keywords are the options of `lookwise watch`."""
    kinds, known = read_kinds(only, KINDS), as_knowledge(knowledge, prior)
    taught = None if sensors is None else TaughtClips.read(sensors)
    name = model_name(model or (taught.model if taught else None))
    if taught and taught.model != name:
        raise UsageError(f"{sensors} was taught with the model {taught.model}, not {name}.")
    listed = taught.activities if taught and activities is None else activities
    labels = None if listed is None else read_candidates(listed, "activities")
    chosen = labels and set_up_activities(labels, taught, name, known.source, progress)
    seen = [kind for kind in kinds if kind != "activities"] + ["actions"] * ("activities" in kinds)
    eye = load(only=seen, model=name, knowledge=known, progress=progress, **options)
    files = [os.path.abspath(sensors)] if sensors else []
    settings = {"activities": labels, "sensors": next(iter(files), None), "only": kinds}
    job = Job(load_watcher, {**eye.job.options, **settings}, known, eye.job.models, files, cluster)
    return Watcher(eye, chosen or None, kinds, job, patterns(exclude), progress)


def watch(path: VideoPath, **options: Any) -> VideoResult:
    """One video, with the options of `load_watcher`."""
    return load_watcher(**options).watch(path)
