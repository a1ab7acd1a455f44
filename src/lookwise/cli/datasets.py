"""`lookwise audit`, `rescore`, `adapt` and `labels`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

import lookwise
from lookwise.cli.console import (
    JsonOption,
    KnowledgeOption,
    PriorOption,
    finish,
    progress_bar,
    say,
    show,
)
from lookwise.render.terminal import show_findings, show_table
from lookwise.runtime.files import refuse_overwriting

_FORMATS = "COCO, YOLO, Pascal VOC, LabelMe, CVAT, Open Images, JSON Lines or class folders."

Dataset = Annotated[Path, typer.Argument(metavar="DATASET", help=_FORMATS)]
MappingOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Labels to merge, as `lookwise labels` writes.")
]


def audit(
    dataset: Dataset,
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also look at the photos, and write a gallery."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write .csv, .jsonl, .json for COCO, or .html."),
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Show N findings.")] = 20,
    mapping: MappingOption = None,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Rank a data set's annotations by how little they belong."""
    from lookwise.tasks.audit_files import audit_writer, json_lines

    if out:
        audit_writer(out)
        refuse_overwriting(out, filter(None, [dataset, mapping]))
    with progress_bar() as progress:
        found = lookwise.audit(
            dataset,
            images=images,
            mapping=mapping,
            knowledge=knowledge,
            prior=prior,
            progress=progress,
        )
    gallery = out.with_suffix(".html") if out else Path(f"{dataset.resolve().stem}.audit.html")
    written = list(dict.fromkeys(filter(None, [out, found.images and gallery])))
    for path in written:
        lookwise.write_audit(found, path)
    if as_json:
        sys.stdout.buffer.writelines(json_lines(found))
    elif len(found):
        show(show_findings(found.leading(top)[1]))
    data = found.annotations
    counts = (
        f"{len(data):,} annotations in {len(data.pictures):,} images; {found.suspects:,} suspect"
    )
    say("; ".join([counts, *(f"wrote {path}" for path in written)]) + ".")
    if not found.has_context and not found.images:
        say("No image has two different labels, so context says nothing. Try --images.", "yellow")
    finish(found.unread)


def rescore(
    detections: Annotated[
        Path, typer.Argument(metavar="DETECTIONS", help="A detector's output, with scores.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write it, in its format.")],
    dataset: Annotated[
        Path | None,
        typer.Option(
            "--dataset", metavar="DATASET", help="Names the images and classes, if needed."
        ),
    ] = None,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also look at the photos and the crops.")
    ] = None,
    lower_people: Annotated[
        bool, typer.Option("--lower-people", help="Let a person's score fall too.")
    ] = False,
    mapping: MappingOption = None,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Revise a detector's scores by what else is in each image."""
    with progress_bar() as progress:
        revised = lookwise.rescore(
            detections,
            out=out,
            dataset=dataset,
            images=images,
            lower_people=lower_people,
            mapping=mapping,
            knowledge=knowledge,
            prior=prior,
            progress=progress,
        )
    say(f"Rescored {len(revised.scores):,} detections; wrote {out}.")
    finish(revised.unread)


def adapt(
    dataset: Annotated[
        Path,
        typer.Argument(metavar="DATASET_OR_FOLDER", help="Annotations, or unlabelled photos."),
    ],
    out: Annotated[Path, typer.Option(metavar="PACK", help="The pack to write.")],
    boxes: Annotated[
        bool, typer.Option("--boxes", help="With photos, also learn from the detector's boxes.")
    ] = False,
    mapping: MappingOption = None,
    knowledge: KnowledgeOption = None,
) -> None:
    """Move the knowledge towards your own collection."""
    with progress_bar() as progress:
        used = lookwise.adapt(
            dataset, out=out, boxes=boxes, mapping=mapping, knowledge=knowledge, progress=progress
        )
    what = f"{used.labelled:,} labelled images" if used.labelled else f"{used.unlabelled:,} photos"
    say(f"Learnt from {what}. Use it with --knowledge {out}.")
    finish(used.unread)


def labels(
    dataset: Dataset,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a CSV to edit, for --mapping.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Propose merges of plurals, modifiers, typing errors and synonyms among labels."""
    merges = lookwise.labels(dataset, out=out)
    if as_json:
        for merge in merges:
            print(json.dumps(merge._asdict()))
    elif merges and not out:
        show(show_table(["Label", "Into", "Why", "Annotations"], merges))
    say(f"{len(merges):,} merges proposed" + (f"; wrote {out}." if out else "."))
