import csv
import json
import shutil

import pytest
from PIL import Image
from workshop import write_benches, write_surfaces
from xopen import xopen

import lookwise

ROOMS = {
    "bathroom": (["toilet", "towel", "bathtub"], "fold", "towel"),
    "kitchen": (["stove", "refrigerator", "kettle"], "open", "refrigerator"),
    "street": (["car", "traffic light", "bus"], "drive", "car"),
}


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "rooms.jsonl"
    records = [
        {
            "split": split,
            "scene": scene,
            "objects": [{"label": name} for name in objects],
            "actions": [{"verb": verb, "object": thing}],
        }
        for split in ("train", "train", "test", "test")
        for scene, (objects, verb, thing) in ROOMS.items()
    ]
    path.write_text("\n".join(map(json.dumps, records)))
    return path


@pytest.mark.parametrize(
    ("experiment", "metric", "uninformed"),
    [
        ("context", "rank by prediction", 4),
        ("verbs", "rank by pair", 2),
        ("rooms", "accuracy", 1 / 3),
        ("where", "rank by object", 2),
    ],
)
def test_a_world_that_text_and_counts_both_get_right(labels, experiment, metric, uninformed):
    values = {
        f.source: f.value
        for f in lookwise.evaluate(experiment, labels, prior="blend")
        if f.metric == metric
    }
    assert values["6 labelled images"] == 1
    assert values["blend"] == pytest.approx(1, abs=0.25)
    assert values["blend, prior only"] == pytest.approx(uninformed, abs=0.35)


def test_chi_square_covers_every_source_and_conditional(labels, tmp_path):
    figures = lookwise.evaluate("chi-square", labels, report=tmp_path)
    assert {"window2", "window20", "typedm", "rlda", "conceptnet", "blend"} <= {
        f.source for f in figures
    }
    assert len({figure.metric for figure in figures}) == 4
    assert all(0 <= figure.low <= figure.value <= figure.high for figure in figures)
    with (tmp_path / "chi-square.csv").open(encoding="utf-8") as file:
        assert [float(row["value"]) for row in csv.DictReader(file)] == [f.value for f in figures]


def test_data_that_lacks_what_an_experiment_needs(tmp_path):
    (tmp_path / "one.jsonl").write_text('{"objects": [{"label": "cat"}]}\n' * 4)
    (tmp_path / "bad.jsonl").write_text('{"objects": ["cat"]}\n')
    for experiment in ("context", "verbs", "rooms", "where", "chi-square"):
        with pytest.raises(lookwise.DatasetError):
            lookwise.evaluate(experiment, tmp_path / "one.jsonl")
    with pytest.raises(lookwise.DatasetError, match="line 1"):
        lookwise.evaluate("context", tmp_path / "bad.jsonl")


def figures_of(found):
    return {(figure.source, figure.metric): figure.value for figure in found}


def test_questions_by_gain_need_no_more_than_any_fixed_order(labels, tmp_path):
    values = figures_of(lookwise.evaluate("questions", labels, report=tmp_path))
    for source in ("6 labelled images", "text"):
        gain, cart, random = (
            values[f"{source}: {order}", "questions needed"]
            for order in ("information gain", "CART order", "random order")
        )
        assert gain == 2
        assert gain <= min(cart, random)
        assert values[f"{source}: information gain", "after all"] == 1
    assert Image.open(tmp_path / "questions-rooms.png").width > 500


def test_every_recogniser_of_scenes_gets_an_easy_world_right(labels):
    values = figures_of(lookwise.evaluate("scenes", labels))
    for recogniser in ("likelihood", "inner product", "CART"):
        assert values[f"6 labelled images: {recogniser}", "accuracy"] == 1


def test_experiments_on_a_folder_of_photos(photos, tmp_path):
    for scene, name in (("cafe", "coffee"), ("pet_shop", "cat")):
        (tmp_path / scene).mkdir()
        for copy in "ab":
            shutil.copy(photos[name], tmp_path / scene / f"{copy}.png")
    values = figures_of(lookwise.evaluate("scenes", tmp_path))
    assert values["plain SigLIP 2", "accuracy"] == values["dialogue", "accuracy"] == 1
    values = figures_of(lookwise.evaluate("questions", tmp_path, objects="cat,saucer,zebra"))
    assert values["text: information gain, where", "after all"] == 1
    assert values["detections in 2 photos: information gain", "questions needed"] == 1


@pytest.fixture(scope="module")
def data(labels, photos, tmp_path_factory):
    """The folder that `papers` reads, in little and with no video."""
    data = tmp_path_factory.mktemp("data")
    for name in ("labels", "actions", "vocabularies", "photos"):
        (data / name).mkdir()
    for name in ("sun09", "hico", "ade20k"):
        with xopen(data / f"labels/{name}.jsonl.zst", "wb") as file:
            file.write(labels.read_bytes())
    for name in ("scene15", "sun22"):
        write_surfaces(data / "photos" / name)
    boxes = write_benches(data / "photos/coco")
    for part in ("train", "val"):
        shutil.copy(boxes, boxes.with_name(f"instances_{part}.json"))
    for action, name in (("drinking_coffee", "coffee"), ("feeding_a_cat", "cat")):
        (data / "photos/stanford40" / action).mkdir(parents=True)
        for copy in "ab":
            shutil.copy(photos[name], data / "photos/stanford40" / action / f"{copy}.png")
    (data / "actions/stanford40.tsv").write_text(
        "class\tverb\tobject\ndrinking_coffee\tdrink\tcoffee\nfeeding_a_cat\tfeed\tcat\n"
    )
    (data / "actions/verbs.txt").write_text("drink\nfeed\nfly")
    for name in ("actions/objects.txt", "vocabularies/ade150.txt"):
        (data / name).write_text("coffee\ncat\nfence")
    return data


def test_both_papers_in_one_report_and_again_from_its_cache(data, tmp_path):
    figures = lookwise.evaluate("papers", data, report=tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    parts = ["Table 2", "Table 3", "Table 4", "Tables 5 and 6", "Figure 5", "Figure 6", "Figure 7"]
    assert [p for p in [*parts, "Figure 2a", "Figure 2b", "Figure 3"] if p not in page] == []
    assert (page.count("data:image/png"), "It needs video/ucf5" in page) == (7, True)
    values = {(f.experiment, f.source, f.metric): f.value for f in figures}
    assert values["settings", "typedm", "gold object"] == 1
    assert values["settings", "labelled images", "both recognised"] == 1
    assert values["recognisers", "pyramid", "accuracy"] == 1
    assert values["cost", "every detector", "questions"] == 2
    assert max(v for (kind, *_), v in values.items() if kind == "detectors") > 0.9
    sections = json.loads((tmp_path / "papers.json").read_text(encoding="utf-8"))
    assert sum(len(section["figures"]) for section in sections) == len(figures)

    def nothing_is_computed(*progress):
        raise AssertionError(progress)

    assert lookwise.evaluate("papers", data, progress=nothing_is_computed) == figures


def test_the_papers_experiments_run_alone(data, tmp_path):
    values = figures_of(lookwise.evaluate("settings", data / "photos/stanford40", prior="typedm"))
    assert values["labelled images", "both gold"] == 1
    assert values["typedm", "both gold"] < values["typedm, shuffled", "gold scene"]
    values = figures_of(lookwise.evaluate("recognisers", data / "photos/scene15"))
    assert values["gist", "accuracy"] == 1
    for experiment, error in (
        ("cost", "--sensors"),
        ("detectors", "two sets"),
        ("papers", "none of"),
    ):
        with pytest.raises(lookwise.LookwiseError, match=error):
            lookwise.evaluate(experiment, tmp_path)
