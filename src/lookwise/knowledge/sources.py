"""Open a pack as a knowledge source, chosen by name."""

import os
from collections.abc import Sequence

from lookwise.core.errors import PackError, UsageError
from lookwise.core.knowing import KnowledgeSource
from lookwise.knowledge.adapted import Adapted
from lookwise.knowledge.blend import Blend, Mixture
from lookwise.knowledge.image_counts import ImageCounts
from lookwise.knowledge.language_models import LANGUAGE_MODELS
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.overlay import Overlay
from lookwise.knowledge.pack import DEFAULT_PACK, Pack


def source_names(pack: Pack) -> list[str]:
    """The default comes first."""
    blends = ["blend"] * ("lexicon" in pack) + ["mixture"] * ("blend" in pack.metadata)
    return blends + list(pack.metadata["sources"])


def open_packs(paths: Sequence[str | os.PathLike[str]]) -> list[Pack]:
    """A pack from `adapt` that comes first brings the packs that it was made over."""
    packs = [Pack(DEFAULT_PACK if path == "default" else path) for path in paths or ["default"]]
    if wrong := next((pack for pack in packs if "sources" not in pack.metadata), None):
        raise PackError(f"{wrong.path} holds taught sensors, not knowledge: pass it as --sensors.")
    below = packs[0].metadata.get("over", ())
    return [Pack(DEFAULT_PACK if path == "default" else path) for path in below] + packs


def stacked(packs: Sequence[Pack], name: str | None) -> KnowledgeSource:
    """Each pack laid over those before it. Counts from images revise the text below them."""
    source = open_source(packs[0], name)
    for pack in packs[1:]:
        if "lexicon" in pack:
            source = Overlay(source, open_source(pack, name))
        elif "images" in pack:
            source = Adapted(source, ImageCounts(pack))
    return source


def open_source(pack: Pack, name: str | None = None) -> KnowledgeSource:
    names = source_names(pack)
    if not names:
        raise UsageError(f"{pack.path.name} holds only photos, and needs a pack below it.")
    name = names[0] if name is None else name.strip().lower().replace("-", "")
    if name not in names:
        raise UsageError(f"{pack.path.name} has no source {name!r}. It has {', '.join(names)}.")
    if name == "images":
        return ImageCounts(pack)
    is_fitted = name == "blend" and "blend" in pack.metadata
    return (Blend if is_fitted else LANGUAGE_MODELS.get(name, Mixture))(Mined(pack), name)
