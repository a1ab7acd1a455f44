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
    from lookwise.core.findings import Finding
    from lookwise.core.video_results import Segment, VideoResult
    from lookwise.datasets.annotations import Annotations
    from lookwise.datasets.supervision import from_supervision, to_supervision
    from lookwise.evaluation.experiments import evaluate
    from lookwise.media.sample import sample_photos
    from lookwise.render.captions import caption
    from lookwise.render.dialogue_pictures import draw_dialogue
    from lookwise.render.pictures import draw
    from lookwise.render.result_files import write_results
    from lookwise.render.video_pictures import draw_video
    from lookwise.render.videos import write_videos
    from lookwise.render.xmp import write_xmp
    from lookwise.sensors.recorded import Recorded
    from lookwise.tasks.adapt import adapt
    from lookwise.tasks.ask import Knowledge
    from lookwise.tasks.audit import Audit, audit
    from lookwise.tasks.audit_files import write_audit
    from lookwise.tasks.collection import Collection
    from lookwise.tasks.datasets import labels, open_dataset
    from lookwise.tasks.dialogue import Dialogue, Question
    from lookwise.tasks.mine import mine
    from lookwise.tasks.rescore import rescore
    from lookwise.tasks.see import Eye, load, see
    from lookwise.tasks.taught_sensors import Sensors
    from lookwise.tasks.teach import teach
    from lookwise.tasks.watch import Watcher, load_watcher, watch
    from lookwise.web.server import serve

# Each name's module, and the extra that it needs.
_HOMES = {
    "Annotations": ("datasets.annotations", None),
    "Audit": ("tasks.audit", None),
    "Collection": ("tasks.collection", None),
    "Dialogue": ("tasks.dialogue", None),
    "Eye": ("tasks.see", None),
    "Finding": ("core.findings", None),
    "Knowledge": ("tasks.ask", None),
    "Question": ("tasks.dialogue", None),
    "Recorded": ("sensors.recorded", None),
    "Segment": ("core.video_results", None),
    "Sensors": ("tasks.taught_sensors", None),
    "VideoResult": ("core.video_results", None),
    "Watcher": ("tasks.watch", None),
    "adapt": ("tasks.adapt", None),
    "audit": ("tasks.audit", None),
    "caption": ("render.captions", None),
    "draw": ("render.pictures", None),
    "draw_dialogue": ("render.dialogue_pictures", None),
    "draw_video": ("render.video_pictures", None),
    "evaluate": ("evaluation.experiments", "evaluate"),
    "from_supervision": ("datasets.supervision", None),
    "labels": ("tasks.datasets", None),
    "load": ("tasks.see", None),
    "load_watcher": ("tasks.watch", None),
    "mine": ("tasks.mine", "mine"),
    "open_dataset": ("tasks.datasets", None),
    "rescore": ("tasks.rescore", None),
    "sample_photos": ("media.sample", None),
    "see": ("tasks.see", None),
    "serve": ("web.server", "serve"),
    "teach": ("tasks.teach", None),
    "to_supervision": ("datasets.supervision", None),
    "watch": ("tasks.watch", None),
    "write_audit": ("tasks.audit_files", None),
    "write_results": ("render.result_files", None),
    "write_videos": ("render.videos", None),
    "write_xmp": ("render.xmp", None),
}

__all__ = [
    "Action",
    "Annotations",
    "Audit",
    "Collection",
    "CorpusError",
    "DatasetError",
    "DetectedObject",
    "Dialogue",
    "Eye",
    "Finding",
    "Knowledge",
    "LabelledImage",
    "LookwiseError",
    "PackError",
    "PhotoError",
    "Question",
    "Ranked",
    "Recorded",
    "Result",
    "Segment",
    "SensorError",
    "SensorModel",
    "Sensors",
    "SetupError",
    "Sighting",
    "Step",
    "UsageError",
    "VideoResult",
    "Watcher",
    "adapt",
    "audit",
    "caption",
    "draw",
    "draw_dialogue",
    "draw_video",
    "evaluate",
    "from_supervision",
    "labels",
    "load",
    "load_watcher",
    "mine",
    "open_dataset",
    "rescore",
    "sample_photos",
    "see",
    "serve",
    "teach",
    "to_supervision",
    "watch",
    "write_audit",
    "write_results",
    "write_videos",
    "write_xmp",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lookwise' has no attribute {name!r}")
    module, extra = _HOMES[name]
    with needs_extra(extra):
        return getattr(import_module(f"lookwise.{module}"), name)


def __dir__() -> list[str]:
    return __all__
