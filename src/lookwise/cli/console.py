"""What the commands share: the two output streams, the progress bar and common options."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from time import monotonic
from typing import Annotated

import typer
from rich.console import Console, RenderableType
from rich.text import Text

from lookwise.core.progress import Progress
from lookwise.render.terminal import printable

KnowledgeOption = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PACK",
        help="A pack from `mine`. Repeat it to lay one over another: "
        "--knowledge default --knowledge my.pack.",
        show_default=False,
    ),
]
PriorOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="One source in the pack: blend (the default), mixture, typedm, window2, window20, "
        "rlda, conceptnet or images.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]

LIST_HELP = "L is a comma-separated list, or a file with a label on each line."
_SECONDS_BETWEEN_LOG_LINES, _FAILURES_SHOWN = 20, 10


@cache
def _results_console() -> Console:
    console = Console(highlight=False)
    # A pipe has no width, and wrapped lines would defeat grep.
    return console if console.is_terminal else Console(highlight=False, width=10_000)


def show(renderable: RenderableType) -> None:
    """Print to standard output, without the spaces that Rich pads its tables with."""
    with _results_console().capture() as captured:
        _results_console().print(renderable)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)


def say(message: str, style: str = "", end: str = "\n") -> None:
    Console(stderr=True).print(Text(printable(message), style), soft_wrap=True, end=end)


def finish(unread: list[str]) -> None:
    for message in unread[:_FAILURES_SHOWN]:
        say(message, "red")
    if unread:
        say(f"Files that could not be read: {len(unread):,}.", "red")
    raise typer.Exit(1 if unread else 0)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal; elsewhere an occasional line, for logs."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _log_lines()
        return
    from rich import progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    on_screen = Console().is_terminal
    bar = progress.Progress(*columns, console=console, transient=True, redirect_stdout=on_screen)
    current: dict[str, progress.TaskID] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        # It starts late, so that it never hides the hub's own download bars.
        bar.start()
        if stage not in current:
            for task in current.values():
                bar.remove_task(task)
            current.clear()
            current[stage] = bar.add_task(printable(stage), total=total)
        bar.update(current[stage], completed=done, total=total)

    try:
        yield report
    finally:
        bar.stop()


def _log_lines() -> Progress:
    last: float | None = None
    done_before: dict[str, tuple[float, int]] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal last
        now = monotonic()
        last, (since, before) = last or now, done_before.setdefault(stage, (now, done))
        if now - last > _SECONDS_BETWEEN_LOG_LINES:
            # The estimate is from the latest stretch, since a resumed run starts at a gallop.
            last, done_before[stage], line = now, (now, done), f"{stage}: {done:,}"
            if total:
                line += f" of {total:,}"
            if total and done > before:
                left = timedelta(seconds=round((total - done) * (now - since) / (done - before)))
                line += f", about {left} left"
            say(line)

    return report
