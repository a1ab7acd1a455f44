"""Pretrained text models as encoders whose outputs the prompt store can cache."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from lookwise.core.arrays import Floats, unit_length
from lookwise.sensors.checkpoints import Checkpoint, to_numpy

MASKED_MODEL = "FacebookAI/roberta-base"
SENTENCE_MODEL = "sentence-transformers/all-mpnet-base-v2"


class _TextModel:
    def __init__(self, name: str, model_class: Any) -> None:
        self.checkpoint = Checkpoint(name)
        self._model_class = model_class

    @cached_property
    def _model(self) -> Any:
        return self.checkpoint.load(self._model_class)

    @cached_property
    def _tokenizer(self) -> Any:
        return self.checkpoint.tokenizer()

    def _tokens(self, sentences: Sequence[str]) -> Any:
        return self._tokenizer(list(sentences), padding=True, return_tensors="pt").to(
            self._model.device
        )


class MaskedModel(_TextModel):
    """A sentence's vector is what the model multiplies each word's by to fill in `<mask>`."""

    def __init__(self) -> None:
        from transformers import AutoModelForMaskedLM

        super().__init__(MASKED_MODEL, AutoModelForMaskedLM)

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        tokens, head = self._tokens(sentences), self._model.lm_head
        with torch.inference_mode():
            hidden = self._model.roberta(**tokens).last_hidden_state
            at_mask = hidden[tokens["input_ids"] == self._tokenizer.mask_token_id]
            return to_numpy(head.layer_norm(torch.nn.functional.gelu(head.dense(at_mask))))

    def word_vectors(self, words: Sequence[str]) -> tuple[Floats, Floats, np.ndarray]:
        """The words' output vectors and biases, which hold only for words of one token."""
        encoded = self._tokenizer([f" {word}" for word in words], add_special_tokens=False)[
            "input_ids"
        ]
        first = [ids[0] for ids in encoded]
        decoder = self._model.lm_head.decoder
        is_whole = np.array([len(ids) == 1 for ids in encoded])
        return to_numpy(decoder.weight[first]), to_numpy(decoder.bias[first]), is_whole


class SentenceModel(_TextModel):
    def __init__(self) -> None:
        from transformers import AutoModel

        super().__init__(SENTENCE_MODEL, AutoModel)

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        tokens = self._tokens(sentences)
        with torch.inference_mode():
            hidden = self._model(**tokens).last_hidden_state.float()
        return unit_length(to_numpy((hidden * tokens["attention_mask"][..., None]).sum(dim=1)))
