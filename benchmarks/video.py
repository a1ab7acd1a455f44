"""Video beside its controls: python benchmarks/video.py DATA [PART...]"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import av
import numpy as np
from accuracy import report
from PIL import Image
from timing import Line, alone, beside, run_python

import lookwise
from lookwise.core.attributes import ATTRIBUTES, SEEN
from lookwise.core.labels import parse_labels, plain_name
from lookwise.core.looks import Glance
from lookwise.core.progress import no_progress
from lookwise.datasets.class_folders import ClassFolders
from lookwise.evaluation.controls import Shuffled
from lookwise.evaluation.craft_clips import CRAFTS, SKIN_TONES, Take, craft_errors
from lookwise.media.shots import samples
from lookwise.media.video import Video
from lookwise.reasoning.activity_search import ActivitySearch
from lookwise.sensors.motion.clips import Clip
from lookwise.sensors.prompt_store import PromptStore
from lookwise.sensors.siglip import DEFAULT_MODEL, Siglip
from lookwise.tasks.activity_setup import set_up_activities
from lookwise.tasks.taught_clips import TaughtClips
from lookwise.tasks.watch import STOPPING, find_videos


def activities(data: Path) -> None:
    """Every attribute of every clip is measured once, and each dialogue asks those readings."""
    clips, text = (
        ClassFolders.read(data / "video/ucf5", find_videos),
        lookwise.Knowledge.load().source,
    )
    labels, everything = parse_labels(clips.classes), np.arange(len(clips.paths))
    free = set_up_activities(labels, None, DEFAULT_MODEL, text, no_progress)

    def measured(path: Path) -> list:
        clip = Clip(Video(path))
        return [free.sensor.read(clip, attribute) for attribute in ATTRIBUTES]

    with ThreadPoolExecutor(2) as threads:
        readings = list(threads.map(measured, clips.paths))
    print(f"a tool was found in {sum(row[SEEN] is not None for row in readings)} clips")

    def trial(
        name: str, lessons: dict, scored: np.ndarray, orders: list = (None,), peer: object = None
    ) -> None:
        right, asked = np.zeros((2, len(orders), len(scored)))
        for (number, place), _ in np.ndenumerate(right):
            search = ActivitySearch(lessons, STOPPING, orders[number])
            while look := search.next_look():
                search.take(look, readings[scored[place]][look.about])
            right[number, place] = search.belief.argmax() == clips.truth[scored[place]]
            asked[number, place] = len(search.turns)
        report(f"{name} ({asked.mean():.1f} questions)", right.mean(axis=0), peer)

    plain = plain_right(clips)
    report("plain SigLIP 2, mean of 8 frames", plain)
    trial("label-free", free.lessons, everything, peer=plain)
    trial("  whole frames only", {0: free.lessons[0]}, everything, peer=plain)
    shuffled = set_up_activities(labels, None, DEFAULT_MODEL, Shuffled(text), no_progress)
    trial("  knowledge shuffled", shuffled.lessons, everything, peer=plain)

    train, test = (np.flatnonzero(clips.halves == half) for half in (0, 1))
    train = np.concatenate([train[clips.truth[train] == at][:4] for at in range(len(labels))])
    vectors = [
        [r.embedding[:-1] if isinstance(r, Glance) else r for r in readings[at]] for at in train
    ]
    taught = TaughtClips(
        clips.classes, clips.truth[train], list(zip(*vectors, strict=True)), DEFAULT_MODEL
    )
    lessons = set_up_activities(labels, taught, DEFAULT_MODEL, text, no_progress).lessons
    orders = [
        np.random.default_rng(seed).permutation(len(ATTRIBUTES)).tolist() for seed in range(10)
    ]
    trial("taught", lessons, test, peer=plain[test])
    trial("  in random order", lessons, test, orders)
    trial("  the eight attributes alone", {at: lessons[at] for at in lessons if at >= SEEN}, test)


def plain_right(clips: ClassFolders) -> np.ndarray:
    model, means = Siglip(plain=True), []
    names = PromptStore(model).vectors(
        [(f"a photo of a person {plain_name(c)}.",) for c in clips.classes]
    )
    for video in map(Video, clips.paths):
        frames = [video.frame_at((at + 0.5) / 8 * video.duration).pixels(240) for at in range(8)]
        means.append(model.embed_images(list(map(Image.fromarray, frames))).mean(axis=0))
    return (np.array(means) @ names.T).argmax(axis=1) == clips.truth


def synthetic(_: Path) -> None:
    """Each craft at two rates and two sizes, over six skin tones; in half, the camera pans."""
    settings = [
        (craft, height, rate)
        for craft in CRAFTS.values()
        for height in (240, 480)
        for rate in (15, 30)
    ]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for number, (craft, height, rate) in enumerate(settings):
            take = Take(
                craft, number % len(SKIN_TONES), 25 + 7 * number, 0.02 * (number // 3 % 2), number
            )
            take.write(Path(folder) / "clip.mp4", height, rate)
            rows.append(craft_errors(take, Clip(Video(Path(folder) / "clip.mp4"))))
    for name in rows[0]:
        errors = np.array([row[name] for row in rows])
        print(
            f"{name}: median error {np.median(errors):.1%}, worst {errors.max():.1%}, "
            f"{(errors < 0.1).sum()} of {len(errors)} within 10%"
        )


def montage(data: Path, path: Path) -> None:
    """A minute of 720p at 25 frames a second, cut together from clips of every class."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "ultrafast"})
        stream.codec_context.width, stream.codec_context.height = 1280, 720
        frames = (
            f for clip in sorted(data.glob("video/ucf5/*/*/*"))[::4] for f in Video(clip).frames(25)
        )
        for _, frame in zip(range(1500), frames, strict=False):
            container.mux(
                stream.encode(
                    av.VideoFrame.from_ndarray(frame.pixels(240)).reformat(1280, 720, "yuv420p")
                )
            )
        container.mux(stream.encode())


def repeated(source: Path, path: Path, times: int) -> None:
    with av.open(str(path), "w") as container, av.open(str(source)) as template:
        stream, length = (
            container.add_stream_from_template(template.streams.video[0]),
            template.streams.video[0].duration,
        )
        for copy in range(times):
            with av.open(str(source)) as minute:
                for packet in (packet for packet in minute.demux(video=0) if packet.size):
                    packet.pts, packet.dts = packet.pts + copy * length, packet.dts + copy * length
                    packet.stream = stream
                    container.mux(packet)


def speed(data: Path) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as folder:
        minute, ten = Path(folder) / "one.mp4", Path(folder) / "ten.mp4"
        montage(data, minute)
        watcher, peer = lookwise.load_watcher(), Siglip(plain=True)
        watcher.watch(next(data.glob("video/ucf5/*/*/*")))
        with patch.dict(os.environ, LOOKWISE_DTYPE="float32"):
            peer.embed_images([Image.new("RGB", (9, 9))])
        start = time.perf_counter()
        segments = watcher.watch(minute).segments
        ours, chosen = time.perf_counter() - start, list(samples(Video(minute)))
        times, start = {round(25 * sample.time) for sample in chosen}, time.perf_counter()
        with av.open(str(minute)) as container:
            images = [f.to_image() for at, f in enumerate(container.decode(video=0)) if at in times]
        for first in range(0, len(images), 8):
            peer.embed_images(images[first : first + 8])
        theirs = time.perf_counter() - start
        job = f"A minute of 720p: {len(chosen)} frames, {len(segments)} segments"
        yield beside(job, ours, theirs, "float32 on those frames")
        repeated(minute, ten, 10)
        for name, path in (("that minute", minute), ("ten minutes", ten)):
            yield alone(f"`watch` on {name}", run_python("-m", "lookwise", "watch", path, "--json"))


PARTS = {part.__name__: part for part in (activities, synthetic)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    options = parser.parse_args()
    for name in options.parts:
        PARTS[name](options.data)
