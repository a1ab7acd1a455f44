"""Two detectors' own results on COCO photos, 100 boxes each, and their AP."""

import json
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from PIL import Image

from lookwise.core.arrays import Floats, sigmoid
from lookwise.core.english import with_article
from lookwise.runtime.files import cache_folder
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.prompt_store import PromptStore

DETR, BOXES = "facebook/detr-resnet-50", 100

Found = tuple[Floats, Sequence[int], Floats]
"""Corners as fractions, category ids and scores."""


def dataset_path(data: Path, split: str) -> Path:
    return data / "photos" / "coco" / f"instances_{split}.json"


def owlvit(images: Sequence[Path], categories: Sequence[dict]) -> Iterator[Found]:
    """As transformers post-processes it: each box's best label, with nothing suppressed."""
    model, ids = OwlVit(), np.array([category["id"] for category in categories])
    queries = PromptStore(model).vectors(
        [(f"a photo of {with_article(category['name'])}",) for category in categories]
    )
    for path in images:
        (proposals,) = model.propose([Image.open(path).convert("RGB")])
        logits = proposals.logits(queries)
        best = np.argsort(-logits.max(axis=1))[:BOXES]
        yield proposals.boxes[best], ids[logits[best].argmax(axis=1)], sigmoid(logits[best].max(1))


def detr(images: Sequence[Path], _: Sequence[dict]) -> Iterator[Found]:
    """Its backbone is renamed to transformers' own ResNet, which needs no torchvision."""
    import torch
    import transformers
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file, save_file

    renames = [
        (r"model\.conv1", "model.embedder.embedder.convolution"),
        (r"model\.bn1", "model.embedder.embedder.normalization"),
        (r"layer(\d)\.(\d)", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers.{m[2]}"),
        (r"\.conv(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.convolution."),
        (r"\.bn(\d)\.", lambda m: f".layer.{int(m[1]) - 1}.normalization."),
        (r"downsample\.0", "shortcut.convolution"),
        (r"downsample\.1", "shortcut.normalization"),
    ]
    weights = load_file(hf_hub_download(DETR, "model.safetensors"))
    for pattern, replacement in renames:
        weights = {
            re.sub(pattern, replacement, name) if "backbone" in name else name: tensor
            for name, tensor in weights.items()
        }
    backbone = transformers.ResNetConfig(out_features=["stage1", "stage2", "stage3", "stage4"])
    with tempfile.TemporaryDirectory() as folder:
        transformers.DetrConfig(backbone_config=backbone, num_labels=91).save_pretrained(folder)
        save_file(weights, f"{folder}/model.safetensors")
        model = transformers.DetrForObjectDetection.from_pretrained(folder).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(DETR)
    for path in images:
        with torch.inference_mode():
            found = model(**processor(Image.open(path).convert("RGB"), return_tensors="pt"))
        scores, ids = found.logits[0].softmax(dim=1)[:, :-1].max(dim=1)
        centres, sizes = found.pred_boxes[0].split(2, dim=1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1)
        yield corners.numpy(), ids.numpy(), scores.numpy()


def results_path(data: Path, split: str, detector: Callable[..., Iterator[Found]]) -> Path:
    """A list of COCO results, which is made once and then kept."""
    path = cache_folder("benchmarks") / f"{detector.__name__}-{split}.json"
    if not path.exists():
        dataset = json.loads(dataset_path(data, split).read_text(encoding="utf-8"))
        images = [
            data / "photos/coco" / split / Path(i["file_name"]).name for i in dataset["images"]
        ]
        known, rows = {category["id"] for category in dataset["categories"]}, []
        for image, found in zip(
            dataset["images"], detector(images, dataset["categories"]), strict=True
        ):
            boxes = found[0].astype(float) * ([image["width"], image["height"]] * 2)
            boxes[:, 2:] -= boxes[:, :2]
            rows += [
                {
                    "image_id": image["id"],
                    "category_id": int(id),
                    "bbox": box,
                    "score": float(score),
                }
                for box, id, score in zip(boxes.round(2).tolist(), *found[1:], strict=True)
                if id in known
            ]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(rows), encoding="utf-8")
    return path


def average_precision(dataset: dict, results: Sequence[dict]) -> float:
    truth = COCO(dataset)
    evaluation = COCOeval_faster(
        truth, truth.loadRes([dict(row) for row in results]), "bbox", print_function=lambda *_: None
    )
    evaluation.run()
    return 100 * evaluation.stats[0]
