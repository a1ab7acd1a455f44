"""audit, rescore and adapt beside their controls: python benchmarks/data_tools.py DATA [PART...]"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy import report
from detections import average_precision, dataset_path, detr, owlvit, results_path
from photo_sets import class_folders
from sklearn.metrics import average_precision_score, roc_auc_score
from timing import Line, beside, run_python

import lookwise
from lookwise.core.progress import no_progress
from lookwise.datasets.annotations import Annotations
from lookwise.datasets.reading import read_labelled_images
from lookwise.evaluation import protocols
from lookwise.evaluation.controls import PriorOnly, Shuffled
from lookwise.reasoning.company import Groups
from lookwise.reasoning.metrics import mean_interval
from lookwise.tasks.audit import judge, with_rivals
from lookwise.tasks.audit_photos import look_at_annotations
from lookwise.tasks.rescore import gather_clues, revised

SEEDS, NOISE = 20, 0.05
CLEANLAB_THRESHOLDS = (0.02, 0.05, 0.1, 0.2)
# COCO's supercategories are runs of its category ids; each of these starts one.
SUPERCATEGORIES = [2, 10, 16, 26, 34, 44, 52, 62, 72, 78, 84]
TEXT = lookwise.Knowledge.load().source


def show(name: str, values: Sequence[float]) -> None:
    ends = mean_interval(np.array(values))
    print(f"{name:<58}{np.mean(values):.3f} ({ends[0]:.3f} to {ends[1]:.3f})", flush=True)


def only(data: Annotations, images: np.ndarray) -> Annotations:
    return replace(data, scores=np.isin(data.image, images) * 1.0).confident()


def with_three_classes(data: Annotations) -> np.ndarray:
    return np.flatnonzero(
        np.bincount(Groups.of(data.image, data.label, len(data.labels)).image) >= 3
    )


def swapped(
    data: Annotations, seed: int, families: np.ndarray | None = None
) -> tuple[Annotations, np.ndarray]:
    """Each class of an image becomes an absent one by chance; and which rows changed."""
    random, groups = (
        np.random.default_rng(seed),
        Groups.of(data.image, data.label, len(data.labels)),
    )
    labels = groups.label.copy()
    for at in np.flatnonzero(random.random(len(groups)) < NOISE):
        is_here = groups.image == groups.image[at]
        absent = np.setdiff1d(range(len(data.labels)), [*groups.label[is_here], *labels[is_here]])
        absent = absent if families is None else absent[families[absent] == families[labels[at]]]
        labels[at] = random.choice(absent) if len(absent) else labels[at]
    return replace(data, label=labels[groups.of_row]), (labels != groups.label)[groups.of_row]


def by_class(data: Annotations, *columns: np.ndarray) -> list[np.ndarray]:
    """The greatest of each column, by image and class."""
    groups = Groups.of(data.image, data.label, len(data.labels))
    pooled = np.full((len(columns), len(groups)), -np.inf)
    for row, column in zip(pooled, columns, strict=True):
        np.maximum.at(row, groups.of_row, column)
    return list(pooled)


def suspicion(data: Annotations, source: object = TEXT, seen: dict | None = None) -> np.ndarray:
    return judge(data, with_rivals(source, data.parsed_labels()), source, seen or {}).suspicion


def families_of(data: Path, labels: Sequence[str]) -> np.ndarray:
    ids = {
        c["name"]: c["id"] for c in json.loads(dataset_path(data, "val").read_text())["categories"]
    }
    return np.searchsorted(SUPERCATEGORIES, [ids[label] for label in labels], side="right")


def audit(data: Path) -> None:
    everything = lookwise.open_dataset(data / "labels/coco_val2017.jsonl.zst")
    busy, families = with_three_classes(everything), families_of(data, everything.labels)

    def trial(name: str, images: np.ndarray, size: int | None = None, **options: object) -> None:
        rows = []
        for seed in range(SEEDS):
            chosen = only(everything, np.random.default_rng(seed).permutation(images)[:size])
            noisy, is_wrong = swapped(chosen, seed, options.get("families"))
            noisy = replace(noisy, corners=noisy.corners * options.get("boxes", 1))
            truth, scores = by_class(noisy, is_wrong, suspicion(noisy, options.get("source", TEXT)))
            rows.append((roc_auc_score(truth, scores), truth[np.argsort(-scores)[:100]].mean()))
        show(f"{name}: AUROC", [row[0] for row in rows])
        if size is None:
            show("  precision of the first 100", [row[1] for row in rows])

    trial("three or more classes", busy)
    trial("  without boxes", busy, boxes=np.nan)
    trial("  within a supercategory", busy, families=families)
    trial("all images", np.arange(len(everything.pictures)))
    for name, source in (
        ("", TEXT),
        (", no text", PriorOnly(TEXT)),
        (", shuffled", Shuffled(TEXT)),
    ):
        trial(f"100 images{name}", busy, 100, source=source)


def coco_photos(data: Path, folder: Path) -> Annotations:
    """Both splits as one data set."""
    train, val = (json.loads(dataset_path(data, split).read_text()) for split in ("train", "val"))
    both = train | {key: train[key] + val[key] for key in ("images", "annotations")}
    (folder / "both.json").write_text(json.dumps(both))
    return lookwise.open_dataset(folder / "both.json")


def cleanlab_suspicion(data: Annotations, found: Annotations) -> np.ndarray:
    """Its score for a swapped label, at each of some thresholds that suit OWL-ViT's low scores."""
    from cleanlab.object_detection.rank import compute_swap_box_scores

    labels = [{"bboxes": data.corners[r], "labels": data.label[r]} for r in data.rows_by_image()]
    table = np.column_stack([found.corners, found.scores])
    predictions = [
        [table[rows[found.label[rows] == label]] for label in range(len(data.labels))]
        for rows in found.rows_by_image()
    ]
    scores = np.zeros((len(CLEANLAB_THRESHOLDS), len(data)))
    for row, threshold in zip(scores, CLEANLAB_THRESHOLDS, strict=True):
        quality = compute_swap_box_scores(
            labels=labels, predictions=predictions, high_probability_threshold=threshold
        )
        row[np.concatenate(data.rows_by_image())] = 1 - np.nan_to_num(
            np.concatenate(quality), nan=1
        )
    return scores


def pixels(data: Path) -> None:
    """Five seeds, each end to end."""
    with tempfile.TemporaryDirectory() as folder:
        clean = coco_photos(data, Path(folder))
        rows = [
            row
            for s in ("train", "val")
            for row in json.loads(results_path(data, s, owlvit).read_text())
        ]
        (Path(folder) / "found.json").write_text(json.dumps(rows))
        found = lookwise.open_dataset(Path(folder) / "found.json", dataset=clean)
    photos, is_busy = data / "photos/coco", np.isin(clean.image, with_three_classes(clean))
    untouched = lookwise.audit(clean, images=photos)
    lookwise.write_audit(untouched, "untouched.html")
    for finding in untouched.leading(20)[1]:
        print(f"{finding.suspicion:.2f} {finding.file_name} {finding.reason}")
    for name, families in (
        ("any class", None),
        ("within a supercategory", families_of(data, clean.labels)),
    ):
        rows = []
        for seed in range(5):
            noisy, is_wrong = swapped(clean, seed, families)
            seen = look_at_annotations(noisy, noisy.parsed_labels(), photos, TEXT, no_progress)[0]
            columns = (is_wrong, is_busy, suspicion(noisy, seen=seen), suspicion(noisy))
            truth, is_counted, *scores = by_class(
                noisy, *columns, *cleanlab_suspicion(noisy, found)
            )
            rows.append(
                [roc_auc_score(truth[is_counted > 0], each[is_counted > 0]) for each in scores]
            )
            rows[-1].insert(1, roc_auc_score(truth, scores[0]))
        ours, on_all, blind, *peers = np.array(rows).T
        show(f"{name}: with pixels", ours)
        show("  over all images", on_all)
        show("  the file alone", blind)
        show("  cleanlab, at its best threshold", max(peers, key=np.mean))


def rescoring(data: Path) -> None:
    for detector, splits in ((owlvit, ("val",)), (owlvit, ("train", "val")), (detr, ("val",))):
        documents = [json.loads(dataset_path(data, split).read_text()) for split in splits]
        truth = documents[0] | {
            key: [r for d in documents for r in d[key]] for key in ("images", "annotations")
        }
        truth["annotations"] = [row | {"id": at} for at, row in enumerate(truth["annotations"], 1)]
        rows, scores = [], dict[str, list[float]]()
        for split in splits:
            path = results_path(data, split, detector)
            found = lookwise.open_dataset(path, dataset=dataset_path(data, split))
            rows += json.loads(path.read_text())
            scores.setdefault("as detected", []).extend(found.scores)
            for name, source, photos in (
                ("no photos", TEXT, None),
                ("with photos, shuffled", Shuffled(TEXT), data / "photos/coco" / split),
                ("with photos", TEXT, data / "photos/coco" / split),
            ):
                clues = gather_clues(found, source, photos, no_progress)[0]
                scores.setdefault(name, []).extend(revised(found, clues, lower_people=False))
            # Each class gets what the clues give it on average, which is all that calibration can.
            members = np.eye(len(found.labels))[found.label]
            means = members @ (members.T @ clues / np.maximum(members.sum(axis=0), 1)[:, None])
            scores.setdefault("calibration only", []).extend(revised(found, means, False))
        for name, values in scores.items():
            results = [
                row | {"score": float(score)} for row, score in zip(rows, values, strict=True)
            ]
            print(
                f"{detector.__name__} on {'+'.join(splits)}, {name}: "
                f"{average_precision(truth, results):.1f} AP",
                flush=True,
            )


def sun09(data: Path) -> None:
    found = lookwise.open_dataset(data / "labels/sun09_test_detector.csv.zst")
    test = [i for i in read_labelled_images(data / "labels/sun09.jsonl.zst") if i.split == "test"]
    truth = np.array([[label in image.objects for label in found.labels] for image in test])
    trials = {"as detected": found.scores}
    for name, source in (("rescored", TEXT), ("shuffled", Shuffled(TEXT))):
        trials[name] = lookwise.rescore(found, knowledge=lookwise.Knowledge(source)).scores
    table = {
        n: average_precision_score(truth, s.reshape(truth.shape), average=None)
        for n, s in trials.items()
    }
    for name, values in table.items():
        report(f"SUN 09, mean AP of presence: {name}", values, table["as detected"])


def adapt(data: Path) -> None:
    protocol = protocols.context(read_labelled_images(data / "labels/sun09.jsonl.zst"))
    samples = [
        np.random.default_rng(seed).permutation(len(protocol.train))[:100] for seed in range(5)
    ]
    for name, learn in (
        ("text + 100 images", lookwise.Knowledge.load().with_images),
        ("100 images", lookwise.Knowledge.from_images),
    ):
        ranks = [
            [m[1] for m in protocol.measure(learn([protocol.train[at] for at in s]).source)]
            for s in samples
        ]
        print(f"context, {name}: {np.mean(ranks, axis=0).round(1)} by prediction and by object")
    for name in ("scene15", "sun22/test"):
        photos = class_folders(data / "photos" / name)
        everything, place = (
            np.arange(len(photos.paths)),
            np.arange(len(photos.paths)) % np.bincount(photos.truth)[0],
        )
        sizes = np.maximum(np.bincount(photos.truth)[0] * 0.7 ** np.arange(len(photos.classes)), 1)
        uneven = [
            np.flatnonzero(
                place < np.random.default_rng(s).permutation(sizes).round()[photos.truth]
            )
            for s in range(5)
        ]
        halves = [np.flatnonzero(photos.halves == half) for half in (0, 1)]
        plain = scenes_right(photos, everything, None)
        for trial, pairs in (
            ("the photos that it learnt from", [(everything, everything)]),
            ("the other half", [halves, halves[::-1]]),
            ("uneven classes", list(zip(uneven, uneven, strict=True))),
        ):
            right = np.concatenate(
                [scenes_right(photos, scored, learnt) for learnt, scored in pairs]
            )
            report(f"{name}, adapted, {trial}", right, np.concatenate([plain[s] for _, s in pairs]))


def scenes_right(photos: object, scored: np.ndarray, learnt: np.ndarray | None) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        pack = None if learnt is None else Path(folder) / "own.pack"
        for number, at in enumerate(() if learnt is None else learnt):
            shutil.copy(photos.paths[at], Path(folder) / f"{number}.jpg")
        if pack:
            lookwise.adapt(folder, out=pack)
        eye = lookwise.load(only="scenes", scenes=photos.classes, knowledge=pack)
    results = eye.see_all(photos.paths[at] for at in scored)
    return np.array(
        [
            r.scenes[0].label == photos.classes[t]
            for r, t in zip(results, photos.truth[scored], strict=True)
        ]
    )


def scale(data: Path) -> Iterator[Line]:
    """The 5,000 images of coco_val2017, 25 times over, with boxes and no outlines."""
    small = lookwise.open_dataset(data / "labels/coco_val2017.jsonl.zst")
    boxes, images = small.corners * 640, len(small.pictures)
    boxes[:, 2:] -= boxes[:, :2]
    rows = list(
        zip(small.image.tolist(), small.label.tolist(), boxes.round(2).tolist(), strict=True)
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.json"
        document = {
            "images": [
                {"id": n, "file_name": f"{n:012}.jpg", "width": 640, "height": 640}
                for n in range(25 * images)
            ],
            "categories": [{"id": n, "name": name} for n, name in enumerate(small.labels)],
            "annotations": [
                {
                    "id": copy * len(rows) + n,
                    "image_id": copy * images + image,
                    "category_id": label,
                }
                | {"bbox": box, "area": round(box[2] * box[3], 2), "iscrowd": 0}
                for copy in range(25)
                for n, (image, label, box) in enumerate(rows)
            ],
        }
        path.write_text(json.dumps(document))
        del document
        peer = run_python(
            "-c", "import sys; from pycocotools.coco import COCO; COCO(sys.argv[1])", path
        )
        for options in (
            [],
            *(["--out", f"{folder}/out.{kind}"] for kind in ("jsonl", "csv", "json")),
        ):
            run = run_python("-m", "lookwise", "audit", path, *options)
            written = f", to {Path(options[1]).suffix}" if options else ""
            job = f"`audit`{written}, in {run.gigabytes:.1f} GB"
            yield beside(job, run.seconds, peer.seconds, "pycocotools loading it")


PARTS = {part.__name__: part for part in (audit, pixels, rescoring, sun09, adapt)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    options = parser.parse_args()
    for name in options.parts:
        PARTS[name](options.data)
