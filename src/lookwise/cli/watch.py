"""`lookwise watch`."""

from pathlib import Path
from typing import Annotated

import typer

import lookwise
from lookwise.cli import options
from lookwise.cli.console import JsonOption, KnowledgeOption, PriorOption, progress_bar
from lookwise.cli.runs import Run
from lookwise.core.errors import UsageError


def watch(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Videos, or folders of them.")
    ],
    activities: Annotated[str | None, options.labels("Activities to choose among.")] = None,
    sensors: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Activities from `teach`.")
    ] = None,
    only: Annotated[
        str | None, typer.Option(metavar="KINDS", help="Some of scenes,actions,activities.")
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
        Path | None, options.output(metavar="FILE", help="Write .jsonl, .csv or .vtt.")
    ] = None,
    as_json: JsonOption = False,
    budget: Annotated[
        int | None,
        typer.Option(min=1, metavar="LOOKS", help="The most questions about an activity."),
    ] = None,
    model: options.Model = None,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
    cluster: options.Cluster = None,
) -> None:
    """Give a video's timeline of scenes and actions, and name its activity.

    L is a comma-separated list, or a file with a label on each line.
    """
    from lookwise.render.videos import show_video, video_writer
    from lookwise.tasks.watch import find_videos

    videos = list(find_videos(paths, exclude or ()))
    if out:
        video_writer(out)
    if out and out.suffix.lower() == ".vtt" and len(videos) > 1:
        raise UsageError("A WebVTT file is for one video. For several, write .jsonl or .csv.")
    run = Run("video", paths, len(videos), out, draw, as_json)
    with progress_bar() as progress:
        watcher = lookwise.load_watcher(
            activities=activities, sensors=sensors, only=only, scenes=scenes, objects=objects,
            verbs=verbs, actions=actions, top=top, threshold=threshold, explain=explain,
            budget=budget, model=model, knowledge=knowledge, prior=prior, cluster=cluster,
            progress=progress,
        )  # fmt: skip
        show_all = top is not None or threshold is not None
        run.report(
            watcher.watch_all(videos, out),
            lambda r: show_video(r, show_all),
            progress,
        )
    run.finish()
