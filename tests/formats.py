"""One small data set, written in every format."""

import json

WIDTH, HEIGHT = 200, 100
LABELS = ["sink", "oven", "zebra", "café"]
# Image, label, corners, score.
BOXES = [
    ("a", "sink", (10, 20, 50, 60), 0.9),
    ("a", "oven", (100, 10, 150, 90), 0.75),
    ("a", "zebra", (60, 50, 90, 75), 0.5),
    ("b", "café", (0, 0, 200, 100), 0.25),
]
IMAGES = {name: [box[1:] for box in BOXES if box[0] == name] for name in "ab"}


def fractions(box):
    return [corner / side for corner, side in zip(box, (WIDTH, HEIGHT) * 2, strict=True)]


def coco():
    ids = {"a": 2**63 + 7, "b": "seven"}
    document = {
        "info": {"made": "here"},
        "images": [
            {"id": ids[n], "file_name": f"{n}.png", "width": WIDTH, "height": HEIGHT} for n in ids
        ],
        "categories": [{"id": 10 * at, "name": name} for at, name in enumerate(LABELS)],
        "annotations": [
            {"id": f"n{at}", "image_id": ids[image], "category_id": 10 * LABELS.index(label)}
            | {"bbox": [a, b, c - a, d - b], "score": score, "attributes": {"mine": [at]}}
            for at, (image, label, (a, b, c, d), score) in enumerate(BOXES)
        ],
    }
    return {"set.json": json.dumps(document, ensure_ascii=False)}


def yolo():
    files = {
        "set/data.yaml": f"names:\n{''.join(f'  {n}: {s}{chr(10)}' for n, s in enumerate(LABELS))}"
    }
    for image, boxes in IMAGES.items():
        rows = [(LABELS.index(label), *fractions(box), score) for label, box, score in boxes]
        files[f"set/labels/{image}.txt"] = "".join(
            f"{n} {(a + c) / 2} {(b + d) / 2} {c - a} {d - b} {score}\n"
            for n, a, b, c, d, score in rows
        )
    return files


def _xml(size, shape):
    return {
        f"set/{image}.xml": '<?xml version="1.0" encoding="UTF-8"?>\n'
        + f"<annotation><filename>{image}.png</filename>{size}"
        + "".join(
            f"<object><name>\n{label}\n</name>{shape.format(*box)}<score>{score}</score></object>"
            for label, box, score in boxes
        )
        + "<object><name>gone</name><deleted>1</deleted></object></annotation>"
        for image, boxes in IMAGES.items()
    }


def voc():
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    part = f"<part><name>knob</name>{box.format(1, 1, 2, 2)}</part>"
    return _xml(f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>", part + box)


def labelme_xml():
    points = "".join(f"<pt><x>{{{x}}}</x><y>{{{y}}}</y></pt>" for x, y in ((0, 1), (2, 1), (2, 3)))
    size = f"<imagesize><nrows>{HEIGHT}</nrows><ncols>{WIDTH}</ncols></imagesize>"
    return _xml(size, f"<polygon>{points}</polygon>")


def cvat():
    images = "".join(
        f'<image id="0" name="{image}.png" width="{WIDTH}" height="{HEIGHT}">'
        + "".join(
            f'<box label="{label}" xtl="{a}" ytl="{b}" xbr="{c}" ybr="{d}">'
            f'<attribute name="score">{score}</attribute></box>'
            for label, (a, b, c, d), score in boxes
        )
        + "</image>"
        for image, boxes in IMAGES.items()
    )
    return {"set.xml": f"<annotations><version>1.1</version>{images}</annotations>"}


def labelme_json():
    return {
        f"set/{image}.json": json.dumps(
            {"imagePath": f"..\\photos\\{image}.png", "imageWidth": WIDTH, "imageHeight": HEIGHT}
            | {
                "shapes": [
                    {"label": label, "points": [box[2:], box[:2]], "score": score}
                    for label, box, score in boxes
                ]
            }
        )
        for image, boxes in IMAGES.items()
    }


def open_images(delimiter=",", point="."):
    rows = [["ImageID", "LabelName", "Confidence", "XMin", "YMin", "XMax", "YMax"]] + [
        [image, label, *(f'"{n}"'.replace(".", point) for n in (score, *fractions(box)))]
        for image, label, box, score in BOXES
    ]
    return {"set.csv": "".join(delimiter.join(row) + "\n" for row in rows)}


def spreadsheet():
    return {"set.csv": "My boxes;;\n;;\n" + open_images(";", ",")["set.csv"] + ";;;;;;\n"}


def json_lines():
    records = [
        {
            "image": image,
            "objects": [{"label": n, "box": fractions(b), "score": s} for n, b, s in boxes],
        }
        for image, boxes in IMAGES.items()
    ]
    return {"set.jsonl": "".join(json.dumps(record) + "\n" for record in records)}


FORMATS = [coco, yolo, voc, labelme_xml, cvat, labelme_json, open_images, spreadsheet, json_lines]


def write(files, folder, encoding="utf-8", newline="\n"):
    """Returns what a user would name: the file, or the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding, newline=newline)
    return folder / next(iter(files)).split("/")[0]
