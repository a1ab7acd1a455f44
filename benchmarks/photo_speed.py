"""`see` beside transformers. Each job runs in a process of its own."""

import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image
from timing import Line, Run, alone, beside, run_python, timed

SIGLIP, OWLVIT = "google/siglip2-base-patch16-224", "google/owlvit-base-patch32"
QUICK, EVERYTHING = "scenes,actions", "scenes,actions,objects"


def sample(data: Path, count: int) -> list[Path]:
    paths = sorted((data / "photos/stanford40").glob("*/*.jpg"))
    return paths[:: len(paths) // count][:count]


def milliseconds(
    work: Callable[[Sequence[Path]], object], paths: Sequence[Path], batch: int
) -> float:
    work(paths[:batch])
    _, seconds = timed(lambda: [work(paths[at : at + batch]) for at in range(0, len(paths), batch)])
    return 1000 * seconds / len(paths)


def peer(data: Path, name: str, kind: str) -> float:
    """The image side alone, at its best batch size. Text embeddings are taken to be cached."""
    import onnxruntime
    import torch
    import transformers

    processor = transformers.AutoImageProcessor.from_pretrained(name)
    number_type = torch.bfloat16 if kind == "bf16" else torch.float32
    model = transformers.SiglipVisionModel if name == SIGLIP else transformers.OwlViTVisionModel
    tower = model.from_pretrained(name, dtype=number_type)

    def pixels(paths: Sequence[Path]) -> torch.Tensor:
        images = [Image.open(path).convert("RGB") for path in paths]
        return processor(images, return_tensors="pt")["pixel_values"].to(number_type)

    forward = torch.inference_mode()(tower)
    if kind == "ONNX Runtime":
        with tempfile.TemporaryDirectory() as folder:
            example, file = (pixels(sample(data, 2)),), f"{folder}/tower.onnx"
            axes = {"pixels": {0: "batch"}}
            torch.onnx.export(
                tower, example, file, input_names=["pixels"], dynamic_axes=axes, dynamo=False
            )
            settings = onnxruntime.SessionOptions()
            settings.intra_op_num_threads = torch.get_num_threads()
            session = onnxruntime.InferenceSession(file, settings)

        def forward(batch: torch.Tensor) -> object:
            return session.run(None, {"pixels": batch.numpy()})

    paths, batches = (sample(data, 24), (1, 8)) if name == SIGLIP else (sample(data, 8), (1, 4))
    return min(milliseconds(lambda some: forward(pixels(some)), paths, size) for size in batches)


def stock_pipeline(data: Path) -> float:
    from transformers import pipeline

    labels = [folder.name.replace("_", " ") for folder in (data / "photos/stanford40").iterdir()]
    classify = pipeline("zero-shot-image-classification", model=SIGLIP)
    return classify(str(sample(data, 1)[0]), candidate_labels=labels)[0]["score"]


def many(data: Path, only: str, folder: str = "") -> float:
    import lookwise

    eye = lookwise.load(only=only)
    paths = (
        sorted(Path(folder).iterdir())
        if folder
        else sample(data, 40 if only == EVERYTHING else 160)
    )
    return milliseconds(lambda some: list(eye.see_all(some)), paths, len(paths))


def singly(data: Path, only: str) -> float:
    import lookwise

    eye = lookwise.load(only=only)
    return milliseconds(lambda paths: eye.see(paths[0]), sample(data, 20), 1)


def job(data: Path, work: Callable[..., float], *arguments: object) -> Run:
    quiet = {
        "TRANSFORMERS_VERBOSITY": "error",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "PYTHONWARNINGS": "ignore",
    }
    return run_python(__file__, data, work.__name__, *arguments, environment=quiet)


def photos(data: Path) -> Iterator[Line]:
    ours = {only: float(job(data, many, only).output) for only in (QUICK, EVERYTHING)}
    for kind in ("float32", "bf16", "ONNX Runtime"):
        whole_image, detector = (
            float(job(data, peer, name, kind).output) for name in (SIGLIP, OWLVIT)
        )
        for name, only, theirs in (
            ("Scenes and actions", QUICK, whole_image),
            ("With boxes", EVERYTHING, whole_image + detector),
        ):
            yield beside(name, ours[only], theirs, kind, "ms")
            if kind == "float32":
                one = float(job(data, singly, only).output)
                yield beside(f"{name}, one photo at a time", one, theirs, kind, "ms")


def first_answer(data: Path) -> Iterator[Line]:
    theirs = min(job(data, stock_pipeline).seconds for _ in range(2))
    for name, only in (("Scenes and actions", QUICK), ("With boxes", EVERYTHING)):
        with tempfile.TemporaryDirectory() as cache:
            command = ["-m", "lookwise", "see", sample(data, 1)[0], "--only", only]
            cold, *warm = (
                run_python(*command, environment={"LOOKWISE_CACHE": cache}).seconds
                for _ in range(4)
            )
        yield beside(name, median(warm), theirs, "the stock pipeline, 40 labels")
        yield beside(f"{name}, with empty caches", cold, median(warm), "later")


def scale(data: Path) -> Iterator[Line]:
    with tempfile.TemporaryDirectory() as name:
        folder, random = Path(name), np.random.default_rng(0)
        # Grain makes an enlarged photo's file as large as a camera's.
        grain = random.normal(0, 4, (3000, 4000, 1)).astype(np.float32)
        for size in ("small", "large"):
            (folder / size).mkdir()
        for at, path in enumerate(sample(data, 24)):
            image = Image.open(path).convert("RGB")
            image.resize((400, 300)).save(folder / f"small/{at}.jpg", quality=90)
            large = (np.asarray(image.resize((4000, 3000))) + grain).clip(0, 255).astype(np.uint8)
            Image.fromarray(large).save(folder / f"large/{at}.jpg", quality=90)
        megabytes = (folder / "large/0.jpg").stat().st_size / 1e6
        for title, only in (("scenes and actions", QUICK), ("with boxes", EVERYTHING)):
            small, large = (
                float(job(data, many, only, folder / size).output) for size in ("small", "large")
            )
            yield beside(
                f"12-megapixel JPEGs of {megabytes:.0f} MB, {title}",
                large,
                small,
                "400 × 300",
                "ms",
            )
        paths = sample(data, 800)
        for count, only in ((500, QUICK), (5000, QUICK), (200, EVERYTHING)):
            album = folder / f"{count}-{only}"
            album.mkdir()
            for at in range(count):
                (album / f"{at}.jpg").write_bytes(paths[at % len(paths)].read_bytes())
            command = ["-m", "lookwise", "see", album, "--only", only, "--out", f"{album}.jsonl"]
            kept = f"`see --only {only} --out`, {count:,} photos"
            yield kept, f"{run_python(*command).gigabytes:.2f} GB", "", ""
            each = os.path.getsize(f"{album}.jsonl.lookwise") / count / 1000
            yield alone(
                f"The same again, from its journal of {each:.0f} kB a photo", run_python(*command)
            )
            yield alone("The same with other settings", run_python(*command, "--top", 3))


if __name__ == "__main__":
    print(globals()[sys.argv[2]](Path(sys.argv[1]), *sys.argv[3:]))
