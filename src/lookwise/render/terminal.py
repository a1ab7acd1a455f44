"""Results as Rich text. Users' words are never read as markup or as control codes."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from lookwise.core.knowing import Evidence
from lookwise.core.results import Action, DetectedObject, Figure, Ranked, Result, Step
from lookwise.render.captions import caption

if TYPE_CHECKING:
    from lookwise.core.findings import Finding

_ALSO_SHOWN = 0.05
_BAR_WIDTH = 20


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def percent(probability: float) -> str:
    return "<1%" if probability < 0.005 else ">99%" if probability > 0.995 else f"{probability:.0%}"


def show_result(result: Result, show_all: bool = False) -> RenderableType:
    """Unlikely alternatives are left out, unless `show_all`."""
    least = 0 if show_all else _ALSO_SHOWN
    heading = Text.assemble(
        (printable(result.path or "image"), "cyan"), "  ", (printable(caption(result)), "bold")
    )
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", no_wrap=True)
    table.add_column(overflow="fold")
    if result.scenes is not None:
        table.add_row("scene", alternatives(result.scenes, least))
    if result.actions is not None:
        people: dict[object, list[Action]] = {}
        for action in result.actions:
            people.setdefault(action.person_xyxy, []).append(action)
        for number, actions in enumerate(people.values() or [[]], 1):
            name = f"person {number}" if len(people) > 1 else "action"
            table.add_row(name, alternatives(actions, least))
    if result.objects is not None:
        table.add_row("objects", _objects(result.objects))
    parts = [table, *([Text(), show_dialogue(result.dialogue)] if result.dialogue else [])]
    return Group(heading, Padding(Group(*parts), (0, 0, 1, 2), expand=False))


def show_ranking(ranking: Sequence[Ranked], notes: Sequence[str] = ()) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold")
    table.add_column(justify="right", no_wrap=True)
    table.add_column(style="cyan", no_wrap=True)
    table.add_column(style="dim", overflow="fold")
    for item, note in zip(ranking, notes or [""] * len(ranking), strict=True):
        bar = "■" * round(_BAR_WIDTH * item.probability / ranking[0].probability)
        table.add_row(
            Text(printable(item.label)), percent(item.probability), bar, Text(printable(note))
        )
    return table


def show_evidence(evidence: Sequence[Evidence]) -> str:
    """The strongest piece from each source."""
    strongest: dict[str, Evidence] = {}
    for piece in evidence:
        if (piece.count or 0) > (strongest.setdefault(piece.source, piece).count or 0):
            strongest[piece.source] = piece
    return "; ".join(
        f"{piece.source}: {piece.statement}" + ("" if piece.count is None else f" ×{piece.count:,}")
        for piece in strongest.values()
    )


def show_topics(
    topics: Sequence[tuple[float, Sequence[Ranked], Sequence[Ranked]]],
) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    for share, *sides in topics:
        words = [Text(printable(", ".join(word.label for word in side))) for side in sides]
        table.add_row(Text(f"{share:.1%}", "dim"), *words)
    return table


def show_figures(figures: Sequence[Figure]) -> RenderableType:
    tables = []
    for name, of_data in groupby(figures, key=lambda figure: f"{figure.experiment}: {figure.data}"):
        table = Table(Column(Text(printable(name))), box=box.SIMPLE_HEAD)
        for source, grouped in groupby(of_data, key=lambda figure: figure.source):
            row = list(grouped)
            for figure in row[len(table.columns) - 1 :]:
                table.add_column(f"{figure.metric}\nn = {figure.size:,}", justify="right")
            cells = [
                Text.assemble(f"{f.value:.3g}", (f" ({f.low:.3g}–{f.high:.3g})", "dim"))
                for f in row
            ]
            table.add_row(Text(source), *cells)
        tables.append(table)
    return Group(*tables)


def show_findings(findings: Sequence["Finding"]) -> RenderableType:
    table = Table("Suspicion", "Image", "Annotation", "Why", "Would fit", box=box.SIMPLE_HEAD)
    for finding in findings:
        number = "none" if finding.annotation_id is None else str(finding.annotation_id)
        table.add_row(
            Text(percent(finding.suspicion), "bold red" if finding.suspicion >= 0.5 else ""),
            *(
                Text(printable(text), overflow="fold")
                for text in (finding.file_name, number, finding.reason)
            ),
            Text(", ").join(_item(item.label, item.probability) for item in finding.suggestions),
        )
    return table


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> RenderableType:
    table = Table(*headings, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    return table


def _item(label: str, probability: float, style: str = "") -> Text:
    return Text.assemble((printable(label), style), (f" {percent(probability)}", "dim"))


def _listed(items: Sequence[Text]) -> Text:
    return Text(", ").join(items) if items else Text("none", "dim")


def alternatives(ranking: Sequence[Ranked], least: float) -> Text:
    shown = [*ranking[:1], *(item for item in ranking[1:] if item.probability >= least)]
    return _listed(
        [_item(item.label, item.probability, "" if n else "green") for n, item in enumerate(shown)]
    )


def _objects(objects: Sequence[DetectedObject]) -> Text:
    by_label: dict[str, list[float]] = {}
    for found in objects:
        by_label.setdefault(found.label, []).append(found.probability)
    return _listed([
        _item(label if len(found) == 1 else f"{label} ×{len(found)}", found[0])
        for label, found in by_label.items()
    ])  # fmt: skip


def show_dialogue(steps: Sequence[Step]) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", style="dim")
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for number, step in enumerate(steps, 1):
        reply = (
            _item(step.label, step.answer)
            if step.label and step.answer is not None
            else Text("none")
        )
        belief = _listed([_item(item.label, item.probability) for item in step.belief])
        exchange = Text.assemble((printable(step.question), "bold"), " ", reply)
        if step.belief:
            exchange.append_text(
                Text.assemble("\n", (f"{step.gain_bits:.1f} bits → ", "dim"), belief)
            )
        table.add_row(
            f"{number}.",
            Text(step.sensor, "magenta" if step.sensor == "language" else "blue"),
            exchange,
        )
    return table
