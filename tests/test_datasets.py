"""Reading and rewriting annotation files, and merging labels."""

import json

import numpy as np
import pytest
from formats import BOXES, FORMATS, coco, fractions, json_lines, voc, write, yolo
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

import lookwise
from lookwise.tasks.dataset_photos import DatasetPhotos

EVERY_FORMAT = pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.__name__)


def contents(data):
    names = [data.pictures[at].file.removesuffix(".png")[-1] for at in data.image]
    return names, [data.labels[at] for at in data.label], data.fractions().round(6).tolist()


EXPECTED = ([b[0] for b in BOXES], [b[1] for b in BOXES], [fractions(b[2]) for b in BOXES])


@EVERY_FORMAT
@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")],
)
def test_every_format_gives_the_same_boxes_however_it_is_saved(format, encoding, newline, tmp_path):
    data = lookwise.open_dataset(write(format(), tmp_path, encoding, newline))
    assert contents(data) == EXPECTED
    assert data.scores.tolist() == [box[3] for box in BOXES]


@EVERY_FORMAT
def test_rescoring_keeps_the_format_the_boxes_and_the_input(format, tmp_path):
    source = write(format(), tmp_path / "in")
    revised = lookwise.rescore(source, out=tmp_path / source.name)
    again = lookwise.open_dataset(tmp_path / source.name)
    assert (contents(again), again.format) == (EXPECTED, lookwise.open_dataset(source).format)
    assert again.scores == pytest.approx(revised.scores, abs=1e-5)
    assert again.scores[2] < 0.5
    written = "".join(p.read_text() for p in tmp_path.rglob("*.*") if "in" not in p.parts)
    assert ("original_score" in written) == (format is not yolo)
    for out in (source, source / ".." / source.name if source.is_dir() else source):
        with pytest.raises(lookwise.UsageError, match="overwritten"):
            lookwise.rescore(source, out=out)
    assert {name: (tmp_path / "in" / name).read_text() for name in format()} == format()


def test_coco_is_written_back_as_it_came(tmp_path):
    source = write(coco(), tmp_path)
    lookwise.rescore(source, out=tmp_path / "once.json")
    lookwise.rescore(tmp_path / "once.json", out=tmp_path / "twice.json")
    document = json.loads((tmp_path / "twice.json").read_text())
    for record in document["annotations"]:
        record["score"] = record.pop("original_score")
    assert document == json.loads(source.read_text())


def test_a_list_of_results_needs_its_data_set(tmp_path):
    source = write(coco(), tmp_path)
    (tmp_path / "found.json").write_text(json.dumps(json.loads(source.read_text())["annotations"]))
    assert contents(lookwise.open_dataset(tmp_path / "found.json", dataset=source)) == EXPECTED
    with pytest.raises(lookwise.UsageError, match="--dataset"):
        lookwise.open_dataset(tmp_path / "found.json")


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ("", "1 0,3 0,4 0,2 0,4"),
        ("", "1 0.2 0.2 0.4 0.2 0.3 0.6"),
        ("kpt_shape: [2, 3]", "1 0.3 0.4 0.2 0.4 0.9 0.9 2 0 0 0"),
        ("kpt_shape: [2, 2]", "1 0.3 0.4 0.2 0.4 0.9 0.9 0 0"),
    ],
)
def test_yolo_polygons_keypoints_and_decimal_commas(settings, line, tmp_path):
    files = {"data.yaml": f"names: [yes, no]\n{settings}", "labels/a.txt": line, "labels/b.txt": ""}
    data = lookwise.open_dataset(write(files, tmp_path))
    assert (data.labels[data.label[0]], len(data.pictures)) == ("no", 2)
    assert data.fractions()[0] == pytest.approx([0.2, 0.2, 0.4, 0.6])


def test_voc_actions_and_turned_cvat_boxes(tmp_path):
    actions = "<other>1</other><ridinghorse>1</ridinghorse><singing>1</singing><jumping>0</jumping>"
    files = {
        "a.xml": "<annotation><object><name>person</name>"
        f"<actions>{actions}</actions></object></annotation>",
        "b.xml": '<annotations><track label="car"><box frame="3" xtl="0" ytl="10" xbr="40" '
        'ybr="30" rotation="90"/><box frame="4" outside="1"/></track></annotations>',
    }
    write(files, tmp_path)
    (image,) = lookwise.open_dataset(tmp_path / "a.xml").labelled_images()
    assert image.actions == [("ride", "horse"), ("sing", None)]
    assert lookwise.open_dataset(tmp_path / "b.xml").corners.tolist() == [[10, 0, 30, 40]]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"set.json": coco()["set.json"][:-40]}, "JSON"),
        (
            {"set.json": coco()["set.json"].replace('"category_id": 20', '"category_id": 5')},
            "n2.*5",
        ),
        ({"set.json": "[" * 100_000}, "nested"),
        ({"set.json": ""}, "no annotations"),
        (voc() | {"set/b.xml": "<annotation><object>"}, "b.xml"),
        (yolo() | {"set/labels/b.txt": "\n9 .5 .5 .1 .1"}, "b.txt, line 2.*no class 9"),
        (yolo() | {"set/labels/b.txt": "1 50 50 10 10"}, "fractions"),
        ({"set/labels/a.txt": "0 .5 .5 .1 .1"}, "names them"),
        ({"set.csv": "ImageID,LabelName,XMin,YMin,XMax,YMax\na,cat,0,1,0,2,0,3,0,4"}, "commas"),
        ({"set.csv": "ImageID,LabelName\na,/m/01yrx"}, "class-descriptions"),
    ],
)
def test_a_faulty_file_gets_an_error_that_names_the_cause(files, message, tmp_path):
    with pytest.raises(lookwise.DatasetError, match=message):
        lookwise.open_dataset(write(files, tmp_path))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("is_stored_frame", [False, True])
def test_crops_show_the_object_whatever_the_rotation(orientation, is_stored_frame, tmp_path):
    stored = Image.new("RGB", (200, 100))
    stored.paste("red", (10, 20, 50, 40))
    stored.getexif()[274] = orientation
    stored.save(tmp_path / "a.png", exif=stored.getexif())
    # Only a quarter turn shows in the size, so only it can be told from an upright annotation.
    seen = stored if is_stored_frame and orientation > 4 else ImageOps.exif_transpose(stored)
    left, top, right, bottom = seen.getbbox()
    document = {
        "images": [
            {"id": 1, "file_name": "C:\\x\\a.png", "width": seen.width, "height": seen.height}
        ],
        "categories": [{"id": 1, "name": "brick"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [left, top, right - left, bottom - top]}
        ],
    }
    data = lookwise.open_dataset(write({"set.json": json.dumps(document)}, tmp_path))
    (each,) = DatasetPhotos(data, tmp_path).read([0])
    assert each.photo.crop(tuple(each.boxes[0])).getcolors() == [(800, (255, 0, 0))]


def test_supervision_both_ways(tmp_path):
    data = lookwise.open_dataset(write(coco(), tmp_path))
    first, second = detections = lookwise.to_supervision(data)
    assert (first.xyxy[0].tolist(), second.data["class_name"].tolist()) == (
        [10, 20, 50, 60],
        ["café"],
    )
    back = lookwise.from_supervision(detections)
    assert (back.corners.tolist(), back.labels) == (data.corners.tolist(), data.labels)
    assert lookwise.rescore(back).scores == pytest.approx(lookwise.rescore(data).scores)
    result = lookwise.Result(
        None, 9, 9, objects=[lookwise.DetectedObject("cat", 0.5, (1, 2, 3, 4))]
    )
    assert lookwise.to_supervision(result).confidence.tolist() == [0.5]


def test_proposed_merges(tmp_path):
    merged = {
        "Buildings": "building",
        "person walking": "person",
        "chair occluded": "chair",
        "red chairs crop": "chair",
        "windodw": "window",
        "couch": "sofa",
    }
    kept = ["building", "person", "chair", "window", "sofa", "sofa", "office building", "office"]
    kept += ["glass", "glasses", "white board", "board", "hot dog", "dog"]
    (tmp_path / "labels.txt").write_text("\n".join([*merged, *kept]))
    merges = lookwise.labels(tmp_path / "labels.txt", out=tmp_path / "map.csv")
    assert {merge.label: merge.into for merge in merges} == merged
    with pytest.raises(lookwise.UsageError, match="your edits"):
        lookwise.labels(tmp_path / "labels.txt", out=tmp_path / "map.csv")


def test_an_edited_mapping_is_applied(tmp_path):
    source = write(json_lines(), tmp_path)
    (tmp_path / "map.csv").write_text(
        "Label;Into;Why\r\nzebra;oven;\r\noven;'=stove;\r\nsink;;\r\n", "utf-16"
    )
    assert lookwise.open_dataset(source, tmp_path / "map.csv").labels == ["sink", "=stove", "café"]
    (tmp_path / "map.csv").write_text("zebra,oven\noven,zebra\n")
    with pytest.raises(lookwise.DatasetError, match="circle"):
        lookwise.open_dataset(source, tmp_path / "map.csv")


JSON = st.recursive(
    st.none() | st.integers(-3, 3) | st.floats() | st.text("a1,", max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["id", "a"]), inner)
    ),
    max_leaves=6,
)


@given(st.sampled_from(["images", "categories", "annotations"]), st.data())
def test_a_coco_file_with_any_value_anywhere_is_read_or_refused(tmp_path_factory, part, data):
    document = json.loads(coco()["set.json"])
    record = document[part][0]
    record[data.draw(st.sampled_from(sorted(record)))] = data.draw(JSON)
    source = write({"set.json": json.dumps(document)}, tmp_path_factory.mktemp("fuzz"))
    try:
        findings = list(lookwise.audit(source))
    except lookwise.DatasetError as error:
        assert str(error).endswith(".")
    else:
        assert np.isfinite([finding.suspicion for finding in findings]).sum() == len(BOXES)
