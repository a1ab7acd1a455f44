"""Report the results of `see` or `watch` as they come, and exit by how they went."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import typer
from rich.console import RenderableType

from lookwise.cli.console import say, show
from lookwise.core.errors import PhotoError
from lookwise.core.progress import Progress
from lookwise.render.result_files import json_line


class Run:
    def __init__(
        self,
        kind: str,
        given: Sequence[str],
        size: int,
        out: Path | None,
        draw: Path | None,
        as_json: bool,
    ) -> None:
        # Imported here, so that the other commands start without Pillow.
        from lookwise.render.drawing_folder import DrawingFolder

        self._kind, self._size, self._out, self._draw, self._as_json = (
            kind,
            size,
            out,
            draw,
            as_json,
        )
        self._drawings = DrawingFolder(draw) if draw else None
        self._failures = 0
        if not size:
            say(f"No {kind} was found in {', '.join(given)}.", "red")
            raise typer.Exit(1)

    def report(
        self,
        results: Iterable[Any],
        shown: Callable[[Any], RenderableType],
        progress: Progress,
        also: Callable[[Any], None] | None = None,
    ) -> None:
        for done, result in enumerate(results, 1):
            try:
                if result.error:
                    raise PhotoError(result.error.code, result.error.message)
                for save in filter(None, (also, self._drawings.save if self._drawings else None)):
                    save(result)
            except PhotoError as error:
                self._failures += 1
                say(error.message, "red")
            if self._as_json:
                print(json_line(result), flush=True)
            elif not (result.error or self._out):
                show(shown(result))
            if self._size > 1:
                progress(f"{self._kind.title()}s", done, self._size)

    def finish(self) -> None:
        written = [f"wrote {place}" for place in (self._out, self._draw) if place]
        if written or self._failures:
            say(
                "; ".join([f"{self._size - self._failures:,} of {self._size:,} done", *written])
                + "."
            )
        raise typer.Exit(1 if self._failures else 0)
