"""The layers of a vision transformer as a graph, with like tokens merged on the way."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.runtime.executors import core_count, map_ahead
from lookwise.sensors.checkpoints import Checkpoint
from lookwise.sensors.int8.graph import Graph, Quantised, balance_for, mixed

Affine = tuple[Floats, Floats]


@dataclass(frozen=True)
class Layout:
    """`merges` says how many tokens go after the attention of some layers."""

    prefix: str
    side: int
    patch: int
    activation: str
    epsilon: float
    merges: Mapping[int, int]
    layers: int = 12
    heads: int = 12


@dataclass(frozen=True)
class _Layer:
    first_norm: Affine
    attention_in: Quantised
    attention_out: Quantised
    second_norm: Affine
    expand: Quantised
    hidden_balance: Floats
    contract: Quantised


class Transformer:
    """`tokens` names the current (count, width) tokens, and `sizes` the patches in each."""

    def __init__(
        self, checkpoint: Checkpoint, layout: Layout, inputs: Mapping[str, Floats]
    ) -> None:
        """`inputs` has the centre and spread of what each linear layer is given."""
        self.graph = Graph(layout.side)
        self._checkpoint, self._layout, self._inputs = checkpoint, layout, inputs
        self.tokens, self.sizes = "", ""
        self.count = 0

    def affine(self, name: str) -> Affine:
        return self._checkpoint.weight(f"{name}.weight"), self._checkpoint.weight(f"{name}.bias")

    def norm(self, x: str, affine: Affine) -> str:
        return self.graph.op("LayerNormalization", x, *affine, epsilon=self._layout.epsilon)

    def patches(self, positions: Floats) -> str:
        """The pixels as tokens. Normalising them is folded into the weights."""
        graph, patch, cells = (
            self.graph,
            self._layout.patch,
            self._layout.side // self._layout.patch,
        )
        mean, spread = self._checkpoint.normalisation
        weight = self._checkpoint.weight(f"{self._layout.prefix}.embeddings.patch_embedding.weight")
        weight = weight.transpose(0, 2, 3, 1) / spread
        grid = graph.op("Reshape", "pixels", [cells, patch, cells, patch * 3])
        rows = graph.op("Reshape", graph.op("Transpose", grid, perm=[0, 2, 1, 3]), [cells**2, -1])
        offsets = positions - (weight * mean).sum(axis=(1, 2, 3))
        return graph.linear(graph.op("Cast", rows, to=1), weight.reshape(len(weight), -1), offsets)

    def encode(self, tokens: str, count: int) -> None:
        self.tokens, self.count = tokens, count
        cells = self._layout.side // self._layout.patch
        # At first the hosts are the black squares of a chessboard, so that neighbours can merge.
        self._is_host = np.indices((cells, cells)).sum(axis=0).ravel() % 2 == 0
        with ThreadPoolExecutor(core_count()) as threads:
            layers = map_ahead(threads, self._quantised, range(self._layout.layers), core_count())
            for number, layer in enumerate(layers):
                self._attend(layer)
                if number in self._layout.merges:
                    self.merge(self._layout.merges[number])
                self._transform(layer)

    def _quantised(self, number: int) -> _Layer:
        name = f"{self._layout.prefix}.encoder.layers.{number}"

        def prepared(part: str, weight: Floats) -> Affine:
            centre, spread = self._inputs[f"{number}.{part}"].astype(np.float32)
            return centre, balance_for(weight, spread)

        def after_norm(norm: str, part: str, layer: Affine) -> tuple[Affine, Quantised]:
            (gain, shift), (centre, balance) = (
                self.affine(f"{name}.{norm}"),
                prepared(part, layer[0]),
            )
            return (gain / balance, (shift - centre) / balance), Quantised.of(
                *layer, centre, balance
            )

        query, key, value, out = (
            self.affine(f"{name}.self_attn.{part}_proj") for part in ("q", "k", "v", "out")
        )
        # Attention averages the values, so what is done to its output can be done to them.
        centre, balance = prepared("self_attn.out_proj", out[0])
        value = mixed(value[0].T / balance).T, mixed((value[1] - centre) / balance)
        attention_out = Quantised.of(*out, centre, balance)
        weights, biases = zip(query, key, value, strict=True)
        contract = self.affine(f"{name}.mlp.fc2")
        _, balance = prepared("mlp.fc2", contract[0])
        return _Layer(
            *after_norm("layer_norm1", "self_attn.q_proj", (np.vstack(weights), np.hstack(biases))),
            attention_out,
            *after_norm("layer_norm2", "mlp.fc1", self.affine(f"{name}.mlp.fc1")),
            balance,
            Quantised.of(*contract, np.zeros_like(balance), balance),
        )

    def _normed(self, affine: Affine, layer: Quantised) -> str:
        mixed_input = self.graph.mix(self.norm(self.tokens, affine), len(affine[0]))
        return self.graph.int8_linear(mixed_input, layer)

    def _attend(self, layer: _Layer) -> None:
        graph = self.graph
        projected = graph.op("Unsqueeze", self._normed(layer.first_norm, layer.attention_in), [0])
        query, key, value = graph.ops("Split", 3, projected, axis=-1, num_outputs=3)
        # A merged token is attended to as much as its patches would have been.
        bias = []
        if self.sizes:
            bias = ["", "", graph.op("Expand", self.log_sizes(), [1, 1, self.count, self.count])]
        heads = graph.op(
            "MultiHeadAttention", query, key, value, *bias, num_heads=self._layout.heads
        )
        update = graph.int8_linear(graph.op("Squeeze", heads, [0]), layer.attention_out)
        self.tokens = graph.op("Add", self.tokens, update)

    def log_sizes(self) -> str:
        return self.graph.op("Log", self.graph.op("Reshape", self.sizes, [1, -1]))

    def _transform(self, layer: _Layer) -> None:
        graph, balance = self.graph, layer.hidden_balance
        hidden = graph.op(self._layout.activation, self._normed(layer.second_norm, layer.expand))
        hidden = graph.mix(graph.op("Mul", hidden, 1 / balance), len(balance))
        # A few tokens are a hundred times the others here, so each gets a scale of its own.
        scale = graph.op("Add", graph.op("ReduceMax", hidden, [1]), 1e-6)
        scale = graph.op("Sub", scale, graph.op("ReduceMin", hidden, [1]))
        contract = layer.contract
        update = graph.op(
            "DynamicQuantizeMatMul",
            graph.op("Mul", hidden, graph.op("Reciprocal", scale)),
            contract.steps,
            contract.step_sizes,
        )
        update = graph.op("Add", graph.op("Mul", update, scale), contract.bias)
        self.tokens = graph.op("Add", self.tokens, update)

    def merge(self, merged: int) -> None:
        """Token merging (Bolya et al. 2023): the odd tokens nearest to an even one join it.

        Plain distance between the tokens loses half as much as their likeness of keys.
        """
        graph, count = self.graph, self.count
        movers, hosts = (np.flatnonzero(self._is_host == side) for side in (0, 1))
        odd, even = (graph.op("Gather", self.tokens, rows) for rows in (movers, hosts))
        lengths = graph.op("ReduceSumSquare", even, [1], keepdims=0)
        distances = graph.op("Gemm", odd, even, lengths, alpha=-2.0, transB=1)
        nearest = graph.op("Gather", hosts, graph.op("ArgMin", distances, axis=1, keepdims=0))
        least = graph.op(
            "Add",
            graph.op("ReduceMin", distances, [1], keepdims=0),
            graph.op("ReduceSumSquare", odd, [1], keepdims=0),
        )
        _, leaving = graph.ops("TopK", 2, least, [merged], largest=0)
        left = graph.op("Gather", movers, leaving)
        homes = graph.op(
            "ScatterElements", np.arange(count), left, graph.op("Gather", nearest, leaving)
        )
        others = graph.op("ScatterElements", np.arange(count), left, np.full(merged, count))
        kept, _ = graph.ops("TopK", 2, others, [count - merged], largest=0)
        joins = graph.op("Cast", graph.op("Equal", graph.op("Unsqueeze", kept, [1]), homes), to=1)

        sizes = self.sizes or np.ones((count, 1))
        self.sizes = graph.op("MatMul", joins, sizes)
        weighted = graph.op("Mul", joins, graph.op("Reshape", sizes, [1, -1]))
        self.tokens = graph.op("MatMul", graph.op("Div", weighted, self.sizes), self.tokens)
        self.count -= merged
        self._is_host = np.arange(self.count) % 2 == 0
