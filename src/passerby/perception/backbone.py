"""Place descriptors from the middle of a pretrained network, with no training."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from passerby.core.errors import InputError
from passerby.perception.layers import in_batches
from passerby.perception.pretrained import hub, loading

_REGIONS = 7, 7
_DEPTH = 0.6  # of the way through its layers; the last ones know what things are, not which
_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # ImageNet's


class Backbone:
    """`name` is a ResNet's or a vision transformer's id on the Hugging Face hub, or its folder."""

    size = 224, 224

    def __init__(self, name: str) -> None:
        transformers = hub("a pretrained backbone")
        with loading(name, "--backbone"):
            self._model = transformers.AutoModel.from_pretrained(name, use_safetensors=True)
        if self._model.main_input_name != "pixel_values":
            raise InputError(f"{name} does not take pictures; give a ResNet or DINOv2")

    def describe(self, images: np.ndarray) -> np.ndarray:
        """[N, rows, columns, channels]: a unit descriptor of each region."""
        return in_batches(self._model, self._describe, images)

    def _describe(self, images: Tensor) -> Tensor:
        pixels = ((images / 255 - torch.tensor(_MEAN)) / torch.tensor(_SPREAD)).permute(0, 3, 1, 2)
        layers = self._model(pixel_values=pixels, output_hidden_states=True).hidden_states
        maps = layers[math.ceil(_DEPTH * (len(layers) - 1))]
        if maps.dim() == 3:  # tokens, of which the last are the patches
            side = math.isqrt(maps.shape[1])
            maps = maps[:, -(side**2) :].transpose(1, 2).unflatten(2, (side, side))
        regions = functional.adaptive_avg_pool2d(functional.normalize(maps, dim=1), _REGIONS)
        return functional.normalize(regions, dim=1).permute(0, 2, 3, 1).half()
