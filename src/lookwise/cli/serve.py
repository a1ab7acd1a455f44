"""`lookwise serve`."""

from pathlib import Path
from typing import Annotated

import typer

import lookwise
from lookwise.cli import options
from lookwise.cli.console import KnowledgeOption, PriorOption, say


def serve(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="With 0, any free one.")
    ] = 8765,
    results: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file from `see --out`, to browse.")
    ] = None,
    model: options.Model = None,
    sensors: options.Sensors = None,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Open a page, and a JSON API, on this machine alone."""
    lookwise.serve(
        port,
        started=lambda address: say(f"Lookwise is at {address} (Ctrl-C stops it)."),
        results=results,
        model=model,
        sensors=sensors or (),
        knowledge=knowledge,
        prior=prior,
    )
