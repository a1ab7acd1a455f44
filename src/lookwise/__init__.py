"""Lookwise names the scene, objects and human actions in photos, with no labelled images.

Names are imported when they are first used, so `Knowledge` never brings in torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lookwise.core.answers import SensorModel, Sighting
from lookwise.core.errors import (
    CorpusError,
    DatasetError,
    LookwiseError,
    PackError,
    PhotoError,
    SensorError,
    SetupError,
    UsageError,
    needs_extra,
)
from lookwise.core.labels import LabelledImage
from lookwise.core.results import Action, DetectedObject, Ranked, Result, Step

if TYPE_CHECKING:
    from lookwise.evaluation.experiments import evaluate
    from lookwise.media.sample import sample_photos
    from lookwise.render.captions import caption
    from lookwise.render.dialogue_pictures import draw_dialogue
    from lookwise.render.pictures import draw
    from lookwise.render.result_files import write_results
    from lookwise.sensors.recorded import Recorded
    from lookwise.tasks.ask import Knowledge
    from lookwise.tasks.dialogue import Dialogue, Question
    from lookwise.tasks.mine import mine
    from lookwise.tasks.see import Eye, load

# Each name's module, and the extra that it needs.
_HOMES = {
    "Dialogue": ("tasks.dialogue", None),
    "Question": ("tasks.dialogue", None),
    "Recorded": ("sensors.recorded", None),
    "Eye": ("tasks.see", None),
    "Knowledge": ("tasks.ask", None),
    "caption": ("render.captions", None),
    "draw": ("render.pictures", None),
    "draw_dialogue": ("render.dialogue_pictures", None),
    "evaluate": ("evaluation.experiments", "evaluate"),
    "load": ("tasks.see", None),
    "mine": ("tasks.mine", "mine"),
    "sample_photos": ("media.sample", None),
    "write_results": ("render.result_files", None),
}

__all__ = [
    "Action",
    "CorpusError",
    "DatasetError",
    "DetectedObject",
    "Dialogue",
    "Eye",
    "Knowledge",
    "LabelledImage",
    "LookwiseError",
    "PackError",
    "PhotoError",
    "Question",
    "Ranked",
    "Recorded",
    "Result",
    "SensorError",
    "SensorModel",
    "SetupError",
    "Sighting",
    "Step",
    "UsageError",
    "caption",
    "draw",
    "draw_dialogue",
    "evaluate",
    "load",
    "mine",
    "sample_photos",
    "write_results",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lookwise' has no attribute {name!r}")
    module, extra = _HOMES[name]
    with needs_extra(extra):
        return getattr(import_module(f"lookwise.{module}"), name)


def __dir__() -> list[str]:
    return __all__
