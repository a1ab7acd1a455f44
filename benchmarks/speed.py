"""`see` and `ask` beside transformers in float32: python benchmarks/speed.py DATA"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

from timing import run_python

SIGLIP, OWLVIT = "google/siglip2-base-patch16-224", "google/owlvit-base-patch32"


def photos(data: Path, count: int) -> list[Path]:
    paths = sorted((data / "photos/stanford40").glob("*/*.jpg"))
    return paths[:: len(paths) // count][:count]


def milliseconds(
    work: Callable[[Sequence[Path]], object], paths: Sequence[Path], batch: int
) -> float:
    work(paths[:batch])
    start = time.perf_counter()
    for first in range(0, len(paths), batch):
        work(paths[first : first + batch])
    return 1000 * (time.perf_counter() - start) / len(paths)


def peer(data: Path, name: str) -> float:
    """The image side alone, at its best batch size. Text embeddings are taken to be cached."""
    import torch
    import transformers
    from PIL import Image

    processor = transformers.AutoImageProcessor.from_pretrained(name)
    if name == SIGLIP:
        forward = transformers.SiglipModel.from_pretrained(name).get_image_features
    else:
        forward = transformers.OwlViTForObjectDetection.from_pretrained(name).image_embedder

    @torch.inference_mode()
    def work(paths: Sequence[Path]) -> object:
        return forward(
            **processor([Image.open(path).convert("RGB") for path in paths], return_tensors="pt")
        )

    count, batches = (32, (1, 8, 16)) if name == SIGLIP else (8, (1, 4))
    return min(milliseconds(work, photos(data, count), batch) for batch in batches)


def stock_pipeline(data: Path, _: str) -> float:
    from transformers import pipeline

    labels = [folder.name.replace("_", " ") for folder in (data / "photos/stanford40").iterdir()]
    classify = pipeline("zero-shot-image-classification", model=SIGLIP)
    return classify(str(photos(data, 1)[0]), candidate_labels=labels)[0]["score"]


def many(data: Path, only: str) -> float:
    import lookwise

    eye, count = lookwise.load(only=only), 40 if "objects" in only else 160
    list(eye.see_all(photos(data, 8)))
    start = time.perf_counter()
    return 1000 / len(list(eye.see_all(photos(data, count)))) * (time.perf_counter() - start)


def singly(data: Path, only: str) -> float:
    import lookwise

    eye = lookwise.load(only=only)
    return milliseconds(lambda paths: eye.see(paths[0]), photos(data, 20), 1)


JOBS = {job.__name__: job for job in (peer, stock_pipeline, many, singly)}


def compare(data: Path) -> None:
    quiet = {"TRANSFORMERS_VERBOSITY": "error", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}

    def job(name: str, argument: str) -> tuple[float, float, float]:
        run = run_python(__file__, data, name, argument, environment=quiet)
        return float(run.output), run.gigabytes, run.seconds

    whole_image, detector = job("peer", SIGLIP)[0], job("peer", OWLVIT)[0]
    for only, theirs in (
        ("scenes,actions", whole_image),
        ("scenes,actions,objects", whole_image + detector),
    ):
        for name in ("many", "singly"):
            ours, memory, _ = job(name, only)
            print(
                f"{only}, {name}: {ours:.0f} ms against {theirs:.0f} ms, "
                f"{theirs / ours:.1f}x, {memory:.2f} GB",
                flush=True,
            )

    print(f"first answer, stock pipeline: {job('stock_pipeline', '-')[2]:.1f} s")
    for options in (["--only", "scenes,actions"], []):
        with tempfile.TemporaryDirectory() as cache:
            command = ["-m", "lookwise", "see", photos(data, 1)[0], *options]
            cold, warm = (
                run_python(*command, environment={"LOOKWISE_CACHE": cache}).seconds
                for _ in range(2)
            )
        print(f"first answer {options}: {cold:.1f} s with empty caches, then {warm:.1f} s")

    for question in (
        "verbs --object horse",
        "objects --near sink,towel --explain",
        "scenes --seen sink,towel",
        "where mug --explain",
        "objects --near sink --prior mixture",
    ):
        seconds = median(
            run_python("-m", "lookwise", "ask", *question.split()).seconds for _ in range(3)
        )
        print(f"ask {question}: {seconds:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("job", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.job:
        print(JOBS[options.job[0]](options.data, options.job[1]))
    else:
        compare(options.data)
