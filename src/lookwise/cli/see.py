"""`lookwise see`."""

from pathlib import Path
from typing import Annotated

import typer

import lookwise
from lookwise.cli import options
from lookwise.cli.console import JsonOption, KnowledgeOption, PriorOption, progress_bar
from lookwise.cli.runs import Run
from lookwise.core.errors import UsageError
from lookwise.render.result_files import writer_for
from lookwise.render.terminal import show_result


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
    exclude: options.Exclude = None,
    scenes: options.Scenes = None,
    objects: options.Objects = None,
    verbs: options.Verbs = None,
    actions: options.Actions = None,
    top: options.Top = None,
    threshold: options.Threshold = None,
    explain: options.Explain = False,
    draw: options.Draw = None,
    out: Annotated[
        Path | None,
        options.output(
            metavar="FILE", help="Write .jsonl, .csv, or .json for COCO. A second run resumes."
        ),
    ] = None,
    xmp: Annotated[
        bool, options.output("--xmp", help="Write keywords into sidecars, for photo managers.")
    ] = False,
    as_json: JsonOption = False,
    budget: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="LOOKS",
            help="The most looks a photo may get. More buy closer looks where it is unsure.",
        ),
    ] = None,
    model: options.Model = None,
    sensors: options.Sensors = None,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
    cluster: options.Cluster = None,
) -> None:
    """Name the scene, the objects and what people are doing in photos.

    L is a comma-separated list, or a file with a label on each line.
    """
    # Imported here, so that the other commands start without Pillow.
    from lookwise.media.folders import expand_folders

    given = [*(paths or ()), *map(str, lookwise.sample_photos() if sample else ())]
    if not given:
        raise UsageError("Give a photo or a folder, or try --sample.")
    if xmp and sample:
        raise UsageError("--xmp writes beside the photos, and the samples are part of a package.")
    if out:
        writer_for(out)
    run = Run(
        "photo", given, sum(1 for _ in expand_folders(given, exclude or ())), out, draw, as_json
    )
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
            sensors=sensors,
            exclude=exclude or (),
            cluster=cluster,
            progress=progress,
        )
        show_all = top is not None or threshold is not None
        run.report(
            eye.see_all(given, out),
            lambda r: show_result(r, show_all),
            progress,
            lookwise.write_xmp if xmp else None,
        )
    run.finish()
