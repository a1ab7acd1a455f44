"""`audit`, `rescore` and `adapt`."""

import csv
import json
import shutil

import numpy as np
import pytest
from formats import coco, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.optimize import minimize
from scipy.special import log_softmax

import lookwise
from lookwise.core.arrays import softmax, unit_length
from lookwise.reasoning.choice import fit_choice
from lookwise.reasoning.collection import fit_collection
from lookwise.reasoning.company import Groups
from lookwise.reasoning.fit_of_labels import CLUES, LabelFit, Text

seeds = st.integers(0, 10_000).map(np.random.default_rng)


def lines_file(folder, images, **fields):
    """An image is a list of labels, or of (label, fields)."""
    records = [
        {"image": f"{number}", **fields}
        | {
            "objects": [
                {"label": o} if isinstance(o, str) else {"label": o[0], **o[1]} for o in image
            ]
        }
        for number, image in enumerate(images)
    ]
    return write({"set.jsonl": "\n".join(map(json.dumps, records))}, folder)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=20))
def test_groups_pair_each_label_with_the_others_of_its_image(rows):
    groups = Groups.of(*np.array(rows).T, 5)
    keys = list(zip(groups.image.tolist(), groups.label.tolist(), strict=True))
    assert [keys[at] for at in groups.of_row] == rows
    for at, key in enumerate(keys):
        others = groups.others[groups.pairs_of(np.array([at]))[0]]
        assert [keys[n] for n in others] == [k for k in keys if k[0] == key[0] and k != key]


def test_an_image_does_not_vouch_for_itself():
    """A pair that meets only in this image, with a box like no other, gets no credit for either."""
    image = np.repeat(np.arange(41), 2)
    label = np.array([0, 1] * 20 + [2, 3] * 20 + [0, 2])
    boxes = np.tile([0, 0, 0.5, 0.5], (82, 1))
    groups = Groups.of(image, label, 4)
    fit = LabelFit(groups, boxes, Text(np.zeros((4, 4), np.float32), np.ones(4)))
    clues = dict(zip(CLUES, fit.clues(np.array([81])), strict=True))
    never_met = clues["company"][0, 3]
    assert clues["company"][0, 2] == pytest.approx(never_met, abs=0.1)
    assert clues["common"][0, 2] == clues["common"][0, 3]


@given(seeds)
def test_newtons_weights_equal_a_general_optimisers(random):
    clues = random.normal(size=(3, 200, 5)).astype(np.float32)
    truth = (np.tensordot([1, 0.5, 0], clues, 1) + random.gumbel(size=(200, 5))).argmax(axis=1)

    def loss(weights):
        fit = log_softmax(np.tensordot(weights, clues, 1), axis=1)[np.arange(200), truth].sum()
        return 5 * ((weights - 0.5) ** 2).sum() - fit

    found = fit_choice(clues, np.zeros((200, 5), bool), truth, np.full(3, 0.5), 10, 0)
    assert found == pytest.approx(minimize(loss, np.zeros(3)).x, abs=0.01)


def test_text_alone_finds_a_zebra_in_a_kitchen(tmp_path):
    first, *others = lookwise.audit(
        lines_file(tmp_path, [["oven", "sink", "zebra", "refrigerator"]])
    )
    assert (first.label, first.annotation_id, first.issue) == ("zebra", 2, "out_of_context")
    assert first.reason.startswith("a zebra among ")
    assert first.suggestions
    assert [finding.issue for finding in others] == [None] * 3


def test_the_files_own_counts_overrule_text(tmp_path):
    images = [["zebra", "oven", "sink"]] * 30 + [["xqz 1", "xqz 2", "xqz 3"]] * 30
    first, second, *_ = lookwise.audit(lines_file(tmp_path, [*images, ["xqz 1", "xqz 2", "sink"]]))
    assert (first.image_id, first.label, first.suggestions[0].label) == ("60", "sink", "xqz 3")
    assert second.image_id == "60"


def test_a_box_of_the_wrong_shape(tmp_path):
    random = np.random.default_rng(0)

    def thing(label, width, height):
        return label, {"box": [0, 0, *(np.array([width, height]) * random.uniform(0.8, 1, 2))]}

    images = [
        [thing("road", 1, 0.5), thing(*o)] for o in [("pole", 0.02, 0.9), ("car", 0.4, 0.2)] * 60
    ]
    images.append([thing("road", 1, 0.5), thing("car", 0.02, 0.9)])
    first = next(iter(lookwise.audit(lines_file(tmp_path, images))))
    assert (first.image_id, first.issue, first.suggestions[0].label) == ("120", "odd_box", "pole")


def test_no_animal_is_suggested_for_a_person(tmp_path):
    images = [["zebra", "giraffe", "gorilla", "elephant"]] * 40 + [
        ["person", "desk", "laptop"]
    ] * 40
    first = next(
        iter(lookwise.audit(lines_file(tmp_path, [*images, ["zebra", "giraffe", "person"]])))
    )
    assert (first.label, first.suggestions) == ("person", [])


def test_where_context_says_nothing_it_says_so(tmp_path):
    audit = lookwise.audit(lines_file(tmp_path, [["crack"], [], ["crack", "crack"]]))
    assert [(f.issue, "context says nothing" in f.reason) for f in audit] == [
        ("no_context", True)
    ] * 3
    assert (audit.has_context, audit.suspects) == (False, 0)
    empty = lookwise.audit(lines_file(tmp_path, [[], []]))
    lookwise.write_audit(empty, tmp_path / "none.csv")
    assert (list(empty), (tmp_path / "none.csv").read_text().count("\n")) == ([], 1)


def test_findings_go_into_coco_as_attributes_and_the_rest_stays(tmp_path):
    source = write(coco(), tmp_path)
    audit = lookwise.audit(source)
    lookwise.write_audit(audit, tmp_path / "out.json")
    document = json.loads((tmp_path / "out.json").read_text())
    assert document["annotations"][2]["attributes"]["lookwise_reason"].startswith("a zebra among")
    for record in document["annotations"]:
        record["attributes"] = {"mine": record["attributes"]["mine"]}
    assert document == json.loads(source.read_text())
    (tmp_path / "link.json").symlink_to(source)
    with pytest.raises(lookwise.UsageError, match="overwritten"):
        lookwise.write_audit(audit, tmp_path / "link.json")


def test_labels_stay_text_in_a_spreadsheet_and_a_page(tmp_path):
    audit = lookwise.audit(lines_file(tmp_path, [["=1+1", "<script>alert(1)</script>"]]))
    for name in ("out.csv", "out.html"):
        lookwise.write_audit(audit, tmp_path / name)
    with (tmp_path / "out.csv").open() as file:
        assert "'=1+1" in [row["label"] for row in csv.DictReader(file)]
    page = (tmp_path / "out.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page


@pytest.fixture(scope="module")
def table(tmp_path_factory, photos):
    """The coffee photo, with its spoon labelled as a fork and its saucer left out."""
    folder = tmp_path_factory.mktemp("table")
    for number, name in enumerate(("coffee", "cat", "photographer")):
        shutil.copy(photos[name], folder / f"{number}.png")
    cup, spoon = [0.28, 0.04, 0.69, 0.75], [0.53, 0.16, 0.71, 0.82]
    images = [
        [("cup", {"box": cup, "score": 0.4}), ("fork", {"box": spoon, "score": 0.4})],
        [
            ("cat", {"box": [0, 0, 0.9, 1], "score": 0.4}),
            ("dog", {"box": [0, 0, 0.9, 1], "score": 0.4}),
        ],
        [("person", {"box": [0, 0.12, 0.65, 1], "score": 0.4})],
        [("saucer", {"score": 0.4}), ("spoon", {"score": 0.4})],
    ]
    return lines_file(folder, images)


def test_with_photos_it_finds_wrong_and_missing_labels(table, tmp_path):
    audit = lookwise.audit(table, images=table.parent)
    found = {(finding.label, finding.issue): finding for finding in audit}
    assert found["fork", "looks_different"].suggestions[0].label == "spoon"
    assert found["dog", "looks_different"].suggestions[0].label == "cat"
    assert found["saucer", "unlabelled"].annotation_id is None
    assert {("cup", None), ("cat", None), ("person", None)} <= found.keys()
    assert audit.unread == [f"3 is not in {table.parent}"]
    lookwise.write_audit(audit, tmp_path / "gallery.html")
    assert (tmp_path / "gallery.html").read_text().count("data:image/jpeg") == 6


def test_class_folders_are_judged_by_their_photos(photos, tmp_path):
    for label, names in (
        ("cat", ["cat", "coffee"]),
        ("coffee", ["coffee"]),
        ("tripod", ["photographer"]),
    ):
        (tmp_path / label).mkdir()
        for name in names:
            shutil.copy(photos[name], tmp_path / label / f"{name}.png")
    first = next(iter(lookwise.audit(tmp_path)))
    assert (first.file_name, first.suggestions[0].label) == ("cat/coffee.png", "coffee")


def test_rescoring_with_photos(table):
    cup, fork, cat, dog, person, *_ = lookwise.rescore(table, images=table.parent).scores
    assert min(cup, cat, person) > max(fork, dog)


def test_context_moves_scores_but_never_lowers_a_person(tmp_path):
    sea = [("whale", {"score": 0.9}), ("jellyfish", {"score": 0.9})]
    doubtful = [(name, {"score": 0.3}) for name in ("shark", "toaster", "Pedestrians")]
    source = lines_file(tmp_path, [[*sea, *doubtful, ("Pedestrians", {"score": 0.01})], []])
    *_, shark, toaster, person, faint = lookwise.rescore(source).scores
    assert shark > 0.3 > toaster
    assert person >= 0.3
    assert faint >= 0.01 > lookwise.rescore(source, lower_people=True).scores[-1]


@pytest.mark.parametrize(
    ("image", "message"), [(["cat"], "no scores"), ([("cat", {"score": 87})], "from 0 to 1")]
)
def test_rescoring_needs_scores(image, message, tmp_path):
    with pytest.raises(lookwise.DatasetError, match=message):
        lookwise.rescore(lines_file(tmp_path, [image]))


def test_adapting_to_labels_moves_what_they_name_and_keeps_the_rest(tmp_path):
    source = lines_file(tmp_path, [["zebra", "oven"], ["sink", "towel"]] * 20, scene="circus")
    lookwise.adapt(source, out=tmp_path / "own.pack")
    text, adapted = lookwise.Knowledge.load(), lookwise.Knowledge.load(tmp_path / "own.pack")
    for ask in (
        lambda known: known.objects(near="oven", among="zebra,sink")[0].label == "zebra",
        lambda known: known.where("towel", among="circus,garage")[0].probability > 0.9,
    ):
        assert ask(adapted)
        assert not ask(text)
    assert adapted.verbs("horse") == text.verbs("horse")
    assert adapted.objects("beach", among="sand,desk") == text.objects("beach", among="sand,desk")


@given(seeds)
def test_a_collection_corrects_noisy_beliefs_even_with_uneven_classes(random):
    truth = np.repeat([0, 1, 2], [150, 40, 10])
    embeddings = unit_length(np.eye(16)[truth] + random.normal(0, 0.2, (200, 16)))
    scores = 2 * np.eye(3)[truth] + random.normal(size=(200, 3))
    adapted = (
        scores + np.c_[embeddings, np.ones(200)] @ fit_collection(embeddings, softmax(scores)).T
    )
    assert (adapted.argmax(axis=1) == truth).mean() > (scores.argmax(axis=1) == truth).mean()


def test_adapting_to_unlabelled_photos(photos, tmp_path):
    for name, path in photos.items():
        Image.open(path).save(tmp_path / f"{name}.png")
    (tmp_path / "coffee.png.json").write_text('{"title": "a sidecar"}')
    (tmp_path / "cut.png").write_bytes(b"")
    used = lookwise.adapt(tmp_path, out=tmp_path / "own.pack", boxes=True)
    assert (used.unlabelled, len(used.unread)) == (4, 1)
    eye = lookwise.load(
        only="scenes", scenes="cafe,lawn", knowledge=tmp_path / "own.pack", explain=True
    )
    result = eye.see(photos["coffee"])
    assert result.scenes[0].label == "cafe"
    assert "collection" in result.dialogue[-1].question
    assert result.dialogue[-1].belief == result.scenes
