"""Sensors taught from photos, on drawn worlds whose truth is known."""

import json
import os
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from sklearn.metrics import average_precision_score
from workshop import SURFACES, bench, surface, write_benches, write_surfaces

import lookwise
from lookwise.core.boxes import matches, overlap
from lookwise.sensors.taught import descriptors
from lookwise.sensors.taught.parts import PartWindows, Pyramid
from lookwise.sensors.taught.training import average_precision
from lookwise.sensors.taught.views import FOR_OBJECTS, FOR_SCENES, word_counts

seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from([1, 2, 4]))
def test_word_counts_equal_counting_each_part(seed, grid):
    random = np.random.default_rng(seed)
    words, (left, top) = random.integers(5, size=(12, 16)), random.integers(4, size=2)
    box = np.array([[left / 16, top / 12, (left + 12) / 16, (top + 8) / 12]])
    rows = np.split(words[top : top + 8, left : left + 12], grid)
    parts = [part for row in rows for part in np.split(row, grid, axis=1)]
    expected = [np.bincount(part.ravel(), minlength=5) for part in parts]
    assert word_counts(words, 5, box, grid)[0].tolist() == np.concatenate(expected).tolist()


@given(seeds)
def test_average_precision_equals_scikit_learns(seed):
    random = np.random.default_rng(seed)
    scores, is_right = random.random(30), np.arange(30) < random.integers(1, 30)
    expected = average_precision_score(is_right, scores)
    assert average_precision(scores, is_right, 2 * is_right.sum()) == pytest.approx(expected / 2)


def test_a_true_box_is_matched_once():
    found = np.array([[0, 0, 2, 2], [0, 0, 2, 3], [5, 5, 6, 6], [8, 8, 9, 9]])
    assert matches(found, found[[0, 3]]).tolist() == [True, False, False, True]


def test_hog_blocks_lie_where_their_edges_are():
    image = Image.new("RGB", (160, 80))
    ImageDraw.Draw(image).rectangle((131, 11, 140, 20), "white")
    rows, columns = np.nonzero(descriptors.hog(np.asarray(image)).any(axis=2))
    assert (rows.mean(), columns.mean()) == (1, 16)


@pytest.mark.parametrize("shape", [(3, 10), (5, 6), (10, 3)])
def test_a_part_models_score_is_the_best_over_all_placements(shape):
    random = np.random.default_rng(0)
    windows = PartWindows(Pyramid(random.integers(256, size=(40, 90, 3), dtype=np.uint8)), shape)
    last = len(windows.boxes) - 1
    rows = np.array([0, last, *random.integers(last, size=20)])
    weights = random.normal(size=windows.features(rows, None).shape[1]).astype(np.float32)
    weights[-8:] = random.uniform(0.1, 3, 8)
    # `features` tries all 25 shifts of each part, and `scores` goes by rows and then by columns.
    placed = windows.features(rows, weights) @ weights
    assert windows.scores(weights)[rows] == pytest.approx(placed, abs=1e-3)
    assert (placed >= windows.features(rows, None) @ weights - 1e-3).all()


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workshop")
    parts = lookwise.teach(write_benches(folder / "benches"), out=folder / "parts.sensors")
    surfaces = write_surfaces(folder / "surfaces")
    (surfaces / "brick" / "cut.jpg").write_text("cut")
    return folder, parts, lookwise.teach(surfaces, out=folder / "surfaces.sensors")


def test_every_method_learns_and_the_best_is_kept(taught):
    _, parts, surfaces = taught
    assert parts.examples == {"flange": 12, "Hex_Key": 9, "washer": 1}
    assert (surfaces.examples, len(surfaces.unread)) == (dict.fromkeys(SURFACES, 6), 1)
    for teaching, methods, least in ((parts, FOR_OBJECTS, 0.1), (surfaces, FOR_SCENES, 0.9)):
        quality = {(each.label, each.method): each.quality for each in teaching.candidates}
        labels = [each.label for each in teaching.chosen]
        assert set(quality) == set(product(labels, methods))
        assert all(max(quality[label, m] for label in labels) > least for m in methods), quality
        for each in teaching.chosen:
            assert each.quality == pytest.approx(
                max(quality[each.label, m] for m in methods), abs=1e-3
            )


def test_taught_sensors_stand_beside_the_pretrained_ones(taught, photos):
    files = [taught[0] / "parts.sensors", taught[0] / "surfaces.sensors"]
    eye = lookwise.load(sensors=files, objects="cat,flange", scenes="pet shop", explain=True)
    image, boxes = bench(100)
    found = eye.see(image)
    flange = next(each for each in found.objects if each.label == "flange")
    assert overlap(np.array([flange.box_xyxy]), np.array([boxes["flange"]])) > 0.5
    assert [step.sensor for step in found.dialogue][-2:] == ["taught"] * 2
    assert eye.see(surface("mesh", 100)).scenes[0].label == "mesh"
    cat = eye.see(photos["cat"])
    assert [each.label for each in cat.objects] == ["cat"]
    assert sum(each.probability for each in cat.scenes) <= 1
    blank = eye.see(Image.new("RGB", (1, 1)))
    assert (blank.scenes, blank.objects) == ([], [])


def test_classical_sensors_need_no_download(taught, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}

    def run(*arguments):
        command = [sys.executable, "-m", "lookwise", *map(str, arguments)]
        return subprocess.run(command, env=offline, capture_output=True, text=True, cwd=tmp_path)

    assert "AP of gist" in run("teach", write_surfaces(tmp_path / "set"), "--out", "s").stdout
    surface("plank", 100).save(tmp_path / "new.png")
    seen = run("see", "new.png", "--sensors", "s", "--only", "scenes", "--json")
    assert json.loads(seen.stdout)["scenes"][0]["label"] == "plank"
    assert "--only scenes" in run("see", "new.png", "--sensors", "s").stderr


def test_they_honour_a_dialogues_region_and_state_their_cost(taught):
    sensors = lookwise.Sensors.load(taught[0] / "parts.sensors")
    image, boxes = bench(101)
    ask, middle = sensors.sensor(image), np.mean(boxes["flange"][1::2]) / image.height
    near, far = (0, middle - 0.1, 1, middle + 0.1), (0, 0.95, 1, 1)
    assert max(ask("Flanges", near)).score > 0.5 > max(ask("flange", far), default=[0])[0]
    assert ask("zebra", near) is None
    assert list(sensors.costs) == ["flange", "Hex_Key"]
    assert min(sensors.costs.values()) > 0
    known = lookwise.Knowledge.from_images(
        [lookwise.LabelledImage("bench", ["flange", "hex key"]), lookwise.LabelledImage("yard")] * 9
    )
    dialogue = lookwise.Dialogue(
        known, "yard,bench", sensors.labels, sensor=sensors.model, costs=sensors.costs
    )
    assert dialogue.run(ask)[0].label == "bench"


def test_a_file_gives_back_what_was_taught(taught):
    folder, parts, _ = taught
    for read, written in zip(
        lookwise.Sensors.load(folder / "parts.sensors").recognisers, parts.chosen, strict=True
    ):
        assert np.array_equal(read.weights, written.weights)
        assert vars(read) | {"weights": 0} == vars(written) | {"weights": 0}


def test_too_few_examples_and_wrong_files_get_clear_errors(taught, tmp_path):
    folder, out = taught[0], tmp_path / "new.sensors"
    with pytest.raises(lookwise.DatasetError, match=r"4 or more photos.*washer has 1"):
        lookwise.teach(folder / "benches/boxes.jsonl", out=out, objects="flange,washer")
    with pytest.raises(lookwise.DatasetError, match="brick has 3"):
        lookwise.teach(write_surfaces(tmp_path / "few", 3), out=out)
    with pytest.raises(lookwise.UsageError, match="methods here"):
        lookwise.teach(folder / "surfaces", out=out, methods="parts")
    with pytest.raises(lookwise.UsageError, match="not be replaced"):
        lookwise.teach(folder / "surfaces", out=folder / "benches/boxes.jsonl")
    assert not out.exists()
    out.write_bytes((folder / "parts.sensors").read_bytes()[:999])
    with pytest.raises(lookwise.PackError, match="damaged"):
        lookwise.load(sensors=out)
    with pytest.raises(lookwise.UsageError, match="leaves out"):
        lookwise.load(sensors=folder / "parts.sensors", only="scenes")
