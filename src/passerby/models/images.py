"""Convolutional networks between images and vectors. Sides are multiples of 16."""

from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from passerby.core.settings import WorldModelSettings
from passerby.models.precision import working_dtype

_CHUNK, _BATCH = 128, 256  # images at a time in the stem and after it: more fall out of the cache
_MIDDLE, _SPREAD = 128, 48  # of a pixel's values


def to_unit(images: Tensor) -> Tensor:
    """uint8 to floats in 0-1."""
    return images.float() / 255


def channels_last(network: nn.Module) -> None:
    """Lay its filters out as images are, which spares reordering those."""
    for weight in network.parameters():
        if weight.dim() == 4:
            weight.data = weight.data.contiguous(memory_format=torch.channels_last)


class ImageEncoder(nn.Module):
    """[B, H, W, 3] uint8 to [B, size]. The stride-4 stem is what makes it quick on a CPU."""

    def __init__(self, size: int, channels: int, resolution: tuple[int, int]) -> None:
        super().__init__()
        self.size = size
        cells = resolution[0] // 16 * (resolution[1] // 16)
        self.convolutions = nn.Sequential(
            nn.Conv2d(3, channels, 4, stride=4),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels, 2 * channels, 3, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(2 * channels, 4 * channels, 3, stride=2, padding=1),
            nn.ReLU(inplace=True),
        )
        self.output = nn.Sequential(nn.Linear(cells * 4 * channels, size), nn.ReLU(inplace=True))
        channels_last(self)

    def forward(self, images: Tensor) -> Tensor:
        stem, *rest = self.convolutions
        # Centring and scaling the weights is far cheaper than doing so to the pixels.
        weight = cast(Tensor, stem.weight) / _SPREAD
        bias = cast(Tensor, stem.bias) - _MIDDLE * weight.sum(dim=(1, 2, 3))
        parts = []
        for batch in images.split(_BATCH if images.is_cpu else len(images)):
            chunks = batch.permute(0, 3, 1, 2).split(_CHUNK if images.is_cpu else len(images))
            maps = torch.cat(
                [functional.conv2d(chunk.float(), weight, bias, 4) for chunk in chunks]
            )
            for layer in rest:
                maps = layer(maps)
            parts.append(maps.permute(0, 2, 3, 1).flatten(1))
        return self.output(torch.cat(parts))


class ColumnEncoder(nn.Module):
    """[B, H, W, 3] uint8 to [B, size]. It reads every column of the image with the same weights,
    since how far something stands shows in the rows that it covers, wherever it is."""

    size = 256

    def __init__(self, channels: int, resolution: tuple[int, int]) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            [
                nn.Conv2d(3, channels, 4, stride=4),
                nn.Conv2d(channels, 2 * channels, (4, 3), stride=(2, 1), padding=1),
                nn.Conv2d(2 * channels, 4 * channels, (resolution[0] // 8, 1)),
                nn.Conv2d(4 * channels, 2 * channels, (1, 3), padding=(0, 1)),
            ]
        )
        channels_last(self)
        self.output = nn.Linear(resolution[1] // 4 * 2 * channels, self.size)

    def forward(self, images: Tensor) -> Tensor:
        parts = []
        for chunk in images.split(_CHUNK if images.is_cpu else len(images)):
            maps = chunk.permute(0, 3, 1, 2).to(working_dtype(chunk)).sub_(_MIDDLE).div_(_SPREAD)
            for layer in self.convolutions:
                maps = layer(maps).relu_()
            parts.append(maps.permute(0, 2, 3, 1).flatten(1))
        return self.output(torch.cat(parts)).relu_()


class ImageDecoder(nn.Module):
    """[B, size] to [B, H, W, outputs], about 0-1."""

    def __init__(
        self, size: int, channels: int, resolution: tuple[int, int], outputs: int = 3
    ) -> None:
        super().__init__()
        rows, columns = resolution[0] // 16, resolution[1] // 16
        self.layers = nn.Sequential(
            nn.Linear(size, channels * rows * columns),
            nn.ReLU(inplace=True),
            nn.Unflatten(1, (channels, rows, columns)),
            nn.ConvTranspose2d(channels, channels, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(channels, channels // 2, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels // 2, outputs * 4 * 4, 1),
            nn.PixelShuffle(4),
        )

    def forward(self, latents: Tensor) -> Tensor:
        return self.layers(latents).permute(0, 2, 3, 1) + 0.5


class PaperEncoder(nn.Module):
    """NavDreams' own: [B, 64, 64, 3] uint8 to [B, size]."""

    size = 256 * 2 * 2

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise((3, 32, 64, 128, 256)):
            self.layers.extend([nn.Conv2d(inputs, outputs, 4, stride=2), nn.ReLU(inplace=True)])

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(to_unit(images).permute(0, 3, 1, 2) - 0.5).flatten(1)


class PaperDecoder(nn.Module):
    """NavDreams' own: [B, size] to [B, 64, 64, 3], about 0-1."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(size, 1024), nn.Unflatten(1, (1024, 1, 1)))
        for (inputs, outputs), side in zip(
            pairwise((1024, 128, 64, 32, 3)), (5, 5, 6, 6), strict=True
        ):
            self.layers.extend(
                [nn.ConvTranspose2d(inputs, outputs, side, stride=2), nn.ReLU(inplace=True)]
            )
        del self.layers[-1]

    def forward(self, latents: Tensor) -> Tensor:
        return self.layers(latents).permute(0, 2, 3, 1) + 0.5


def image_encoder(
    settings: WorldModelSettings, resolution: tuple[int, int]
) -> ImageEncoder | ColumnEncoder | PaperEncoder:
    if settings.convolutions == "columns":
        return ColumnEncoder(settings.channels, resolution)
    if settings.convolutions == "paper":
        return PaperEncoder()
    return ImageEncoder(128, settings.channels, resolution)


def image_decoder(
    settings: WorldModelSettings, size: int, resolution: tuple[int, int]
) -> nn.Module:
    if settings.convolutions == "paper":
        return PaperDecoder(size)
    return ImageDecoder(size, settings.decoder_channels, resolution)
