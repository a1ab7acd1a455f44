"""Decoding, timelines, the eight attributes and the dialogue about activities."""

import json
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import lookwise
from lookwise.core.attributes import ATTRIBUTES, SEEN
from lookwise.evaluation.craft_clips import CRAFTS, SKIN_TONES, Take, craft_errors
from lookwise.media.video import Video
from lookwise.reasoning.activities import ActivityLanguage, Lesson
from lookwise.reasoning.activity_search import ActivitySearch
from lookwise.reasoning.scene_search import Stopping
from lookwise.reasoning.timeline import Stretch, stretches
from lookwise.sensors.motion import attributes, clips
from lookwise.sensors.motion.clips import Clip
from lookwise.sensors.motion.flow import Motion
from lookwise.sensors.motion.hands import find_grip


def write(path, frames, times, codec="libx264", turn=0, **options):
    with av.open(str(path), "w", container_options=options) as container:
        stream = container.add_stream(codec, 25)
        context = stream.codec_context
        context.height, context.width = frames[0].shape[:2]
        context.time_base = Fraction(1, 1000)
        if turn:
            stream.set_display_rotation(turn)
        for pixels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels, np.uint8))
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def clock_frames(times):
    """Each frame's grey tells its time."""
    return [np.full((32, 48, 3), 20 + 40 * (time - times[0])) for time in times]


@pytest.mark.parametrize(
    ("name", "codec", "options", "times"),
    [
        ("film.mp4", "libx264", {}, np.arange(120) * 1001 / 24000),
        ("live.webm", "libvpx", {"live": "1"}, np.arange(50) / 10),
        ("late.mkv", "libx264", {}, 7 + np.arange(125) / 25),
        ("uneven.mp4", "libx264", {}, np.r_[np.arange(120) / 60, 2 + np.arange(31) / 10]),
    ],
)
def test_frames_are_sampled_by_timestamp(name, codec, options, times, tmp_path):
    video = Video(write(tmp_path / name, clock_frames(times), times, codec, **options))
    frames = list(video.frames(1))[:5]
    assert video.duration == pytest.approx(5, abs=0.15)
    assert [frame.time for frame in frames] == pytest.approx(range(5), abs=0.1)
    assert [f.pixels(32).mean() for f in frames] == pytest.approx(range(20, 181, 40), abs=6)
    assert video.frame_at(3.5).pixels(32).mean() == pytest.approx(160, abs=6)


@pytest.mark.parametrize("turns", range(4))
def test_a_rotation_tag_gives_upright_frames(turns, tmp_path):
    upright = np.zeros((64, 32, 3))
    upright[:16, :16] = 255
    path = write(tmp_path / "phone.mov", [np.rot90(upright, -turns)] * 2, [0, 0.1], turn=90 * turns)
    assert np.abs(Video(path).frame_at(0).pixels(32) - upright).mean() < 5


@pytest.fixture(scope="module")
def watcher():
    return lookwise.load_watcher(explain=True)


def test_bad_files_among_good_ones(watcher, tmp_path):
    noise = list(np.random.default_rng(0).integers(0, 256, (100, 32, 48, 3)))
    whole = write(tmp_path / "a.mp4", noise, np.arange(100) / 25, movflags="faststart").read_bytes()
    (tmp_path / "b.mp4").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "c.mp4").write_text("no video")
    with av.open(str(tmp_path / "d.mkv"), "w") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence))
    (tmp_path / "e.mp4").touch()
    good, cut, *bad = watcher.watch_all([tmp_path, tmp_path / "gone.mp4"])
    assert (good.duration, cut.duration) == pytest.approx((4, 2), abs=0.4)
    assert [r.error.code for r in bad] == ["not_a_video", "no_frames", "empty", "not_found"]
    assert good.activities == []


@pytest.fixture(scope="module")
def story(photos, tmp_path_factory):
    """A slow pan over each of three photos."""
    images = [
        Image.open(photos[n]).convert("RGB").resize((360, 260))
        for n in ("photographer", "coffee", "cat")
    ]
    frames = [np.asarray(image)[10:250, at : at + 320] for image in images for at in range(25)]
    return write(tmp_path_factory.mktemp("story") / "story.mp4", frames, np.arange(75) / 10)


def test_a_timeline_is_split_at_cuts_and_nowhere_else(watcher, story, tmp_path):
    result = watcher.watch(story)
    first, second, third = result.segments
    assert [first.start, first.end, second.end, third.end] == pytest.approx(
        [0, 2.5, 5, 7.5], abs=0.15
    )
    assert (bool(first.actions), second.actions, second.scenes[0].label) == (True, [], "cafe")
    assert set(json.loads(json.dumps(result.to_dict()))) == {
        "schema", "path", "duration", "activities", "segments", "dialogue",
    }  # fmt: skip
    lookwise.write_videos([result], tmp_path / "story.vtt")
    assert "\n\n00:00:02.500 --> 00:00:05.000\nin a cafe\n" in (tmp_path / "story.vtt").read_text()
    assert lookwise.draw_video(result).height > 300


def test_a_label_stays_text_in_webvtt(tmp_path):
    scenes = [lookwise.Ranked("<b> --> x\n\nNOTE", 0.9)]
    result = lookwise.VideoResult("a", 1, segments=[lookwise.Segment(0, 3601.5, scenes, None)])
    lookwise.write_videos([result], tmp_path / "a.vtt")
    assert (tmp_path / "a.vtt").read_text().splitlines()[2:] == [
        "00:00:00.000 --> 01:00:01.500",
        "&lt;b&gt; --&gt; x\\n\\nNOTE",
    ]


@pytest.mark.parametrize(
    ("looks", "starts"), [("aaabaaa", [0]), ("aaabbba", [0, 3]), ("aaAaaB", [0, 2, 5]), ("", [])]
)
def test_one_odd_look_never_splits_and_a_cut_always_does(looks, starts):
    given = [Stretch(at, np.eye(2)[int(x in "bB")], x.isupper()) for at, x in enumerate(looks)]
    assert [stretch.start for stretch in stretches(given)] == starts


def test_a_users_activities_without_teaching(photos, tmp_path):
    frames = [np.asarray(Image.open(photos["photographer"]).convert("RGB"))] * 5
    path = write(tmp_path / "still.mp4", frames, np.arange(5) / 5)
    result = lookwise.watch(
        path, activities="Taking_Photos,swimming", only="activities", explain=True
    )
    assert (result.activities[0].label, result.segments) == ("Taking_Photos", None)
    assert [(step.sensor, step.label) for step in result.dialogue] == [("scene", "appearance")]
    assert result.dialogue[-1].belief == result.activities


@pytest.mark.parametrize(
    ("skin", "craft", "height", "rate"),
    [
        (at, [*CRAFTS][at % 5], (240, 360)[at % 2], (15, 30)[at // 3])
        for at in range(len(SKIN_TONES))
    ],
)
def test_synthetic_crafts_are_measured_within_a_tenth(skin, craft, height, rate, tmp_path):
    take = Take(CRAFTS[craft], skin, 30 + 25 * skin, 0.02 * (skin % 3 == 0), skin)
    take.write(tmp_path / "clip.mp4", height, rate)
    assert max(craft_errors(take, Clip(Video(tmp_path / "clip.mp4"))).values()) < 0.1


def test_a_panning_camera_alone_shows_no_hand_and_no_motion(story):
    first, _, second = (frame.pixels(240) for frame in Video(story).frames(10, 3, 3.25))
    assert find_grip(0, first, second) is None
    motion = clips.follow_motion(Video(story).frames(10, 2.6, 4.9))
    assert attributes.of_motion(attributes.frequency, motion) is None


@given(st.floats(0.8, 4), st.sampled_from([12, 25, 60]))
def test_motion_attributes_do_not_depend_on_the_frame_rate(hertz, rate):
    times = np.arange(8 * rate) / rate
    sway = np.cos(2 * np.pi * hertz * (times - 1)) * ((times > 1) & (times < 7))
    motion = Motion(times, np.outer(sway, [0.3, 0.1]), np.zeros((len(times), 4)), 0 * times)
    assert attributes.frequency(motion)[0] == pytest.approx(hertz, rel=0.03)
    assert attributes.duration(motion)[0] == pytest.approx(6, rel=0.08)


def test_the_dialogue_asks_what_tells_activities_apart_and_skips_a_missing_tool():
    random, truth = np.random.default_rng(0), np.repeat([0, 1], 6)
    names = [attribute.name for attribute in ATTRIBUTES]
    language = ActivityLanguage(*[np.zeros((2, 1))] * 2, np.full((2, 2), 0.5))

    def reading(at, activity):
        is_telling = names[at] in ("elongation", "frequency")
        return np.full(2, 5.0 * activity * is_telling + random.normal(0, 0.3))

    def asked(attributes, sensor):
        lessons = {
            at: Lesson(ATTRIBUTES[at], language, [reading(at, a) for a in truth], truth)
            for at in attributes
        }
        search = ActivitySearch(lessons, Stopping(9, 0.01, 0.8))
        while look := search.next_look():
            search.take(look, sensor(look.about))
        return [names[turn.attribute] for turn in search.turns], search.belief[1]

    order, belief = asked(range(SEEN, len(names)), lambda at: reading(at, 1))
    assert (order, belief > 0.8) == (["frequency"], True)
    assert asked(range(SEEN, SEEN + 4), lambda at: None) == (["elongation"], 0.5)


def test_teaching_and_watching(tmp_path, monkeypatch):
    monkeypatch.setattr(clips, "hand_boxes", lambda pixels: None)
    for name, craft in (("step A", "colouring"), ("step B", "painting")):
        (tmp_path / "set" / name).mkdir(parents=True)
        for seed in range(2):
            Take(CRAFTS[craft], 2 * seed, 50 + 30 * seed, 0, seed).write(
                tmp_path / "set" / name / f"{seed}.mp4", 144, 12
            )
    (tmp_path / "set" / "step A" / "cut.mp4").write_text("cut")
    taught = lookwise.teach(tmp_path / "set", out=tmp_path / "steps.sensors")
    assert (taught.examples, len(taught.unread)) == ({"step A": 2, "step B": 2}, 1)
    Take(CRAFTS["painting"], 4, 100, 0, 9).write(tmp_path / "new.mp4", 240, 20)
    result = lookwise.watch(
        tmp_path / "new.mp4", sensors=tmp_path / "steps.sensors", only="activities"
    )
    assert result.activities[0].label == "step B"
    (tmp_path / "set" / "step B" / "0.mp4").unlink()
    with pytest.raises(lookwise.DatasetError, match="step B has 1"):
        lookwise.teach(tmp_path / "set", out=tmp_path / "steps.sensors")
    with pytest.raises(lookwise.PackError, match="taught"):
        lookwise.Knowledge.load(tmp_path / "steps.sensors")


def test_the_experiment_on_activities(tmp_path):
    for craft in ("colouring", "gluing"):
        (tmp_path / craft).mkdir()
        for seed in range(4):
            Take(CRAFTS[craft], seed=seed).write(tmp_path / craft / f"{seed}.mp4", 96, 8)
    values = {(f.source, f.metric): f.value for f in lookwise.evaluate("activities", tmp_path)}
    assert values["taught", "accuracy"] == 1
    assert 1 <= values["taught", "questions"] <= 3
