"""`lookwise see`."""

from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import lookwise
from lookwise.cli.console import (
    JsonOption,
    KnowledgeOption,
    PriorOption,
    progress_bar,
    say,
    show,
)
from lookwise.core.errors import UsageError
from lookwise.core.progress import Progress
from lookwise.core.results import Result
from lookwise.render.result_files import json_line, write_results, writer_for
from lookwise.render.terminal import show_result


def _list_option(help: str) -> Any:
    return typer.Option(metavar="L", help=help, rich_help_panel="Labels")


def _output_option(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Output", **settings)


def see(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH...", help="Photos, or folders of them.")
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Try four photos that come with Lookwise.")
    ] = False,
    only: Annotated[
        str | None,
        typer.Option(
            metavar="KINDS",
            help="Some of scenes,objects,actions. Without objects it is far faster.",
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="Skip what matches, inside folders. Repeatable."),
    ] = None,
    scenes: Annotated[str | None, _list_option("Scenes to choose among.")] = None,
    objects: Annotated[str | None, _list_option("Objects to look for.")] = None,
    verbs: Annotated[str | None, _list_option("Verbs to pair with the objects.")] = None,
    actions: Annotated[
        str | None, _list_option('Whole actions to choose among, such as "riding a bike".')
    ] = None,
    top: Annotated[
        int | None,
        _output_option(
            min=1,
            metavar="N",
            help="Keep the N best. Default: 5 scenes, 5 actions a person, 100 objects.",
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        _output_option(
            min=0,
            max=1,
            metavar="P",
            help="Hide what is less probable. Default: 0.5 for objects, 0 for the rest.",
        ),
    ] = None,
    explain: Annotated[
        bool, _output_option("--explain", help="Show the questions that were asked.")
    ] = False,
    draw: Annotated[
        Path | None, _output_option(metavar="DIR", help="Save annotated pictures here.")
    ] = None,
    out: Annotated[
        Path | None, _output_option(metavar="FILE", help="Write .jsonl, .csv, or .json for COCO.")
    ] = None,
    as_json: JsonOption = False,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="LOOKS",
            help="The most looks a photo may get. More buy closer looks where it is unsure.",
        ),
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Another SigLIP checkpoint, by name or folder."),
    ] = None,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Name the scene, the objects and what people are doing in photos.

    L is a comma-separated list, or a file with a label on each line.
    """
    # Imported here, so that the other commands start without Pillow.
    from lookwise.media.folders import expand_folders
    from lookwise.render.drawing_folder import DrawingFolder

    given = [*(paths or ()), *map(str, lookwise.sample_photos() if sample else ())]
    if not given:
        raise UsageError("Give a photo or a folder, or try --sample.")
    if out:
        writer_for(out)
    drawings = DrawingFolder(draw) if draw else None
    photos = list(expand_folders(given, exclude or ()))
    if not photos:
        say(f"No photo was found in {', '.join(given)}.", "red")
        raise typer.Exit(1)
    failures = 0

    def reported(results: Iterable[Result], progress: Progress) -> Iterator[Result]:
        nonlocal failures
        for done, result in enumerate(results, 1):
            if result.error:
                failures += 1
                say(result.error.message, "red")
            elif drawings:
                drawings.save(result)
            if as_json:
                print(json_line(result), flush=True)
            elif not (result.error or out):
                show(show_result(result, show_all=top is not None or threshold is not None))
            if len(photos) > 1:
                progress("Photos", done, len(photos))
            yield result

    with progress_bar() as progress:
        eye = lookwise.load(
            scenes=scenes,
            objects=objects,
            verbs=verbs,
            actions=actions,
            only=only,
            top=top,
            threshold=threshold,
            explain=explain,
            budget=budget,
            model=model,
            knowledge=knowledge,
            prior=prior,
            progress=progress,
        )
        results = reported(eye.see_all(photos), progress)
        if out:
            write_results(results, out)
        else:
            deque(results, maxlen=0)
    if out or draw or failures:
        done = f"{len(photos) - failures:,} of {len(photos):,} done"
        say("; ".join([done, *(f"wrote {place}" for place in (out, draw) if place)]) + ".")
    raise typer.Exit(1 if failures else 0)
