"""What 8 bits and merged tokens cost: python benchmarks/precision.py DATA float32|bfloat16"""

import os
import sys
from pathlib import Path

import numpy as np
from accuracy import report
from photo_sets import action_classes, class_folders, is_accepted

import lookwise
from lookwise.runtime.files import cache_folder

SETS = (("stanford40", "actions"), ("scene15", "scenes"), ("sun22/test", "scenes"))


def verdicts(data: Path, number_type: str) -> dict[str, np.ndarray]:
    os.environ["LOOKWISE_DTYPE"] = number_type
    found = {}
    for name, kind in SETS:
        photos = class_folders(data / "photos" / name)
        # One journal serves both of Stanford 40's lists, so its photos are encoded once.
        out, truth = (
            cache_folder("benchmarks") / f"{number_type}.jsonl",
            np.array(photos.classes)[photos.truth],
        )
        eye = lookwise.load(only=kind, **{kind: photos.classes})
        best = [
            [item.label for item in getattr(r, kind)[:1]] for r in eye.see_all(photos.paths, out)
        ]
        found[name] = np.array([b == [t] for b, t in zip(best, truth, strict=True)], float)
        if kind == "actions":
            rules, results = (
                action_classes(data),
                lookwise.load(only=kind).see_all(photos.paths, out),
            )
            found["open actions"] = np.array([
                any(is_accepted(rules[t]["accepted"], a.verb, a.object) for a in r.actions[:1])
                for r, t in zip(results, truth, strict=True)
            ], float)  # fmt: skip
    return found | {"pooled": np.concatenate(list(found.values()))}


if __name__ == "__main__":
    fast, exact = (verdicts(Path(sys.argv[1]), kind) for kind in ("int8", sys.argv[2]))
    for name in fast:
        report(f"{name}: 8 bits, against {sys.argv[2]}", fast[name], exact[name])
