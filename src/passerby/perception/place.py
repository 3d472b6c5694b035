"""Place recognition: an image becomes a descriptor, and places are alike as their cosine is."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from passerby.core.perception_settings import PerceptionSettings
from passerby.models.vectors import mlp, quiet
from passerby.perception.layers import convolution, in_batches, standardised

_PAPER_BLOCKS = (64, 2), (128, 2), (256, 3), (512, 3), (512, 3)  # channels, convolutions
_REGIONS = 2, 4  # down and across
_SIZE = 32  # of a region's part of the descriptor
DESCRIPTOR_SIZE = _SIZE * _REGIONS[0] * _REGIONS[1]
OFFSET_SCALE = np.array([1, 1, 0.2], np.float32)  # metres and radians


class PlaceNetwork(nn.Module):
    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        self.size, self.layers, inputs = (settings.width, settings.height), nn.Sequential(), 3
        if settings.network == "paper":
            for channels, count in _PAPER_BLOCKS:
                for _ in range(count):
                    self.layers.extend([*convolution(inputs, channels), nn.ReLU(True)])
                    inputs = channels
                self.layers.append(nn.MaxPool2d(2))
        else:
            for channels, side, stride in (
                (24, 4, 4),
                (48, 3, 2),
                (48, 3, 1),
                (96, 3, 2),
                (96, 3, 1),
            ):
                self.layers.extend([*convolution(inputs, channels, side, stride), nn.ReLU(True)])
                inputs = channels
        self.head = nn.Conv2d(inputs, _SIZE + 1, 1)
        self.refiner = quiet(mlp(2 * DESCRIPTOR_SIZE, 256, 128, 3))

    def forward(self, images: Tensor) -> Tensor:
        """[B, H, W, 3] uint8. Each spot counts by its salience, which can leave out traffic."""
        features, salience = self.head(self.layers(standardised(images))).split([_SIZE, 1], 1)
        # The regions stay apart, since one sum of all would lose what lies where.
        sums = functional.adaptive_avg_pool2d(features * torch.sigmoid(salience), _REGIONS)
        return functional.normalize(sums.flatten(1), dim=1)

    def offset(self, own: Tensor, known: Tensor) -> Tensor:
        """From the descriptors of two views of one place: how far ahead, left and turned the first
        was taken, in units of OFFSET_SCALE. Only a town's pictures teach it that."""
        return self.refiner(torch.cat([own - known, known], -1) * DESCRIPTOR_SIZE**0.5)

    def describe(self, images: np.ndarray) -> np.ndarray:
        return in_batches(self, self, images)
