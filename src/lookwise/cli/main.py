"""The entry point, and how errors become exit codes."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from lookwise.cli import ask, datasets
from lookwise.cli.console import say
from lookwise.cli.evaluate import evaluate
from lookwise.cli.mine import mine
from lookwise.cli.see import see
from lookwise.cli.serve import serve
from lookwise.cli.teach import teach
from lookwise.cli.watch import watch
from lookwise.core.errors import LookwiseError, UsageError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(see)
app.command()(watch)
app.add_typer(ask.app, name="ask")
app.command()(mine)
for command in (datasets.audit, datasets.rescore, datasets.adapt, datasets.labels, teach):
    app.command()(command)
app.command()(evaluate)
app.command()(serve)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"lookwise {version('lookwise')}")
        raise typer.Exit


@app.callback()
def _lookwise(
    _: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Name the scene, objects and human actions in photos and video, with no labelled images."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="lookwise")
    except (LookwiseError, OSError) as error:
        say(f"Error: {error}", "red")
        sys.exit(2 if isinstance(error, UsageError) else 1)
