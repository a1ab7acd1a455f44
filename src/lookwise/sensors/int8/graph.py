"""Write an ONNX graph op by op, with linear layers that stay accurate in 8 bits.

Plain quantisation fails on these models, since a few channels are far larger than the rest. So each
layer's input is centred, balanced against its weights (SmoothQuant) and mixed by a Hadamard matrix
(QuaRot). The weights get the inverse, and the layer computes what it did before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from lookwise.core.arrays import Floats

_BLOCK = 32
_HADAMARD = (reduce(np.kron, [np.array([[1, 1], [1, -1]])] * 5) / _BLOCK**0.5).astype(np.float32)
# Without VNNI, a CPU adds two products in 16 bits, and full 8-bit weights would overflow them.
_LARGEST_WEIGHT = 63
_RUNTIME_OPS = ("DynamicQuantizeMatMul", "FastGelu", "MultiHeadAttention", "QuickGelu")


def mixed(rows: Floats) -> Floats:
    """Each block of columns times the Hadamard matrix, which is its own inverse."""
    return (rows.reshape(-1, _BLOCK) @ _HADAMARD).reshape(rows.shape)


@dataclass(frozen=True)
class Quantised:
    """A linear layer for the input `mixed((x - centre) / balance)`."""

    steps: np.ndarray
    step_sizes: Floats
    bias: Floats

    @classmethod
    def of(cls, weight: Floats, bias: Floats, centre: Floats, balance: Floats) -> "Quantised":
        """`weight` is (outputs, inputs)."""
        weights = mixed(weight * balance)
        largest = np.maximum(weights.max(axis=1), -weights.min(axis=1))
        step_sizes = np.maximum(largest, 1e-12) / _LARGEST_WEIGHT
        weights /= step_sizes[:, None]
        steps = np.rint(weights, out=weights).astype(np.int8)
        return cls(steps.T, step_sizes, bias + weight @ centre)


def balance_for(weight: Floats, spread: Floats) -> Floats:
    """A channel that was quiet on the calibration photos may not be on others, hence the floor."""
    strength = np.sqrt(np.einsum("oi,oi->i", weight, weight))
    return np.sqrt((spread + 0.2 * spread.mean()) / (strength + 1e-3))


class Graph:
    """An input of an op is another op's name or an array. The graph's own input is "pixels"."""

    def __init__(self, side: int) -> None:
        pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, [side, side, 3])
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        self._model = helper.make_model(
            helper.make_graph([], "tower", [pixels], []), opset_imports=opsets, ir_version=10
        )
        self._graph = self._model.graph

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, outputs: int, *inputs: Any, **attributes: Any) -> list[str]:
        names = [f"{kind}{len(self._graph.node)}.{number}" for number in range(outputs)]
        domain = "com.microsoft" if kind in _RUNTIME_OPS else ""
        sources = [self._name(value) for value in inputs]
        self._graph.node.append(helper.make_node(kind, sources, names, domain=domain, **attributes))
        return names

    def rows(self, x: str, start: int, end: int) -> str:
        return self.op("Slice", x, [start], [end], [0])

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.op("Gemm", x, weight.T, bias)

    def int8_linear(self, x: str, layer: Quantised) -> str:
        """`x` is mixed already."""
        return self.op("DynamicQuantizeMatMul", x, layer.steps, layer.step_sizes, "", layer.bias)

    def mix(self, x: str, width: int) -> str:
        blocks = self.op("MatMul", self.op("Reshape", x, [-1, _BLOCK]), _HADAMARD)
        return self.op("Reshape", blocks, [-1, width])

    def serialised(self, outputs: Sequence[str]) -> bytes:
        self._graph.output.extend(helper.make_empty_tensor_value_info(name) for name in outputs)
        return self._model.SerializeToString()

    def _name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        name = f"constant{len(self._graph.initializer)}"
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return name
