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
    experiment: Annotated[str, typer.Argument(help="context, verbs, rooms, where or chi-square.")],
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA...", help="Labelled images, as JSON Lines.")
    ],
    report: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the figures here, as CSV.")
    ] = None,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Compare each source of knowledge with counts from labelled images."""
    with progress_bar() as progress:
        figures = lookwise.evaluate(
            experiment, data, knowledge=knowledge, prior=prior, report=report, progress=progress
        )
    if as_json:
        for figure in figures:
            print(json.dumps(asdict(figure)))
    else:
        show(show_figures(figures))
