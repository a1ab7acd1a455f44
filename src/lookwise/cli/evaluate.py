"""`lookwise evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import lookwise
from lookwise.cli.console import (
    JsonOption,
    KnowledgeOption,
    PriorOption,
    progress_bar,
    show,
)
from lookwise.render.terminal import show_figures


def evaluate(
    experiment: Annotated[
        str,
        typer.Argument(
            help="context, verbs, rooms, where, chi-square, questions, scenes or actions."
        ),
    ],
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...",
            help="Labelled images as JSON Lines, or a folder of photos for each class.",
        ),
    ],
    report: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write the figures here, as CSV, and any plot."),
    ] = None,
    objects: Annotated[
        str | None, typer.Option(metavar="L", help="What the detector is asked about in photos.")
    ] = None,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Measure the sources of knowledge, the dialogue and `see` on labelled data."""
    with progress_bar() as progress:
        figures = lookwise.evaluate(
            experiment,
            data,
            knowledge=knowledge,
            prior=prior,
            objects=objects,
            report=report,
            progress=progress,
        )
    if as_json:
        for figure in figures:
            print(json.dumps(asdict(figure)))
    else:
        show(show_figures(figures))
