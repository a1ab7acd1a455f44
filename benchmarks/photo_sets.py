"""The photo sets of the benchmarks, and the rules for what counts as right."""

import csv
import json
from pathlib import Path

import numpy as np
from PIL import Image

from lookwise.core.arrays import Floats
from lookwise.datasets.class_folders import ClassFolders
from lookwise.media.folders import expand_folders


def class_folders(folder: Path) -> ClassFolders:
    return ClassFolders.read(folder, expand_folders)


def action_classes(data: Path) -> dict[str, dict[str, str]]:
    with (data / "actions" / "stanford40.tsv").open(encoding="utf-8") as file:
        return {row["class"]: row for row in csv.DictReader(file, delimiter="\t")}


def is_accepted(rule: str, verb: str | None, thing: str | None) -> bool:
    """A rule is "verbs objects; ...", with | between choices, * for any object and - for none."""
    for alternative in rule.split(";"):
        verbs, things = (part.split("|") for part in alternative.split())
        fits = "*" in things or (thing.split()[-1] if thing else "-") in things
        if fits and verb and verb.split()[0] in verbs:
            return True
    return False


def coco_boxes(data: Path, split: str) -> dict[Path, list[tuple[str, Floats]]]:
    """Each photo's labels and boxes, as fractions."""
    folder = data / "photos" / "coco"
    dataset = json.loads((folder / f"instances_{split}.json").read_text(encoding="utf-8"))
    names = {category["id"]: category["name"] for category in dataset["categories"]}
    images = {image["id"]: image for image in dataset["images"]}
    boxes: dict[int, list[tuple[str, Floats]]] = {number: [] for number in images}
    for found in dataset["annotations"]:
        image, (x, y, width, height) = images[found["image_id"]], found["bbox"]
        corners = np.array([x, y, x + width, y + height]) / ([image["width"], image["height"]] * 2)
        boxes[image["id"]].append((names[found["category_id"]], corners))
    return {folder / split / Path(images[n]["file_name"]).name: found for n, found in boxes.items()}


def posing_photos(data: Path) -> list[Image.Image]:
    """COCO photos and head-and-shoulders crops of people who only pose (model-labelled)."""
    with Path(__file__).with_name("posing.tsv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file, delimiter="\t")
    return [Image.open(data / "photos" / photo).crop(tuple(map(int, box))) for photo, *box in rows]
