"""Pretrained text models as encoders whose outputs the prompt store can cache."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from lookwise.core.arrays import Floats, unit_length
from lookwise.sensors.checkpoints import Checkpoint
from lookwise.sensors.torch_models import TorchModel, to_numpy

MASKED_MODEL = "FacebookAI/roberta-base"
CAUSAL_MODEL = "HuggingFaceTB/SmolLM2-360M"
SENTENCE_MODEL = "sentence-transformers/all-mpnet-base-v2"


class _TextModel:
    def __init__(self, name: str, class_name: str) -> None:
        self.checkpoint = Checkpoint(name)
        self._loaded = TorchModel(self.checkpoint, class_name)

    @property
    def _model(self) -> Any:
        return self._loaded.module

    @property
    def _tokenizer(self) -> Any:
        return self._loaded.tokenizer

    def _tokens(self, sentences: Sequence[str]) -> Any:
        tokens = self._tokenizer(list(sentences), padding=True, return_tensors="pt")
        return tokens.to(self._loaded.device)


class WordPredictor(_TextModel, ABC):
    """A sentence's vector is what the model multiplies each word's by to predict a missing word."""

    @abstractmethod
    def embed_sentences(self, sentences: Sequence[str]) -> Floats: ...

    def word_vectors(self, words: Sequence[str]) -> tuple[Floats, Floats, np.ndarray]:
        """The words' output vectors and biases, which hold only for words of one token."""
        spaced = [f" {word}" for word in words]
        encoded = self._tokenizer(spaced, add_special_tokens=False)["input_ids"]
        first, layer = [ids[0] for ids in encoded], self._model.get_output_embeddings()
        biases = (
            np.zeros(len(first), np.float32) if layer.bias is None else to_numpy(layer.bias[first])
        )
        return to_numpy(layer.weight[first]), biases, np.array([len(ids) == 1 for ids in encoded])


class MaskedModel(WordPredictor):
    """Predicts the word at `<mask>`."""

    def __init__(self) -> None:
        super().__init__(MASKED_MODEL, "AutoModelForMaskedLM")

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        tokens, head = self._tokens(sentences), self._model.lm_head
        with torch.inference_mode():
            hidden = self._model.roberta(**tokens).last_hidden_state
            at_mask = hidden[tokens["input_ids"] == self._tokenizer.mask_token_id]
            return to_numpy(head.layer_norm(torch.nn.functional.gelu(head.dense(at_mask))))


class CausalModel(WordPredictor):
    """Predicts the next word."""

    def __init__(self) -> None:
        super().__init__(CAUSAL_MODEL, "AutoModelForCausalLM")

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        self._tokenizer.pad_token = self._tokenizer.eos_token
        tokens = self._tokens(sentences)
        with torch.inference_mode():
            hidden = self._model.model(**tokens).last_hidden_state
        return to_numpy(hidden[torch.arange(len(hidden)), tokens["attention_mask"].sum(dim=1) - 1])


class SentenceModel(_TextModel):
    def __init__(self) -> None:
        super().__init__(SENTENCE_MODEL, "AutoModel")

    def embed_sentences(self, sentences: Sequence[str]) -> Floats:
        tokens = self._tokens(sentences)
        with torch.inference_mode():
            hidden = self._model(**tokens).last_hidden_state.float()
        return unit_length(to_numpy((hidden * tokens["attention_mask"][..., None]).sum(dim=1)))
