"""The options that `see` and `watch` share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def labels(help: str) -> Any:
    return typer.Option(metavar="L", help=help, rich_help_panel="Labels")


def output(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Output", **settings)


Exclude = Annotated[
    list[str] | None,
    typer.Option(metavar="GLOB", help="Skip what matches, inside folders. Repeatable."),
]
Scenes = Annotated[str | None, labels("Scenes to choose among.")]
Objects = Annotated[str | None, labels("Objects to look for.")]
Verbs = Annotated[str | None, labels("Verbs to pair with the objects.")]
Actions = Annotated[str | None, labels('Whole actions to choose among, such as "riding a bike".')]
Top = Annotated[
    int | None,
    output(
        min=1,
        metavar="N",
        help="Keep the N best. Default: 5 scenes, 5 actions a person, 100 objects.",
    ),
]
Threshold = Annotated[
    float | None,
    output(
        min=0,
        max=1,
        metavar="P",
        help="Hide what is less probable. Default: 0.5 for objects, 0 for the rest.",
    ),
]
Explain = Annotated[bool, output("--explain", help="Show the questions that were asked.")]
Draw = Annotated[Path | None, output(metavar="DIR", help="Save annotated pictures here.")]
Sensors = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Scenes or objects from `teach`. Repeatable."),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work."),
]
Model = Annotated[
    str | None, typer.Option(metavar="NAME", help="Another SigLIP checkpoint, by name or folder.")
]
