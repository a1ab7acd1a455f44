"""Write results as JSON Lines, CSV or COCO, chosen by the file's extension."""

import csv
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from lookwise.core.errors import UsageError
from lookwise.core.results import Result
from lookwise.core.video_results import VideoResult
from lookwise.runtime.files import writing_text

_CSV_COLUMNS = (
    "path", "kind", "label", "probability", "verb", "preposition", "object",
    "left", "top", "right", "bottom",
)  # fmt: skip


def json_line(result: Result | VideoResult) -> str:
    return json.dumps(result.to_dict())


def write_results(results: Iterable[Result], path: str | os.PathLike[str]) -> None:
    """Write `.jsonl`, `.csv`, or `.json` for COCO. An older file stays until this is whole."""
    path = Path(path)
    write = writer_for(path)
    with writing_text(path) as file:
        write(results, file)


def writer_for(path: Path) -> Callable[[Iterable[Result], IO[str]], None]:
    writers: dict[str, Callable[[Iterable[Result], IO[str]], None]] = {
        ".jsonl": write_json_lines,
        ".ndjson": write_json_lines,
        ".csv": _csv,
        ".json": _coco,
    }
    if path.suffix.lower() not in writers or path.is_dir():
        raise UsageError(f"{path} must be a file that ends in .jsonl, .csv, or .json for COCO.")
    return writers[path.suffix.lower()]


def write_json_lines(results: Iterable[Result | VideoResult], file: IO[str]) -> None:
    for result in results:
        file.write(json_line(result) + "\n")


def _csv(results: Iterable[Result], file: IO[str]) -> None:
    writer = csv.writer(file)
    writer.writerows([] if file.tell() else [_CSV_COLUMNS])
    for result in results:
        rows: list[list[Any]] = [["error", result.error.message]] if result.error else []
        rows += [["scene", scene.label, scene.probability] for scene in result.scenes or ()]
        for found in result.objects or ():
            rows.append(["object", found.label, found.probability, "", "", "", *found.box_xyxy])
        for action in result.actions or ():
            words = [action.verb, action.preposition, action.object]
            rows.append(
                ["action", action.label, action.probability, *words, *(action.person_xyxy or ())]
            )
        for row in rows or [["none"]]:
            cells = [spreadsheet_text(cell) for cell in (result.path, *row)]
            writer.writerow(cells + [""] * (len(_CSV_COLUMNS) - len(cells)))


def spreadsheet_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def _coco(results: Iterable[Result], file: IO[str]) -> None:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    categories: dict[str, int] = {}
    errors = []
    for result in results:
        if result.error:
            errors.append({"file_name": result.path, **asdict(result.error)})
            continue
        fields = result.to_dict()
        kept = ("width", "height", "scenes", "actions", "dialogue")
        image = {"id": len(images) + 1, "file_name": result.path}
        images.append(image | {name: fields[name] for name in kept if fields[name] is not None})
        for found in result.objects or ():
            left, top, right, bottom = found.box_xyxy
            annotations.append({
                "id": len(annotations) + 1,
                "image_id": len(images),
                "category_id": categories.setdefault(found.label, len(categories) + 1),
                "bbox": [left, top, right - left, bottom - top],
                "area": (right - left) * (bottom - top),
                "iscrowd": 0,
                "score": found.probability,
            })  # fmt: skip
    dataset = {
        "info": {"description": "Model-labelled by Lookwise", "errors": errors},
        "licenses": [],
        "images": images,
        "annotations": annotations,
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
    }
    json.dump(dataset, file)
