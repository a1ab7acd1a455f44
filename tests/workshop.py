"""Drawn photos of things that no pretrained model has names for."""

import json

import numpy as np
from PIL import Image, ImageDraw

SURFACES = ("brick", "mesh", "plank")


def _grain(seed, colour):
    random = np.random.default_rng(seed)
    blotches = (random.normal(0, 9, (12, 16, 3)) + colour).astype(np.uint8)
    return Image.fromarray(blotches).resize((320, 240), Image.Resampling.BICUBIC), random


def bench(seed):
    """A photo, and the box of each part in it."""
    image, random = _grain(seed, (150, 140, 120))
    pen, size = ImageDraw.Draw(image), int(random.integers(70, 95))
    x, y = random.integers(5, 55).item(), random.integers(10, 115).item()
    boxes = {"flange": [x, y, x + size, y + size]}
    pen.ellipse(boxes["flange"], (40, 80, 170))
    for across, down in ((0.5, 0.5), (0.2, 0.5), (0.8, 0.5), (0.5, 0.2), (0.5, 0.8)):
        pen.circle((x + across * size, y + down * size), size / 11, "white")
    if seed % 4:
        x, y = random.integers(170, 230).item(), random.integers(10, 120).item()
        boxes["Hex_Key"] = [x, y, x + 65, y + 105]
        pen.line([(x + 9, y + 105), (x + 9, y + 9), (x + 65, y + 9)], (190, 30, 30), 18)
    if seed == 0:
        boxes["washer"] = [250, 200, 280, 230]
        pen.ellipse(boxes["washer"], None, "black", 6)
    return image, boxes


def write_benches(folder):
    folder.mkdir()
    lines = []
    for seed in range(12):
        image, boxes = bench(seed)
        image.save(folder / f"{seed}.png")
        objects = [
            {"label": label, "box": (np.array(box) / (image.size * 2)).tolist()}
            for label, box in boxes.items()
        ]
        lines.append(json.dumps({"image": f"{seed}.png", "objects": objects}))
    (folder / "boxes.jsonl").write_text("\n".join(lines))
    return folder / "boxes.jsonl"


def surface(name, seed):
    image, random = _grain(seed, (150, 120, 100))
    pen, step = ImageDraw.Draw(image), int(random.integers(18, 26))
    for at in range(-240, 560, step):
        if name == "plank":
            pen.line((at, 0, at, 240), "black", 2)
        if name == "mesh":
            pen.line((at, 0, at + 240, 240, at, 0, at - 240, 240), "black", 2)
        if name == "brick":
            pen.line((0, at, 320, at), "white", 3)
    return image


def write_surfaces(folder, each=6):
    for name in SURFACES:
        (folder / name).mkdir(parents=True)
        for seed in range(each):
            surface(name, seed).save(folder / name / f"{seed}.png")
    return folder
