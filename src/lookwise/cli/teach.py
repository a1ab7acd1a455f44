"""`lookwise teach`."""

from pathlib import Path
from typing import Annotated

import typer

import lookwise
from lookwise.cli import options
from lookwise.cli.console import finish, progress_bar, say, show
from lookwise.render.terminal import show_table


def teach(
    dataset: Annotated[
        Path,
        typer.Argument(
            metavar="DATASET_OR_FOLDER",
            help="Boxes in any format, or a folder of photos or clips for each class.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="SENSORS", help="The file to write.")],
    images: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The boxes' photos. Default: beside the annotations."),
    ] = None,
    objects: Annotated[
        str | None, typer.Option(metavar="L", help="The labels to teach. Default: all.")
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES",
            help="Some of words,pyramid,parts,texture,gist,probe. `classical` is all but the "
            "probe, and needs no download.",
        ),
    ] = None,
    mapping: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Merges of labels, from `labels`.")
    ] = None,
    model: options.Model = None,
) -> None:
    """Learn your own objects, scenes or activities from a few examples of each."""
    with progress_bar() as progress:
        taught = lookwise.teach(
            dataset, out=out, images=images, objects=objects, methods=methods, mapping=mapping,
            model=model, progress=progress,
        )  # fmt: skip
    tried = list(dict.fromkeys(each.method for each in taught.candidates))
    quality = {(each.label, each.method): f"{each.quality:.0%}" for each in taught.candidates}
    rows = [
        [
            r.label,
            taught.examples[r.label],
            r.method,
            *(quality.get((r.label, m), "") for m in tried),
        ]
        for r in taught.chosen
    ]
    if rows:
        show(show_table(["Class", "Photos", "Chosen", *(f"AP of {m}" for m in tried)], rows))
    else:
        show(show_table(["Activity", "Clips"], taught.examples.items()))
    learnt = {each.label for each in taught.chosen}
    if learnt and (others := [name for name in taught.examples if name not in learnt]):
        say(f"Left out, with too few photos or only tiny boxes: {', '.join(others)}.", "yellow")
    say(f"Use it with `lookwise {'see' if rows else 'watch'} --sensors {out}`.")
    finish(taught.unread)
