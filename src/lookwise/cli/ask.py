"""`lookwise ask`."""

import json
from dataclasses import asdict
from typing import Annotated, Any

import typer

from lookwise.cli.console import (
    LIST_HELP,
    JsonOption,
    KnowledgeOption,
    PriorOption,
    say,
    show,
)
from lookwise.core.errors import UsageError
from lookwise.render.terminal import show_evidence, show_ranking, show_topics
from lookwise.tasks.ask import Answer, Knowledge

app = typer.Typer(
    help=f"Ask what text knows about verbs, objects and places. {LIST_HELP}", no_args_is_help=True
)

_SHOWN = 10


def _list_option(help: str) -> Any:
    return typer.Option(metavar="L", help=help, show_default=False)


Among = Annotated[str | None, _list_option("The candidates, in place of the default vocabulary.")]
Top = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help=f"Show N answers. Default: all of --among, or {_SHOWN}."),
]
Explain = Annotated[
    bool, typer.Option("--explain", help="Show the counts and edges behind each answer.")
]
Scene = Annotated[str | None, typer.Option(metavar="NAME", help="The place, such as kitchen.")]


def _load(
    packs: list[str] | None, prior: str | None, names: list[str | None], *lists: str
) -> Knowledge:
    """Load knowledge for a question about single `names` and `lists`, and say what it never met."""
    given = [name for name in names if name]
    if listed := next((name for name in given if "," in name), None):
        raise UsageError(f"Give one name here, not the list {listed!r}.")
    knowledge = Knowledge.load(packs, prior)
    if unknown := [text for labels in (given, *lists) for text in knowledge.unknown(labels)]:
        say(
            f"Not in the text, so guessed from related words if any: {', '.join(unknown)}.",
            "yellow",
        )
    return knowledge


def _print(
    answers: list[Answer], among: str | None, top: int | None, explain: bool, as_json: bool
) -> None:
    answers = answers[: top or (None if among else _SHOWN)]
    if as_json:
        for answer in answers:
            print(json.dumps(answer.to_dict(explain)))
    else:
        show(show_ranking(answers, [show_evidence(a.evidence) for a in answers]))


@app.command()
def verbs(
    object: Annotated[
        str | None, typer.Option(metavar="NAME", help="The thing, such as horse.")
    ] = None,
    scene: Scene = None,
    among: Among = None,
    top: Top = None,
    explain: Explain = False,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """What do people do with an object, or in a scene?"""
    answers = _load(knowledge, prior, [object, scene]).verbs(object, scene, among, explain)
    _print(answers, among, top, explain, as_json)


@app.command()
def objects(
    scene: Scene = None,
    near: Annotated[str, _list_option("Objects that are there already.")] = "",
    among: Among = None,
    top: Top = None,
    explain: Explain = False,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Which objects are found in a scene, or near other objects?"""
    answers = _load(knowledge, prior, [scene], near).objects(scene, near, among, explain)
    _print(answers, among, top, explain, as_json)


@app.command()
def scenes(
    seen: Annotated[str, _list_option("Objects that are there.")] = "",
    absent: Annotated[str, _list_option("Objects that were looked for and are not there.")] = "",
    interactive: Annotated[
        bool, typer.Option("--interactive", help="Think of a place, and answer 20 questions.")
    ] = False,
    among: Among = None,
    top: Top = None,
    explain: Explain = False,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Which scene is this, given the objects in it?"""
    known = _load(knowledge, prior, [], seen, absent)
    if interactive:
        from lookwise.cli.game import play

        answers = play(known, seen, absent, among, explain)
    else:
        answers = known.scenes(seen, absent, among, explain)
    _print(answers, among, top, explain, as_json)


@app.command()
def where(
    object: Annotated[str, typer.Argument(help="The thing to find, such as mug.")],
    searched: Annotated[str, _list_option("Places that were searched already.")] = "",
    among: Among = None,
    top: Top = None,
    explain: Explain = False,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
    prior: PriorOption = None,
) -> None:
    """Where should one look for an object?"""
    answers = _load(knowledge, prior, [object]).where(object, among, searched, explain)
    _print(answers, among, top, explain, as_json)


@app.command()
def topics(
    pairs: Annotated[
        str, typer.Argument(help="noun-noun, verb-noun or verb-object.")
    ] = "noun-noun",
    top: Annotated[int | None, typer.Option(min=1, metavar="N", help="Show the N largest.")] = None,
    as_json: JsonOption = False,
    knowledge: KnowledgeOption = None,
) -> None:
    """Which topics did R-LDA find?"""
    found = Knowledge.load(knowledge).topics(pairs)[:top]
    if as_json:
        for topic in found:
            print(json.dumps(asdict(topic)))
    else:
        show(show_topics([(topic.share, topic.first, topic.second) for topic in found]))
