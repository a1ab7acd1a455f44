"""Prompts as vectors: shipped with the package, cached on disk, or embedded on demand."""

from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from lookwise.core.arrays import Floats, unit_length
from lookwise.core.progress import Progress, no_progress
from lookwise.runtime.files import atomic_path
from lookwise.runtime.vector_cache import VectorCache
from lookwise.sensors.checkpoints import Checkpoint

Prompt = tuple[str, ...]
"""Sentences that say the same thing. Their mean vector stands for the prompt."""

_BATCH = 32
# Moves a SigLIP 2 logit by about 0.05, and lets the shipped file deflate to 6 bits a number.
_QUANTUM = 0.0015


class TextEncoder(Protocol):
    checkpoint: Checkpoint

    def embed_sentences(self, sentences: Sequence[str]) -> Floats: ...


class PromptStore:
    def __init__(
        self, encoder: TextEncoder, progress: Progress = no_progress, use_shipped: bool = True
    ) -> None:
        self._encoder = encoder
        self._progress = progress
        self._shipped: dict[str, Floats] = {}
        path = encoder.checkpoint.shipped(".npz")
        if use_shipped and path.is_file():
            with np.load(path) as file:
                vectors = file["steps"] * file["quantum"] + file["mean"]
                keys = file["keys"].tobytes().decode().split("\n")
            self._shipped = dict(zip(keys, vectors, strict=True))

    @cached_property
    def _cache(self) -> VectorCache:
        return VectorCache(self._encoder.checkpoint.identity)

    def ships(self, prompt: Prompt) -> bool:
        return _key(prompt) in self._shipped

    def vectors(self, prompts: Sequence[Prompt]) -> Floats:
        """Unit vectors, as (prompts, dimensions)."""
        missing = [text for prompt in prompts if not self.ships(prompt) for text in prompt]
        sentences = self.sentence_vectors(list(dict.fromkeys(missing))) if missing else {}
        rows = [
            self._shipped[_key(prompt)]
            if self.ships(prompt)
            else np.mean([sentences[text] for text in prompt], axis=0, dtype=np.float32)
            for prompt in prompts
        ]
        return unit_length(np.array(rows, np.float32))

    def sentence_vectors(self, sentences: Sequence[str]) -> dict[str, Floats]:
        """The encoder's own vectors, in half precision."""
        known = self._cache.get(sentences)
        unknown = [text for text in sentences if text not in known]
        for start in range(0, len(unknown), _BATCH):
            batch = unknown[start : start + _BATCH]
            # Rounded as the cache stores them, so that the first run equals later ones.
            vectors = self._encoder.embed_sentences(batch).astype(np.float16)
            embedded = dict(zip(batch, vectors, strict=True))
            self._cache.put(embedded)
            known |= embedded
            self._progress("Embedding labels", start + len(batch), len(unknown))
        return known

    def write(self, prompts: Sequence[Prompt]) -> None:
        """Write the quantised file that ships with the package."""
        prompts = list(dict.fromkeys(prompts))
        vectors = self.vectors(prompts)
        mean = vectors.mean(axis=0)
        quantum = np.maximum(np.abs(vectors - mean).max(axis=0) / 127, _QUANTUM)
        with atomic_path(self._encoder.checkpoint.shipped(".npz")) as temporary:
            np.savez_compressed(
                temporary,
                keys=np.frombuffer("\n".join(map(_key, prompts)).encode(), np.uint8),
                steps=np.rint((vectors - mean) / quantum).astype(np.int8),
                quantum=quantum,
                mean=mean,
            )


def _key(prompt: Prompt) -> str:
    return "\t".join(prompt)
