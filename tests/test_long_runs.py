"""Runs that are killed, repeated or spread over a cluster give each photo once."""

import csv
import json
import os
import resource
import subprocess
import sys
import time
from concurrent.futures import CancelledError
from itertools import islice

import numpy as np
import pytest
from corpora import FARM
from distributed import Client, LocalCluster
from PIL import Image
from test_video import write

import lookwise
from lookwise.runtime.executors import core_count, map_on_cores, stop_if_abandoned, thread_pool
from lookwise.sensors.int8.towers import Int8Tower

COUNT = 40


@pytest.fixture
def album(photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "album").mkdir()
    sources = [Image.open(path).convert("RGB").resize((300, 240)) for path in photos.values()]
    for at in range(COUNT):
        sources[at % 4].crop((at, 0, 300, 240)).save(f"album/{at:02}.jpg")
    return [f"album/{at:02}.jpg" for at in range(COUNT)]


@pytest.fixture(scope="module")
def eye():
    return lookwise.load(only="scenes,actions")


@pytest.fixture
def passes(monkeypatch):
    seen, run = [], Int8Tower._run
    monkeypatch.setattr(Int8Tower, "_run", lambda *given: seen.append(1) or run(*given))
    return seen


def written(path="tags.jsonl"):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def command(*arguments):
    return [
        sys.executable,
        "-m",
        "lookwise",
        "see",
        "album",
        "--only",
        "scenes,actions",
        *arguments,
    ]


def wait_for_lines(count):
    deadline = time.monotonic() + 120
    while not (os.path.exists("tags.jsonl") and len(written()) >= count):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_killed_command_resumes_to_the_same_file(album, eye, passes):
    with subprocess.Popen(command("--out", "tags.jsonl")) as process:
        wait_for_lines(5)
        process.kill()
    before = written()
    assert 5 <= len(before) < COUNT
    results = list(eye.see_all("album", out="tags.jsonl"))
    resumed, whole = len(passes), list(eye.see_all("album"))
    assert written() == [result.to_dict() for result in whole]
    assert (results, written()[: len(before)]) == (whole, before)
    assert resumed <= len(passes) - resumed - len(before)


def test_only_what_changed_is_done_again(album, eye, passes):
    list(eye.see_all(album[:6], out="tags.jsonl"))
    passes.clear()
    os.remove(album[0])
    Image.open(album[2]).save(album[1])
    with open(album[3], "w") as file:
        file.write("cut")
    results = list(eye.see_all(album[1:7], out="tags.jsonl"))
    assert [line["path"] for line in written()] == album[1:7]
    assert results[0].scenes[0].label == results[1].scenes[0].label
    assert (results[2].error.code, 2 <= len(passes) <= 4) == ("not_an_image", True)


def test_other_settings_replace_every_result_and_encode_nothing(album, passes):
    def tag(**options):
        list(lookwise.load(budget=2, **options).see_all(album[:4], out="tags.jsonl"))

    tag()
    passes.clear()
    tag(scenes="cafe,kitchen", top=1)
    assert {scene["label"] for line in written() for scene in line["scenes"]} <= {"cafe", "kitchen"}
    assert (len(written()), passes) == (4, [])


@pytest.mark.parametrize("name", ["tags.csv", "tags.json"])
def test_a_stopped_run_resumes_in_every_format(album, eye, name, tmp_path):
    stopped = eye.see_all(album[:6], out=name)
    list(islice(stopped, 3))
    with pytest.raises(lookwise.UsageError, match="Another run"):
        next(eye.see_all(album[:6], out=name))
    stopped.close()
    if name == "tags.csv":
        with open(name, encoding="utf-8") as file:
            assert {row["path"] for row in csv.DictReader(file)} == set(album[:3])
    lookwise.write_results(list(eye.see_all(album[:6], out=name)), f"whole-{name}")
    assert (tmp_path / name).read_bytes() == (tmp_path / f"whole-{name}").read_bytes()
    assert lookwise.Collection(name).search("cafe").tolist() in ([1, 5], [5, 1])


def test_a_damaged_journal_is_begun_again(album, eye, tmp_path):
    first = list(eye.see_all(album[:3], out="tags.jsonl"))
    journal = tmp_path / "tags.jsonl.lookwise"
    whole = journal.read_bytes()
    for damaged in (b"x" * 5000, whole[:6000], whole.replace(b"cafe", b"cave")):
        journal.write_bytes(damaged)
        assert list(eye.see_all(album[:3], out="tags.jsonl")) == first


def test_a_full_disk_leaves_whole_lines(album, eye):
    eye.see(album[0])

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    run = subprocess.run(
        command("--out", "tags.jsonl"), preexec_fn=small_disk, capture_output=True, text=True
    )
    assert (run.returncode, "Traceback" in run.stderr, 0 < len(written()) < COUNT) == (
        1,
        False,
        True,
    )
    list(eye.see_all("album", out="tags.jsonl"))
    assert [line["path"] for line in written()] == album


def test_work_on_every_core_keeps_its_order_and_spreads_no_further():
    assert list(map_on_cores(lambda at: (at, core_count()), range(50))) == [
        (at, 1) for at in range(50)
    ]


def test_long_work_ends_when_its_pool_is_left():
    def endless():
        while True:
            stop_if_abandoned()

    with thread_pool(1) as pool:
        work = pool.executor.submit(endless)
    assert isinstance(work.exception(), CancelledError)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    folder = tmp_path_factory.mktemp("dask")
    with LocalCluster(
        n_workers=2, threads_per_worker=1, local_directory=folder, **options
    ) as running:
        yield running.scheduler_address


def test_a_cluster_that_loses_a_worker_gives_the_local_results(album, eye, cluster):
    with open("album/cut.jpg", "w") as file:
        file.write("cut")
    with (
        Client(cluster, set_as_default=False) as client,
        subprocess.Popen(command("--out", "tags.jsonl", "--cluster", cluster)) as process,
    ):
        victim = min(client.run(os.getpid).values())
        wait_for_lines(4)
        os.kill(victim, 9)
        assert len(written()) < COUNT
    assert process.returncode == 1
    assert written() == [result.to_dict() for result in eye.see_all("album")]


def test_clips_and_text_on_a_cluster(album, cluster, tmp_path):
    for at in range(2):
        write(f"{at}.mp4", [np.asarray(Image.open(album[2 * at]))] * 3, [0, 0.5, 1])
    remote = list(lookwise.load_watcher(cluster=cluster).watch_all(".", out="clips.jsonl"))
    assert remote == list(lookwise.load_watcher().watch_all("."))
    assert written("clips.jsonl") == [result.to_dict() for result in remote]
    (tmp_path / "farm.txt").write_text("\n".join([*FARM, "A line that no other test has."]))
    for name, address in (("remote", cluster), ("local", None)):
        lookwise.mine("farm.txt", f"{name}.pack", parser=False, topics=3, cluster=address)
    assert (tmp_path / "remote.pack").read_bytes() == (tmp_path / "local.pack").read_bytes()


def test_an_address_that_is_no_scheduler(album):
    with pytest.raises(lookwise.SetupError, match="No Dask scheduler"):
        next(lookwise.load(only="scenes", cluster="carrier-pigeon://x").see_all(album))
