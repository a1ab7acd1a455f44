"""The graphs of SigLIP's and OWL-ViT's image towers. They give what `torch_towers` does."""

from collections.abc import Mapping

import numpy as np

from lookwise.core.arrays import Floats
from lookwise.sensors.checkpoints import Checkpoint
from lookwise.sensors.int8.transformer import Layout, Transformer

SIGLIP = Layout("vision_model", 224, 16, "FastGelu", 1e-6, merges={4: 24, 6: 32, 8: 36})
# Each token here is a box, and merging them costs 3 points of AP.
OWLVIT = Layout("owlvit.vision_model", 768, 32, "QuickGelu", 1e-5, merges={})


def siglip_graph(checkpoint: Checkpoint, inputs: Mapping[str, Floats]) -> bytes:
    tower = Transformer(checkpoint, SIGLIP, inputs)
    graph, head, heads = tower.graph, "vision_model.head", SIGLIP.heads
    positions = checkpoint.weight("vision_model.embeddings.position_embedding.weight")
    bias = checkpoint.weight("vision_model.embeddings.patch_embedding.bias")
    tower.encode(tower.patches(positions + bias), len(positions))
    tokens = tower.norm(tower.tokens, tower.affine("vision_model.post_layernorm"))

    # The pooling query is fixed, so it folds into the keys' weights, and values follow the mean.
    width = len(bias)
    queries, keys, values = checkpoint.weight(f"{head}.attention.in_proj_weight").reshape(
        3, heads, -1, width
    )
    biases = checkpoint.weight(f"{head}.attention.in_proj_bias").reshape(3, heads, -1)
    query = queries @ checkpoint.weight(f"{head}.probe").ravel() + biases[0]
    scoring = np.einsum("hd,hdw->hw", query, keys) / np.sqrt(width / heads)
    sizes = [tower.log_sizes()] if tower.sizes else []
    attention = graph.op("Softmax", graph.op("Gemm", scoring, tokens, *sizes, transB=1))
    means = graph.op("Unsqueeze", graph.op("MatMul", attention, tokens), [1])
    pooled = graph.op("Reshape", graph.op("MatMul", means, values.transpose(0, 2, 1)), [1, width])
    weight, bias = tower.affine(f"{head}.attention.out_proj")
    pooled = graph.linear(pooled, weight, bias + weight @ biases[2].ravel())
    hidden = tower.norm(pooled, tower.affine(f"{head}.layernorm"))
    hidden = graph.op("FastGelu", graph.linear(hidden, *tower.affine(f"{head}.mlp.fc1")))
    update = graph.linear(hidden, *tower.affine(f"{head}.mlp.fc2"))
    return graph.serialised([graph.op("Add", pooled, update)])


def owlvit_graph(checkpoint: Checkpoint, inputs: Mapping[str, Floats]) -> bytes:
    tower = Transformer(checkpoint, OWLVIT, inputs)
    graph, prefix, cells = tower.graph, OWLVIT.prefix, OWLVIT.side // OWLVIT.patch
    positions = checkpoint.weight(f"{prefix}.embeddings.position_embedding.weight")
    whole = positions[:1] + checkpoint.weight(f"{prefix}.embeddings.class_embedding")
    tokens = graph.op("Concat", whole, tower.patches(positions[1:]), axis=0)
    tower.encode(tower.norm(tokens, tower.affine(f"{prefix}.pre_layernorm")), len(positions))
    tokens = tower.norm(tower.tokens, tower.affine(f"{prefix}.post_layernorm"))
    features = graph.op("Mul", graph.rows(tokens, 1, tower.count), graph.rows(tokens, 0, 1))
    features = tower.norm(features, tower.affine("layer_norm"))

    hidden = features
    for name in ("box_head.dense0", "box_head.dense1"):
        hidden = graph.op("Gelu", graph.linear(hidden, *tower.affine(name)))
    # A box is predicted as a change to its own patch's place and size.
    rows, columns = (np.indices((cells, cells)).reshape(2, -1) + 1) / cells
    patches = np.column_stack([columns, rows, np.full((cells**2, 2), 1 / cells)])
    weight, bias = tower.affine("box_head.dense2")
    boxes = graph.linear(hidden, weight, bias + np.log(patches + 1e-4) - np.log1p(1e-4 - patches))
    vectors, shift, scale = (
        graph.linear(features, *tower.affine(f"class_head.{name}"))
        for name in ("dense0", "logit_shift", "logit_scale")
    )
    scale = graph.op("Add", graph.op("Elu", scale), 1.0)
    return graph.serialised([graph.op("Sigmoid", boxes), vectors, shift, scale])


GRAPHS = {"siglip": siglip_graph, "owlvit": owlvit_graph}
