"""Measure what the image towers' linear layers are given, which their 8-bit graphs need."""

from functools import partial

import numpy as np
import torch
from PIL import Image

from lookwise.media.sample import sample_photos
from lookwise.runtime.array_files import write_arrays
from lookwise.sensors.int8.towers import INPUTS_SUFFIX
from lookwise.sensors.owlvit import OwlVit
from lookwise.sensors.siglip import Siglip
from lookwise.sensors.torch_models import to_numpy

_LAYERS = ("q_proj", "out_proj", "fc1", "fc2")
_MORE_PHOTOS = ("rocket.jpg", "motorcycle_left.png", "grass.png", "coins.png")


def write_layer_inputs(model: Siglip | OwlVit) -> None:
    """Each channel's centre, and its spread as a share of its token, on scikit-image's photos."""
    paths = [*sample_photos(), *(sample_photos()[0].with_name(name) for name in _MORE_PHOTOS)]
    statistics: dict[str, np.ndarray] = {}

    def record(name: str, _: torch.nn.Module, given: tuple[torch.Tensor]) -> None:
        tokens = given[0].flatten(0, 1).float()
        centre = tokens.mean(dim=0) * (not name.endswith("fc2"))
        spread = torch.nn.functional.normalize(tokens - centre).square().mean(dim=0).sqrt()
        statistics[name] = to_numpy(torch.stack([centre, spread]).half()).astype(np.float16)

    for name, layer in model.towers.vision.module.named_modules():
        if "text_model" not in name and ".layers." in name and name.endswith(_LAYERS):
            layer.register_forward_pre_hook(partial(record, name.partition(".layers.")[2]))
    model.towers.run([Image.open(path).convert("RGB") for path in paths])
    write_arrays(model.checkpoint.shipped(INPUTS_SUFFIX), statistics)
