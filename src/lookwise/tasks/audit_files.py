"""Write an audit as CSV, JSON Lines, COCO with attributes, or a gallery."""

import csv
import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from lookwise.core.boxes import as_box
from lookwise.core.errors import UsageError
from lookwise.core.findings import Finding
from lookwise.datasets.coco import coco_document
from lookwise.datasets.json_files import write_json
from lookwise.render.result_files import spreadsheet_text
from lookwise.runtime.files import atomic_path, refuse_overwriting, writing_text
from lookwise.tasks.audit import Audit

IN_GALLERY = 200
_COLUMNS = (
    "image_id", "file_name", "annotation_id", "label", "issue", "suspicion", "suggestions",
    "reason", "left", "top", "right", "bottom",
)  # fmt: skip


def json_lines(audit: Audit) -> Iterator[bytes]:
    for _, findings in audit.batches():
        try:
            yield msgspec.json.Encoder().encode_lines(findings)
        except UnicodeEncodeError:  # A file name that is not UTF-8 can only be written escaped.
            yield "".join(
                json.dumps(msgspec.structs.asdict(f), default=vars) + "\n" for f in findings
            ).encode()


def write_audit(audit: Audit, path: str | os.PathLike[str]) -> None:
    """Write `.csv`, `.jsonl`, `.json` for COCO, or `.html` for a gallery."""
    write = audit_writer(Path(path))
    refuse_overwriting(Path(path), audit.annotations.files)
    write(audit, Path(path))


def audit_writer(path: Path) -> Callable[[Audit, Path], None]:
    writers = {".csv": _csv, ".jsonl": _json_lines, ".json": _coco, ".html": _gallery}
    if path.suffix.lower() not in writers or path.is_dir():
        raise UsageError(f"{path} must end in .csv, .jsonl, .json for COCO, or .html.")
    return writers[path.suffix.lower()]


def _json_lines(audit: Audit, path: Path) -> None:
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        file.writelines(json_lines(audit))


def _suggested(finding: Finding) -> str:
    return ", ".join(item.label for item in finding.suggestions)


def _csv(audit: Audit, path: Path) -> None:
    with writing_text(path) as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for f in audit:
            cells = (
                f.image_id,
                f.file_name,
                f.annotation_id,
                f.label,
                f.issue,
                f.suspicion,
                _suggested(f),
                f.reason,
            )
            writer.writerow([*map(spreadsheet_text, cells), *(f.box_xyxy or ("",) * 4)])


def _coco(audit: Audit, path: Path) -> None:
    """CVAT and FiftyOne both import an annotation's `attributes`. No annotation is added."""
    document = coco_document(audit.annotations)
    records, images = list(document.get("annotations") or ()), list(document["images"])
    for rows, findings in audit.batches():
        for row, finding in zip(rows, findings, strict=True):
            if row < len(records):
                own = records[row].get("attributes")
                notes = {
                    "lookwise_issue": finding.issue or "none",
                    "lookwise_suspicion": round(finding.suspicion, 6),
                    "lookwise_suggestions": _suggested(finding),
                    "lookwise_reason": finding.reason,
                }
                is_free = isinstance(own, dict | None)
                records[row] = records[row] | (
                    {"attributes": (own or {}) | notes} if is_free else notes
                )
            else:
                image = images[audit.image_of(row)]
                missed = {
                    name: getattr(finding, name) for name in ("label", "box_xyxy", "suspicion")
                }
                images[audit.image_of(row)] = image | {
                    "lookwise_unlabelled": [*image.get("lookwise_unlabelled", ()), missed]
                }
    write_json(document | {"images": images, "annotations": records}, path)


def _gallery(audit: Audit, path: Path) -> None:
    from lookwise.render.pages import boxed_thumbnail, write_page
    from lookwise.tasks.dataset_photos import DatasetPhotos

    rows, findings = audit.leading(IN_GALLERY)
    places, pictures = defaultdict(list), dict[int, Any]()
    for place, row in enumerate(rows):
        places[audit.image_of(row)].append(place)
    photos = DatasetPhotos(audit.annotations, audit.images).read(places) if audit.images else ()
    for each in photos:
        for place in places[each.image]:
            is_annotated = rows[place] < len(audit.annotations)
            if is_annotated:
                box = each.boxes[each.rows == rows[place]][0]
            else:
                box = np.array(findings[place].box_xyxy) / (
                    [each.photo.width, each.photo.height] * 2
                )
            pictures[place] = boxed_thumbnail(each.photo.image, as_box(box))
    cards = [(finding, pictures.get(place)) for place, finding in enumerate(findings)]
    write_page("gallery.html", path, cards=cards, total=len(audit))
