"""Open a pack as a knowledge source, chosen by name."""

from lookwise.core.errors import UsageError
from lookwise.core.knowing import KnowledgeSource
from lookwise.knowledge.blend import Blend, Mixture
from lookwise.knowledge.image_counts import ImageCounts
from lookwise.knowledge.language_models import LANGUAGE_MODELS
from lookwise.knowledge.mined import Mined
from lookwise.knowledge.pack import Pack


def source_names(pack: Pack) -> list[str]:
    """The default comes first."""
    blends = ["blend"] * ("lexicon" in pack) + ["mixture"] * ("blend" in pack.metadata)
    return blends + list(pack.metadata["sources"])


def open_source(pack: Pack, name: str | None = None) -> KnowledgeSource:
    names = source_names(pack)
    name = names[0] if name is None else name.strip().lower().replace("-", "")
    if name not in names:
        raise UsageError(f"{pack.path.name} has no source {name!r}. It has {', '.join(names)}.")
    if name == "images":
        return ImageCounts(pack)
    is_fitted = name == "blend" and "blend" in pack.metadata
    return (Blend if is_fitted else LANGUAGE_MODELS.get(name, Mixture))(Mined(pack), name)
