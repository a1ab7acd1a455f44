"""Plots for reports."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from lookwise.core.arrays import Floats
from lookwise.runtime.files import atomic_path


def plot_curves(panels: Mapping[str, Mapping[str, Floats]], path: Path) -> None:
    """A panel for each source, with a line of accuracy against questions for each order."""
    figure = Figure(figsize=(4.6 * len(panels), 3.8), layout="constrained")
    for axes, (title, curves) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
    ):
        for name, accuracy in curves.items():
            axes.plot(1 + np.arange(len(accuracy)), 100 * accuracy, label=name)
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.set(xlabel="Questions", xlim=(0, None), ylim=(0, 100))
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right", fontsize=8)
    figure.axes[0].set_ylabel("Accuracy, %")
    with atomic_path(path) as temporary:
        figure.savefig(temporary, dpi=130)
