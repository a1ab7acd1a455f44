"""Rooms beside a language model, and a robot's case: python benchmarks/rooms.py DATA"""

import argparse
from pathlib import Path

import numpy as np
import torch
from accuracy import report
from transformers import AutoModelForCausalLM, AutoTokenizer

import lookwise
from lookwise.core.english import with_article
from lookwise.core.knowing import Role
from lookwise.core.labels import Label
from lookwise.datasets.reading import read_labelled_images
from lookwise.defaults.text_models import CAUSAL_MODEL
from lookwise.evaluation.problems import Images, Names, object_names, room_split
from lookwise.evaluation.protocols import scene_accuracy
from lookwise.knowledge.vocabularies import synonyms
from lookwise.runtime.label_lists import read_labels

MISSED = 0.2


@torch.inference_mode()
def language_model_scores(images: Images, scenes: Names) -> np.ndarray:
    """log P(scene | "A room with X, Y and Z is"), as (images, scenes)."""
    tokenizer = AutoTokenizer.from_pretrained(CAUSAL_MODEL)
    model = AutoModelForCausalLM.from_pretrained(CAUSAL_MODEL, dtype=torch.bfloat16)
    endings = tokenizer([f" is {with_article(scene.name)}" for scene in scenes.labels])["input_ids"]
    # All endings share one pass: they are laid out as a tree after the opening.
    nodes = sorted({tuple(ids[:n]) for ids in endings for n in range(1, len(ids))})
    sees = torch.tensor([[node[: len(other)] == other for other in nodes] for node in nodes])
    rows = []
    for image in images:
        *first, last = [Label.parse(text).name for text in image.objects] or ["nothing"]
        opening = tokenizer(f"A room with {', '.join(first)} and {last}")["input_ids"]
        size = len(opening)
        mask = torch.ones(size + len(nodes), size + len(nodes), dtype=torch.bool).tril()
        mask[size:, size:] = sees
        logits = model(
            input_ids=torch.tensor([opening + [node[-1] for node in nodes]]),
            position_ids=torch.tensor([[*range(size), *(size + len(node) - 1 for node in nodes)]]),
            attention_mask=mask[None, None],
            logits_to_keep=len(nodes),
        ).logits[0]
        after = dict(zip(nodes, logits.float().log_softmax(dim=1), strict=True))
        rows.append(
            [
                sum(float(after[tuple(ids[:n])][ids[n]]) for n in range(1, len(ids)))
                for ids in endings
            ]
        )
    return np.array(rows)


def main(data: Path) -> None:
    images = read_labelled_images(data / "labels/ade20k.jsonl.zst")
    train, test, _ = room_split(images)
    scenes, objects = Names(image.scene for image in test), object_names(images)
    truth = scenes.numbers(image.scene for image in test)
    sources = {
        "blend": lookwise.Knowledge.load().source,
        "labelled images": lookwise.Knowledge.from_images(train).source,
    }

    # The language model is slow, so all are scored on every fourth test image.
    some, truth = test[::4], truth[::4]
    scores = language_model_scores(some, scenes)
    report(f"rooms: {CAUSAL_MODEL}", scores.argmax(axis=1) == truth)
    peer = (scores - scores.mean(axis=0)).argmax(axis=1) == truth
    report("rooms: the same, less each scene's mean score", peer)
    for name, source in sources.items():
        report(
            f"rooms: {name}",
            scene_accuracy(source, scenes, objects, objects.presence(some), truth),
            peer,
        )

    has_sky = {
        scene: np.mean(["sky" in i.objects for i in train if i.scene == scene])
        for scene in scenes.index
    }
    indoors = [image for image in test if has_sky[image.scene] < 0.5]
    coco = {label.name for label in read_labels(data / "vocabularies/coco80.txt")}
    coco |= {other for name in coco for other in synonyms(Role.OBJECT).get(name, ())}
    known = Names(
        text
        for text in objects.index
        if Label.parse(text).name in coco or set(Label.parse(text).names[1:2]) & coco
    )
    rooms = Names(image.scene for image in indoors)
    seen = known.presence(indoors) * (
        np.random.default_rng(0).random((len(indoors), len(known.labels))) > MISSED
    )
    for name, source in sources.items():
        right = scene_accuracy(
            source, rooms, known, seen, rooms.numbers(image.scene for image in indoors)
        )
        report(f"robot, {len(rooms.labels)} rooms, {len(known.labels)} objects: {name}", right)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    main(parser.parse_args().data)
