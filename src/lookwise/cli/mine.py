"""`lookwise mine`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import lookwise
from lookwise.cli.console import progress_bar, say
from lookwise.cli.options import Cluster
from lookwise.core.errors import UsageError


def mine(
    out: Annotated[Path, typer.Option(metavar="PACK", help="The pack to write.")],
    corpora: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="CORPUS...",
            help="Files or folders of text, JSON Lines, CoNLL-U, ukWaC columns or TypeDM tuples, "
            "compressed or not.",
        ),
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES", help="Some of window2,window20,typedm,rlda. Default: all that can run."
        ),
    ] = None,
    conceptnet: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A ConceptNet dump or edge table. Repeatable."),
    ] = None,
    parser: Annotated[
        str | None,
        typer.Option(
            metavar="PATH", help="A spaCy pipeline's name or folder. Default: en_core_web_sm."
        ),
    ] = None,
    no_parser: Annotated[
        bool, typer.Option("--no-parser", help="Do not parse: far faster, but no TypeDM.")
    ] = False,
    labels: Annotated[
        str,
        typer.Option(
            metavar="L", help='Names to keep whole, such as "torque wrench".', show_default=False
        ),
    ] = "",
    vocabulary: Annotated[
        int, typer.Option(metavar="N", help="The most nouns and verbs to keep.")
    ] = 30_000,
    topics: Annotated[int, typer.Option(metavar="N", help="R-LDA's number of topics.")] = 100,
    estimator: Annotated[Literal["em", "gibbs"], typer.Option(help="How R-LDA is fitted.")] = "em",
    seed: Annotated[int, typer.Option(metavar="N", help="R-LDA's seed.")] = 0,
    licence: Annotated[
        str | None, typer.Option(metavar="TEXT", help="The corpora's terms, kept in the pack.")
    ] = None,
    cluster: Cluster = None,
) -> None:
    """Mine how verbs, objects and places go together from your own text.

    Parsed text is kept on disk: after an interruption, the same command goes on where it stopped.
    """
    if parser and no_parser:
        raise UsageError("Give --parser or --no-parser, not both.")
    with progress_bar() as progress:
        summary = lookwise.mine(
            corpora or (),
            out,
            methods=methods,
            conceptnet=conceptnet or (),
            parser=False if no_parser else parser,
            labels=labels,
            vocabulary=vocabulary,
            topics=topics,
            estimator=estimator,
            seed=seed,
            licence=licence,
            cluster=cluster,
            progress=progress,
        )
    say(
        f"Wrote {summary.path}: {summary.words:,} words, {summary.terms:,} terms, "
        f"{', '.join(summary.sources)}."
    )
    if summary.missing_labels:
        say(
            f"Not found as one to three plain words: {', '.join(summary.missing_labels)}.", "yellow"
        )
    if summary.words and not (
        methods or no_parser or summary.parser or "typedm" in summary.sources
    ):
        say(
            "TypeDM was left out. For a parser, install the `parse` extra and run "
            "`python -m spacy download en_core_web_sm`."
        )
