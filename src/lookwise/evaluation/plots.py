"""Plots for reports, each as the bytes of a PNG file."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure as Sheet

from lookwise.core.arrays import Floats
from lookwise.core.results import Figure

_COLUMNS = 3


def curves(panels: Mapping[str, Mapping[str, Floats]]) -> bytes:
    """A panel for each source, with a line of accuracy against questions for each order."""
    sheet = _sheet(list(panels), 3.6)
    for axes, lines in zip(sheet.axes, panels.values(), strict=True):
        for name, accuracy in lines.items():
            axes.plot(1 + np.arange(len(accuracy)), 100 * accuracy, label=name)
        axes.set(xlabel="Questions", ylabel="Accuracy, %", xlim=(0, None), ylim=(0, 100))
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", fontsize=8)
    return _png(sheet)


def bars(figures: Sequence[Figure]) -> bytes:
    """A panel for each set and metric, with a bar and its interval for each source."""
    panels: dict[str, list[Figure]] = {}
    for figure in figures:
        panels.setdefault(f"{figure.data}\n{figure.metric}", []).append(figure)
    sheet, longest = _sheet(list(panels), 3.2), max(figure.high for figure in figures)
    for axes, rows in zip(sheet.axes, panels.values(), strict=True):
        values, lows, highs = np.array([(f.value, f.low, f.high) for f in rows]).T
        axes.barh(
            range(len(rows)), values, xerr=np.abs([values - lows, highs - values]), color="#74a9dc"
        )
        axes.set_yticks(range(len(rows)), [f.source for f in rows], fontsize=8, parse_math=False)
        axes.set(xlim=(0, 1.05 * longest or 1), ylim=(len(rows) - 0.4, -0.6))
    return _png(sheet)


def heat_maps(tables: Mapping[str, Floats], columns: Sequence[str], rows: Sequence[str]) -> bytes:
    """Each table is (columns, rows)."""
    sheet = _sheet(list(tables), 2 + 0.14 * len(rows))
    for axes, table in zip(sheet.axes, tables.values(), strict=True):
        shown = axes.imshow(table.T, "Blues", vmin=0, vmax=0.5, aspect="auto")
        axes.set_xticks(range(len(columns)), columns, rotation=90, fontsize=8, parse_math=False)
        axes.set_yticks(range(len(rows)), rows, fontsize=8, parse_math=False)
    sheet.colorbar(shown, extend="max", shrink=0.5)
    return _png(sheet)


def _sheet(titles: Sequence[str], height: float) -> Sheet:
    columns, rows = min(len(titles), _COLUMNS), -(-len(titles) // _COLUMNS)
    sheet = Sheet(figsize=(5 * columns, height * rows), layout="constrained")
    for number, title in enumerate(titles, 1):
        sheet.add_subplot(rows, columns, number).set_title(
            title, fontsize=9, parse_math=False, wrap=True
        )
    return sheet


def _png(sheet: Sheet) -> bytes:
    content = io.BytesIO()
    sheet.savefig(content, dpi=110, format="png")
    return content.getvalue()
