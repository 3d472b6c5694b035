"""Segmentation: an encoder and a decoder of bottlenecks, with dilated convolutions and RReLU."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from passerby.core.perception_settings import PerceptionSettings
from passerby.perception.layers import convolution, in_batches, standardised

_SLOPES = 1 / 8, 1 / 3
_FORMS = {  # channels at a half, a quarter and an eighth of the size; dilations at the last two
    "small": ((16, 32, 64), (1,), (1, 2, 4, 8)),
    "paper": ((16, 64, 128), (1,) * 4, (1, 2, 1, 4, 1, 8, 1, 16) * 2),
}


class RandomReLU(nn.Module):
    """RReLU with one slope for each batch. One for each number would cost more than the rest."""

    def forward(self, values: Tensor) -> Tensor:
        slope = torch.empty(()).uniform_(*_SLOPES).item() if self.training else sum(_SLOPES) / 2
        return functional.leaky_relu(values, slope, inplace=True)


class Bottleneck(nn.Module):
    def __init__(self, channels: int, dilation: int) -> None:
        super().__init__()
        inner = channels // 2
        self.layers = nn.Sequential(
            *_activated(channels, inner, 1),
            *_activated(inner, inner, 3, dilation=dilation),
            *convolution(inner, channels, 1),
        )
        self.activation = RandomReLU()

    def forward(self, maps: Tensor) -> Tensor:
        return self.activation(self.layers(maps) + maps)


class Segmenter(nn.Module):
    def __init__(self, settings: PerceptionSettings) -> None:
        super().__init__()
        self.size, self.classes = (settings.width, settings.height), settings.classes
        (fine, middle, coarse), *dilations = _FORMS[settings.network]
        self.down = nn.ModuleList([nn.Sequential(*_activated(3, fine, 4, 2))])
        for inputs, outputs, own in zip((fine, middle), (middle, coarse), dilations, strict=True):
            blocks = (Bottleneck(outputs, dilation) for dilation in own)
            self.down.append(nn.Sequential(*_activated(inputs, outputs, 3, 2), *blocks))
        self.narrow = nn.ModuleList(
            nn.Conv2d(*pair, 1) for pair in ((coarse, middle), (middle, fine))
        )
        self.up = nn.ModuleList([Bottleneck(middle, 1), nn.Sequential(*_activated(fine, fine, 3))])
        self.output = nn.Conv2d(fine, 4 * self.classes, 1)

    def forward(self, images: Tensor) -> Tensor:
        """[B, H, W, 3] uint8 to [B, H / 2, W / 2, 2, 2, classes] logits; see `as_blocks`."""
        maps = [standardised(images)]
        for stage in self.down:
            maps.append(stage(maps[-1]))
        decoded = maps.pop()
        for narrow, stage in zip(self.narrow, self.up, strict=True):
            skipped = maps.pop()
            decoded = stage(skipped + functional.interpolate(narrow(decoded), skipped.shape[2:]))
        return self.output(decoded).permute(0, 2, 3, 1).unflatten(-1, (2, 2, self.classes))

    def label(self, images: np.ndarray) -> np.ndarray:
        """[N, H, W] uint8: each pixel's likeliest class."""
        blocks = in_batches(self, lambda batch: self(batch).argmax(-1).byte(), images)
        return blocks.swapaxes(2, 3).reshape(images.shape[:3])


def as_blocks(labels: Tensor) -> Tensor:
    """[B, H, W] as blocks of 2 x 2 pixels, which spares the logits from being reordered."""
    return labels.unflatten(1, (-1, 2)).unflatten(3, (-1, 2)).transpose(2, 3)


def _activated(
    inputs: int, outputs: int, side: int, stride: int = 1, dilation: int = 1
) -> list[nn.Module]:
    return [*convolution(inputs, outputs, side, stride, dilation), RandomReLU()]
