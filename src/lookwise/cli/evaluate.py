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
            help="papers, which runs them all; or context, verbs, rooms, where, chi-square, "
            "questions, scenes, actions, settings, recognisers, detectors, cost or activities."
        ),
    ],
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...",
            help="Annotations, or a folder of photos or clips for each class.",
        ),
    ],
    report: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also write the figures here as CSV, with any plot or page."
        ),
    ] = None,
    objects: Annotated[
        str | None, typer.Option(metavar="L", help="What the detector is asked about in photos.")
    ] = None,
    sensors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sensors from `teach`, to answer instead.")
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
            sensors=sensors,
            report=report,
            progress=progress,
        )
    if as_json:
        for figure in figures:
            print(json.dumps(asdict(figure)))
    else:
        show(show_figures(figures))
