"""The other commands and Python calls, each on a small and a large input."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from timing import run_python, timed

import lookwise


def commands(data: Path) -> Iterator[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        out, coco = f"--out={folder}/out", data / "photos/coco/instances_val.json"
        sun, ade = data / "labels/sun09.jsonl.zst", data / "labels/ade20k.jsonl.zst"
        small = Path(folder) / "small.jsonl"
        small.write_text(
            '{"objects": [{"label": "oven", "score": 0.9}, {"label": "sink", "score": 0.5}]}\n' * 10
        )
        pairs = {
            "ask": [
                ("one object", "verbs", "--object", "horse"),
                ("every scene, explained", "where", "mug", "--explain"),
            ],
            "audit": [("128 images", coco), ("20,210 images", ade)],
            "labels": [
                ("80 labels", coco),
                ("SUN's raw names", data / "vocabularies/sun2012_objects_raw.txt"),
            ],
            "rescore": [
                ("20 scores", small, f"{out}.jsonl"),
                ("479,000 scores", data / "labels/sun09_test_detector.csv.zst", f"{out}.csv"),
            ],
            "adapt": [("128 images", coco, f"{out}.pack"), ("20,210 images", ade, f"{out}.pack")],
            "teach": [
                (
                    "440 photos, GIST",
                    data / "photos/sun22/test",
                    "--methods=gist",
                    f"{out}.sensors",
                ),
                ("450 photos, every method", data / "photos/scene15", f"{out}.sensors"),
            ],
            "evaluate": [
                ("context, 10 images", "context", small),
                ("8,684 images", "context", sun),
            ],
        }
        for command, sizes in pairs.items():
            runs = [(name, run_python("-m", "lookwise", command, *rest)) for name, *rest in sizes]
            yield f"`lookwise {command}`", *(f"{name}: {run.seconds:.1f} s" for name, run in runs)

    known, rooms, things = (
        lookwise.Knowledge.load(),
        ["kitchen", "bathroom"],
        ["sink", "oven", "towel"],
    )
    for name, call in {
        "knowledge.verbs": lambda few: known.verbs("horse", among=few and ["ride", "feed"]),
        "knowledge.objects": lambda few: known.objects(near=["sink"], among=few and things[1:]),
        "knowledge.scenes": lambda few: known.scenes(things, among=few and rooms),
        "knowledge.where": lambda few: known.where("mug", among=few and rooms),
    }.items():
        yield (
            f"`{name}`",
            f"2 labels: {_typical(call, True)}",
            f"the default list: {_typical(call, None)}",
        )
    steps = []
    for dialogue in (lookwise.Dialogue(known, rooms, things), lookwise.Dialogue(known)):
        steps.append(_typical(lambda d: (d.answer("sink", 0.6), d.next_question()), dialogue))
    yield (
        "A `Dialogue`'s answer and next question",
        f"2 × 3 labels: {steps[0]}",
        f"435 × 1,188: {steps[1]}",
    )


def _typical(call: Callable[[object], object], argument: object) -> str:
    return f"{1000 * median(timed(lambda: call(argument))[1] for _ in range(9)):.1f} ms"
