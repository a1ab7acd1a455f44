"""A video's result as terminal text, WebVTT or CSV."""

import csv
import html
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from lookwise.core.attributes import ATTRIBUTES
from lookwise.core.errors import PhotoError, UsageError
from lookwise.core.results import Result, Step
from lookwise.core.video_results import Segment, VideoResult
from lookwise.render.captions import caption
from lookwise.render.result_files import spreadsheet_text, write_json_lines
from lookwise.render.terminal import alternatives, percent, printable, show_dialogue, show_table
from lookwise.runtime.files import writing_text

_UNITS = {attribute.name: attribute.unit for attribute in ATTRIBUTES}


def segment_caption(segment: Segment) -> str:
    return caption(Result(None, scenes=segment.scenes, actions=segment.actions))


def clock(seconds: float) -> str:
    return f"{int(round(seconds, 1) // 60)}:{round(seconds, 1) % 60:04.1f}"


def show_video(result: VideoResult, show_all: bool = False) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    if result.activities is not None:
        table.add_row(
            Text("activity", "dim"), alternatives(result.activities, 0 if show_all else 0.05)
        )
    for segment in result.segments or ():
        span = Text(f"{clock(segment.start)}–{clock(segment.end)}", "dim")
        table.add_row(span, Text(printable(segment_caption(segment))))
    parts: list[RenderableType] = [table]
    if steps := result.dialogue:
        is_about_attributes = any(attribute.quantity == steps[0].sensor for attribute in ATTRIBUTES)
        table_1 = iterations(steps) if is_about_attributes else None
        parts += [Text(), show_table(table_1[0], table_1[1:]) if table_1 else show_dialogue(steps)]
    heading = Text.assemble((printable(result.path), "cyan"), f"  {clock(result.duration)}")
    return Group(heading, Padding(Group(*parts), (0, 0, 1, 2), expand=False))


def iterations(steps: Sequence[Step]) -> list[list[str]]:
    """Yu et al.'s Table 1, on its side, with its headings first."""
    table = [["", "Quantity", "Attribute", "Response", "Conclusion", "Confidence", "Question"]]
    for number, step in enumerate(steps, 1):
        response = (
            "can't tell" if step.answer is None else f"{step.answer:.3g}{_UNITS[step.label or '']}"
        )
        best = [(item.label, percent(item.probability)) for item in step.belief[:1]] or [("", "")]
        table.append(
            [f"{number}.", step.sensor, step.label or "", response, *best[0], step.question]
        )
    return table


def write_videos(results: Iterable[VideoResult], path: str | os.PathLike[str]) -> None:
    """Write `.jsonl`, `.csv`, or for one video `.vtt`. An older file stays until this is whole."""
    write = video_writer(Path(path))
    with writing_text(Path(path)) as file:
        write(results, file)


def video_writer(path: Path) -> Callable[[Iterable[VideoResult], IO[str]], None]:
    writers = {".jsonl": write_json_lines, ".csv": _csv, ".vtt": _webvtt}
    if path.suffix.lower() not in writers or path.is_dir():
        raise UsageError(f"{path} must be a file that ends in .jsonl, .csv or .vtt.")
    return writers[path.suffix.lower()]


def _csv(results: Iterable[VideoResult], file: IO[str]) -> None:
    writer = csv.writer(file)
    writer.writerows(
        [] if file.tell() else [["path", "kind", "label", "probability", "start", "end"]]
    )
    for result in results:
        rows: list[list[object]] = (
            [["error", result.error.message, "", "", ""]] if result.error else []
        )
        rows += [
            ["activity", a.label, a.probability, 0, result.duration]
            for a in result.activities or ()
        ]
        for segment in result.segments or ():
            for kind, items in (("scene", segment.scenes), ("action", segment.actions)):
                rows += [
                    [kind, i.label, i.probability, segment.start, segment.end] for i in items or ()
                ]
        writer.writerows(map(spreadsheet_text, (result.path, *row)) for row in rows)


def _webvtt(results: Iterable[VideoResult], file: IO[str]) -> None:
    file.write("WEBVTT\n")
    for number, result in enumerate(results):
        if number:
            raise UsageError("A WebVTT file is for one video. For several, write .jsonl or .csv.")
        if result.error:
            raise PhotoError(result.error.code, result.error.message)
        cues = [(s.start, s.end, segment_caption(s)) for s in result.segments or ()]
        for start, end, text in cues or [
            (0, result.duration, a.label) for a in (result.activities or ())[:1]
        ]:
            file.write(
                f"\n{_timestamp(start)} --> {_timestamp(end)}\n"
                f"{html.escape(printable(text), False)}\n"
            )


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
